-- The pairs of folded documents, by prefix filtering. Only for measures that never exceed the cosine.
--
-- By Cauchy–Schwarz, any terms add to two documents' cosine at most the root of the product of their masses
-- in each. For a pair whose cosine reaches a threshold, three things follow:
--
-- 1. At the first term that they share, their rests multiply to the threshold's square or more.
-- 2. The terms from where the rests multiply to less than a cutoff's square add less than the cutoff. So only
--    the terms before are joined, and they must add the difference.
-- 3. The masses that their sketches let them share multiply to the threshold's square or more.

-- A term of a prefix: minus the rest, so that the largest sorts first; the root of the mass; the document.
-- Both are rounded up.
CREATE OR REPLACE FUNCTION prefix_entry(document int, mass float8, rest float8) RETURNS bigint IMMUTABLE
RETURN document + (ceil(32768 * sqrt(mass))::bigint << 26) - (ceil(1e6 * rest)::bigint << 42);

CREATE OR REPLACE FUNCTION prefix_weight(entry bigint) RETURNS float8 IMMUTABLE
RETURN ((entry >> 26) & 65535) / 32768::float8;

-- Entries with at least this rest sort before this value.
CREATE OR REPLACE FUNCTION prefix_limit(rest float8) RETURNS bigint IMMUTABLE
RETURN (1 - floor(1e6 * least(rest, 2))::bigint) << 42;

-- For each document of this part, the earlier ones whose cosine with it may reach the threshold.
--
-- The outlines are hashed a slice at a time, which bounds the memory, and each document in turn is joined to
-- the slice. The row estimates (of outlines and generate_subscripts) and the DISTINCT ON are what makes the
-- slice the hashed side.
CREATE OR REPLACE FUNCTION partners(
    seen snapshot, dfs int[], idfs float8[], squares float8[], threshold float8, part int, parts int
) RETURNS TABLE (number int, others int[])
LANGUAGE plpgsql STABLE SET hash_mem_multiplier = 4 AS $$
DECLARE
    -- A lower cutoff joins more, and leaves fewer pairs. Sketches rule out less as the threshold falls.
    cutoff float8 := greatest(threshold - 0.2 * (1 - threshold), 0);
    least_product float8 := threshold * threshold;
BEGIN
    RETURN QUERY
    WITH sliced AS MATERIALIZED (
        SELECT *, sum(10 + cardinality(ids)) OVER (ROWS UNBOUNDED PRECEDING) / 600000 AS slice
        FROM outlines(seen, dfs, idfs, squares, cutoff * cutoff)
    )
    SELECT found.*
    FROM generate_series(0, (SELECT max(slice) FROM sliced)) AS this_slice, LATERAL (
        WITH hashed AS NOT MATERIALIZED (SELECT * FROM sliced WHERE slice = this_slice),
        lists AS (
            SELECT id, array_agg(entry) AS entries
            FROM (
                SELECT id, prefix_entry(document, mass, rest) AS entry
                FROM (
                    SELECT document, unnest(ids), unnest(masses), unnest(rests) FROM hashed
                ) AS prefixes (document, id, mass, rest)
                ORDER BY id, entry
            ) AS packed
            GROUP BY id
        )
        SELECT one.document, matched.others
        FROM sliced AS one, LATERAL (
            WITH own AS (
                SELECT one.ids[place] AS id, sqrt(one.masses[place]) AS weight,
                       prefix_limit(cutoff * cutoff / one.rests[place]) AS to_join,
                       prefix_limit(least_product / one.rests[place]) AS to_be_first
                FROM generate_subscripts(one.ids, 1) AS place
                OFFSET 0
            ),
            joined AS (
                SELECT number_of(entry) AS document
                FROM (
                    SELECT weight, to_be_first, unnest(entries[:width_bucket(to_join, entries)]) AS entry
                    FROM own
                    JOIN lists USING (id)
                ) AS reached
                WHERE number_of(entry) < one.document
                GROUP BY 1
                HAVING bool_or(entry < to_be_first)
                   AND sum(weight * prefix_weight(entry)) >= threshold - cutoff
            ),
            compared AS (
                SELECT document, total, unit, sketch,
                       most_shared(one.total, one.unit, one.sketch, sketch) AS own_share
                FROM joined
                JOIN (SELECT DISTINCT ON (document) * FROM hashed) AS other USING (document)
                OFFSET 0
            )
            SELECT array_agg(document) AS others
            FROM compared
            WHERE own_share >= least_product
              AND own_share * most_shared(total, unit, sketch, one.sketch) >= least_product
        ) AS matched
        WHERE one.slice >= this_slice AND one.document % parts = part - 1 AND matched.others IS NOT NULL
        OFFSET 0
    ) AS found;
END
$$;

-- Most documents have one or two partners, so a call of multiply for each would cost more than the products.
CREATE OR REPLACE FUNCTION joined_pairs(seen snapshot, measure measure, min_score float8, part int, parts int)
RETURNS TABLE (key_a text, key_b text, score float8)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := seen.corpus;
    tf tf := seen.tf;
    dfs int[];
    idfs float8[];
    squares float8[];
BEGIN
    SELECT * INTO dfs, idfs, squares FROM statistics_of(seen);
    RETURN QUERY
    SELECT one.key, other.key, exact
    FROM partners(seen, dfs, idfs, squares, threshold_for(measure, min_score), part, parts) AS found,
         document_by_number(corpus_id, found.number) AS one,
         LATERAL (SELECT * FROM documents_numbered(corpus_id, others) OFFSET 0) AS other,
         LATERAL (
             SELECT sum(unscaled_tf(tf, a.n) * unscaled_tf(tf, b.n) * idfs[term] * idfs[term])
                    * tf_scale(tf, one.length) * tf_scale(tf, other.length)
             FROM unpack(other.terms, other.counts) AS b
             JOIN unpack(one.terms, one.counts) AS a USING (term)
         ) AS multiplied (product),
         rounded(score_of(measure, 0.5, product, squares[one.number], squares[other.number])) AS exact
    WHERE exact >= min_score;
END
$$;
