-- Packed postings. An entry holds bounds, never the truth: it says which documents are worth scoring.
--
--     bits 50-63  minus the impact, so that the strongest entry sorts first
--     bits 47-49  1/n, rounded down to sevenths        } for BM25
--     bits 39-46  3 sqrt(L/n), rounded down            }
--     bits 34-38  128 sqrt(plainness), rounded up
--     bits 26-33  the class of the document's bound as a norm, in eighths of an octave
--     bits  0-25  the document's number
--
-- The impact is unscaled tf / bound, rounded up to 4096ths and capped at 2. A document's plainness is
-- sqrt(Σ impact² / rarity), which is small unless it is made of common terms. The last three fields are
-- the same in all entries of a document, and are called its stamp.

CREATE OR REPLACE FUNCTION max_documents() RETURNS int IMMUTABLE RETURN (1 << 26) - 1;
CREATE OR REPLACE FUNCTION before_all_entries() RETURNS bigint IMMUTABLE RETURN -1::bigint << 63;
CREATE OR REPLACE FUNCTION max_impact() RETURNS bigint IMMUTABLE RETURN 8191;

-- Common terms tend to have low ids. Where they do not, only speed suffers. Unlike a df, an id never moves.
CREATE OR REPLACE FUNCTION rarity(term_id int) RETURNS float8 IMMUTABLE RETURN term_id + 1000::float8;

-- A class holds the norms from its own least to the next class's. The first and the last are open-ended.
CREATE OR REPLACE FUNCTION norm_class_for(norm float8) RETURNS int IMMUTABLE
RETURN least(greatest(floor(8 * ln(greatest(norm, 1e-30)) / ln(2::float8)) + 96, 1), 255)::int;

CREATE OR REPLACE FUNCTION least_norm_in(class int) RETURNS float8 IMMUTABLE
RETURN CASE class WHEN 1 THEN 1e-30 WHEN 256 THEN 1e30 ELSE 2::float8 ^ ((class - 96) / 8::float8) END;

CREATE OR REPLACE FUNCTION stamp_for(number int, norm float8, plainness float8) RETURNS bigint IMMUTABLE
RETURN (ceil(least(128 * sqrt(plainness), 31))::bigint << 34) + (norm_class_for(norm)::bigint << 26) + number;

CREATE OR REPLACE FUNCTION entry_for(stamp bigint, tf float8, bound float8, n bigint, length bigint)
RETURNS bigint IMMUTABLE
RETURN stamp
    - (ceil(least(tf / bound * 4096, max_impact()))::bigint << 50)
    + ((7 / n) << 47)
    + (floor(least(3 * sqrt(length::float8 / n), 255))::bigint << 39);

CREATE OR REPLACE FUNCTION stamp_of(entry bigint) RETURNS bigint IMMUTABLE
RETURN entry & ((1::bigint << 39) - 1);
CREATE OR REPLACE FUNCTION number_of(entry bigint) RETURNS int IMMUTABLE
RETURN (entry & max_documents())::int;
CREATE OR REPLACE FUNCTION norm_class_of(entry bigint) RETURNS int IMMUTABLE
RETURN ((entry >> 26) & 255)::int;

-- A value that was capped could be anything.
CREATE OR REPLACE FUNCTION plainness_of(stamp bigint) RETURNS float8 IMMUTABLE
RETURN CASE WHEN stamp >= 31::bigint << 34 THEN 1e60 ELSE (stamp >> 34) * (stamp >> 34) / 16384::float8 END;

-- By how many 4096ths the impact exceeds a cut.
CREATE OR REPLACE FUNCTION impact_of(entry bigint, cut bigint) RETURNS float8 IMMUTABLE
RETURN CASE WHEN entry < (1 - max_impact()) << 50 THEN 1e60::float8 ELSE -cut - (entry >> 50) END;

CREATE OR REPLACE FUNCTION saturation_of(entry bigint, mean_length float8) RETURNS float8 IMMUTABLE
RETURN bm25_saturation(
    ((entry >> 47) & 7) / 7::float8, ((entry >> 39) & 255) * ((entry >> 39) & 255) / 9::float8, mean_length
);

-- A term's entries with more than this impact, strongest first.
CREATE OR REPLACE FUNCTION entries_above(corpus_id int, term_id int, impact bigint)
RETURNS SETOF bigint STABLE
BEGIN ATOMIC
    SELECT unnest(entries[:width_bucket((-impact << 50) - 1, entries)])
    FROM (
        SELECT entries
        FROM postings
        WHERE corpus = corpus_id AND term = term_id AND start < (-impact << 50)
        ORDER BY start
    ) AS blocks;
END;

CREATE OR REPLACE FUNCTION block_holding(corpus_id int, term_id int, entry bigint)
RETURNS TABLE (place tid, start bigint) STABLE
BEGIN ATOMIC
    SELECT ctid, start
    FROM postings
    WHERE corpus = corpus_id AND term = term_id AND start <= entry
    ORDER BY start DESC
    LIMIT 1;
END;

