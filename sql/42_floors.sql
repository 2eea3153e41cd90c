-- Floors and bounds. Every write moves N and some df, and with them every norm, so no stored norm can be
-- right.
-- What is kept true instead, for each document that holds no term in doubt:
--
--     bound <= its norm under the floors <= its live norm

-- Limits that leave a term room to spread, or the corpus to shrink, and the idf at those limits.
CREATE OR REPLACE FUNCTION anchor(idf idf, size bigint, df int, room float8)
RETURNS TABLE (floor float8, df_limit int, size_limit int) IMMUTABLE
BEGIN ATOMIC
    SELECT idf_of(idf, size_limit, df_limit), df_limit, size_limit
    FROM (
        SELECT floor(df * (1 + 0.25 * room) + room)::int, floor(size / (1 + 0.2 * room))::int
    ) AS limits (df_limit, size_limit);
END;

-- A term is anchored anew this long before it reaches a limit, so that doubts are settled before they matter.
CREATE OR REPLACE FUNCTION early_warning() RETURNS float8 IMMUTABLE RETURN 1.05;

-- A bound stays this far under the norm, so that a floor can sink a little with no new postings.
CREATE OR REPLACE FUNCTION bound_for(square_under_floors float8) RETURNS float8 IMMUTABLE
RETURN 0.96 * sqrt(coalesce(square_under_floors, 0));

-- Gives terms new limits. If half the room keeps the floor, that is enough; otherwise it sinks, into doubt.
CREATE OR REPLACE FUNCTION move_anchors(corpus_id int, idf idf, size bigint, ids int[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH moved AS (
        SELECT old.id, old.floor AS old_floor, chosen.*
        FROM (SELECT DISTINCT unnest(ids)) AS wanted (term_id),
             term_by_id(corpus_id, term_id) AS old, LATERAL (
            SELECT CASE WHEN room = 1 THEN new.floor ELSE old.floor END AS floor, new.df_limit, new.size_limit
            FROM (VALUES (1), (0.5)) AS rooms (room), anchor(idf, size, old.df, room) AS new
            ORDER BY new.floor >= old.floor DESC, room DESC
            LIMIT 1
        ) AS chosen
    ),
    stored AS (
        UPDATE terms
        SET floor = moved.floor, df_limit = moved.df_limit, size_limit = moved.size_limit
        FROM moved
        WHERE terms.ctid = (SELECT ctid FROM terms WHERE corpus = corpus_id AND id = moved.id)
    )
    INSERT INTO doubts
    SELECT corpus_id, id, old_floor, before_all_entries() FROM moved WHERE floor < old_floor
    ON CONFLICT (corpus, term) DO UPDATE
    SET old_floor = greatest(doubts.old_floor, excluded.old_floor), checked_to = excluded.checked_to;
END
$$;

CREATE OR REPLACE FUNCTION squares_under_floors(corpus_id int, tf tf, numbers int[])
RETURNS TABLE (number int, bound float8, square float8) STABLE
BEGIN ATOMIC
    WITH counted AS MATERIALIZED (
        SELECT number, bound, term, n FROM documents_numbered(corpus_id, numbers), unpack(terms, counts)
    ),
    floors AS MATERIALIZED (
        SELECT id AS term, floor
        FROM (SELECT DISTINCT term FROM counted) AS used (term_id), term_by_id(corpus_id, term_id)
    )
    SELECT number, bound, sum((unscaled_tf(tf, n) * floor) ^ 2)
    FROM counted
    JOIN floors USING (term)
    GROUP BY number, bound;
END;

CREATE OR REPLACE FUNCTION renew_bounds(corpus_id int, tf tf, numbers int[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE documents
    SET bound = bound_for(square)
    FROM squares_under_floors(corpus_id, tf, numbers) AS renewed,
         place_of_document(corpus_id, renewed.number) AS place
    WHERE documents.ctid = place;
END
$$;

-- Checks up to this many documents of the terms in doubt, the most pressing first. Those whose bounds no
-- longer hold are posted again, and returned.
CREATE OR REPLACE FUNCTION settle_doubts(index indexes, corpus_id int, size bigint, allowance bigint)
RETURNS int[]
LANGUAGE plpgsql AS $$
DECLARE
    doubt record;
    entries bigint[];
    entry bigint;
    checked int[] := '{}';
    broken int[];
BEGIN
    FOR doubt IN
        SELECT doubts.ctid, doubts.term, checked_to
        FROM doubts
        LEFT JOIN LATERAL term_by_id(corpus_id, doubts.term) AS stored ON true
        WHERE doubts.corpus = corpus_id
        ORDER BY idf_of(index.idf, size, df) / old_floor
        LIMIT allowance
    LOOP
        entries := ARRAY(
            SELECT * FROM entries_after(corpus_id, doubt.term, doubt.checked_to) LIMIT allowance
        );
        FOREACH entry IN ARRAY entries LOOP
            checked := array_append(checked, number_of(entry));
        END LOOP;
        allowance := allowance - cardinality(entries);
        IF allowance = 0 THEN
            UPDATE doubts SET checked_to = entries[cardinality(entries)] WHERE ctid = doubt.ctid;
            EXIT;
        END IF;
        DELETE FROM doubts WHERE ctid = doubt.ctid;
    END LOOP;
    IF checked = '{}' THEN
        RETURN NULL;
    END IF;

    checked := ARRAY(SELECT DISTINCT unnest(checked));
    SELECT array_agg(number) INTO broken
    FROM squares_under_floors(corpus_id, index.tf, checked)
    WHERE bound > sqrt(square);
    IF broken IS NOT NULL THEN
        PERFORM edit_postings(corpus_id, index.tf, broken, false);
        PERFORM renew_bounds(corpus_id, index.tf, broken);
        PERFORM edit_postings(corpus_id, index.tf, broken, true);
    END IF;
    RETURN broken;
END
$$;

-- Sets every floor and bound of a corpus afresh. Its postings must be written again afterwards.
CREATE OR REPLACE FUNCTION renew_all_floors(index indexes, corpus_id int, size bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    numbers int[] := ARRAY(SELECT number FROM documents WHERE corpus = corpus_id);
    idf idf := index.idf;
BEGIN
    DELETE FROM doubts WHERE corpus = corpus_id;
    UPDATE terms
    SET (floor, df_limit, size_limit) = (SELECT * FROM anchor(idf, size, df, 1))
    WHERE corpus = corpus_id AND (floor, df_limit, size_limit) <> (SELECT * FROM anchor(idf, size, df, 1));
    FOR batch IN 1 .. cardinality(numbers) BY 10000 LOOP
        PERFORM renew_bounds(corpus_id, index.tf, numbers[batch:batch + 9999]);
    END LOOP;
END
$$;