CREATE OR REPLACE FUNCTION entries_after(corpus_id int, term_id int, last_seen bigint)
RETURNS SETOF bigint STABLE
BEGIN ATOMIC
    SELECT unnest(entries[width_bucket(last_seen, entries) + 1:])
    FROM (
        SELECT entries
        FROM postings
        WHERE corpus = corpus_id AND term = term_id
          AND start >= coalesce((SELECT start FROM block_holding(corpus_id, term_id, last_seen)), last_seen)
        ORDER BY start
    ) AS blocks;
END;

-- The entries that these documents have, or are to have.
CREATE OR REPLACE FUNCTION entries_of(corpus_id int, tf tf, numbers int[])
RETURNS TABLE (term int, entry bigint) STABLE
BEGIN ATOMIC
    SELECT term, CASE n WHEN 1 THEN if_once ELSE entry_for(stamp, unscaled_tf(tf, n), bound, n, length) END
    FROM (
        SELECT *, entry_for(stamp, unscaled_tf(tf, 1), bound, 1, length) AS if_once
        FROM (
            SELECT stamp_for(number, bound * tf_scale(tf, length), plainness) AS stamp,
                   bound, length, terms, counts
            FROM documents_numbered(corpus_id, numbers), LATERAL (
                SELECT sqrt(sum(unscaled_tf(tf, n) * unscaled_tf(tf, n) / rarity(term))) / bound
                FROM unpack(terms, counts)
            ) AS summed (plainness)
            WHERE length > 0
            OFFSET 0
        ) AS stamped
        OFFSET 0
    ) AS prepared, unpack(terms, counts);
END;

-- Sorted entries, cut into equal blocks of at most 120.
CREATE OR REPLACE FUNCTION blocks_of(first_start bigint, sorted bigint[])
RETURNS TABLE (start bigint, entries bigint[]) IMMUTABLE
BEGIN ATOMIC
    SELECT CASE position WHEN 1 THEN first_start ELSE sorted[position] END,
           sorted[position:position + size - 1]
    FROM (
        SELECT size, generate_series(1, cardinality(sorted), size)
        FROM (
            SELECT greatest(cardinality(sorted) - 1, 0) / ((cardinality(sorted) - 1) / 120 + 1) + 1
        ) AS even (size)
    ) AS cuts (size, position);
END;

-- Adds these documents' entries, or takes them out.
CREATE OR REPLACE FUNCTION edit_postings(corpus_id int, tf tf, numbers int[], is_adding boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH edits AS (
        SELECT term, block.place, coalesce(block.start, before_all_entries()) AS start,
               array_agg(entry) AS entries
        FROM (SELECT * FROM entries_of(corpus_id, tf, numbers) OFFSET 0) AS edited
        LEFT JOIN LATERAL block_holding(corpus_id, term, entry) AS block ON true
        GROUP BY term, block.place, block.start
    ),
    edited AS MATERIALIZED (
        SELECT term, place, start, CASE
            WHEN cardinality(edits.entries) > 1 AND is_adding THEN
                ARRAY(SELECT unnest(old.entries || edits.entries) ORDER BY 1)
            WHEN cardinality(edits.entries) > 1 THEN
                ARRAY(SELECT entry FROM unnest(old.entries) AS entry WHERE entry <> ALL (edits.entries))
            WHEN is_adding THEN
                old.entries[:width_bucket(edits.entries[1], old.entries)]
                    || edits.entries || old.entries[width_bucket(edits.entries[1], old.entries) + 1:]
            ELSE array_remove(old.entries, edits.entries[1])
        END AS entries
        FROM edits
        LEFT JOIN LATERAL (SELECT entries FROM postings WHERE ctid = place OFFSET 0) AS old ON true
    ),
    emptied AS (
        DELETE FROM postings WHERE ctid = ANY (ARRAY(SELECT place FROM edited WHERE entries = '{}'))
    ),
    blocks AS MATERIALIZED (
        SELECT term, CASE WHEN block.start = edited.start THEN place END AS place, block.start, block.entries
        FROM edited, blocks_of(edited.start, edited.entries) AS block
    ),
    rewritten AS (
        UPDATE postings SET entries = blocks.entries FROM blocks WHERE postings.ctid = blocks.place
    )
    INSERT INTO postings SELECT corpus_id, term, start, entries FROM blocks WHERE place IS NULL;
END
$$;

-- Writes a corpus's postings afresh, from its documents.
CREATE OR REPLACE FUNCTION write_all_postings(corpus_id int, tf tf) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    numbers int[] := ARRAY(SELECT number FROM documents WHERE corpus = corpus_id);
BEGIN
    DELETE FROM postings WHERE corpus = corpus_id;
    INSERT INTO postings
    SELECT corpus_id, term, start, entries
    FROM (
        SELECT term, ARRAY(SELECT unnest(unsorted) ORDER BY 1) AS sorted
        FROM (
            SELECT term, array_agg(entry) AS unsorted FROM entries_of(corpus_id, tf, numbers) GROUP BY term
        ) AS gathered
        ORDER BY term
        OFFSET 0
    ) AS lists, blocks_of(before_all_entries(), sorted);
END
$$;
