-- The pairs of folded documents, by prefix filtering. Only for measures that never exceed the cosine.
--
-- Order every document's terms from rare to common. Its rest at a term is the norm of its unit vector from
-- that term on. The terms that two documents share from there on add at most rest × rest to their cosine
-- (Cauchy–Schwarz). So only the terms at which that product reaches a cutoff are joined, and all the others
-- together add less than the cutoff.

-- By term id, the live df and idf; by document number, the live squared norm.
CREATE OR REPLACE FUNCTION statistics_of(
    seen snapshot, OUT dfs int[], OUT idfs float8[], OUT squares float8[]
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    tf tf := seen.tf;
    changed_df jsonb := seen.changed_df;
    item record;
BEGIN
    SELECT array_fill(0, ARRAY[last_term]), array_fill(0, ARRAY[last_term]),
           array_fill(0, ARRAY[last_document])
    INTO dfs, idfs, squares
    FROM corpora
    WHERE id = seen.corpus;

    FOR item IN SELECT id, live_df(changed_df, term, df) AS df FROM terms WHERE corpus = seen.corpus LOOP
        dfs[item.id] := item.df;
        idfs[item.id] := idf_of(seen.idf, seen.size, greatest(item.df, 1));
    END LOOP;
    FOR item IN
        SELECT number,
               (SELECT sum((tf_of(tf, n, length) * idfs[term]) ^ 2) FROM unpack(terms, counts)) AS square
        FROM kept_documents(seen)
    LOOP
        squares[item.number] := item.square;
    END LOOP;
END
$$;

-- Each document's terms whose rest reaches the cutoff, less those that no other document holds.
CREATE OR REPLACE FUNCTION prefixes(seen snapshot, dfs int[], idfs float8[], squares float8[], cutoff float8)
RETURNS TABLE (document int, ids int[], weights float8[], rests float8[])
LANGUAGE plpgsql STABLE ROWS 2000 AS $$
DECLARE
    tf tf := seen.tf;
BEGIN
    RETURN QUERY
    SELECT number, prefix.*
    FROM kept_documents(seen), LATERAL (
        SELECT array_agg(term), array_agg(weight), array_agg(sqrt(squared_rest))
        FROM (
            SELECT term, weight,
                   sum(weight * weight) OVER (ORDER BY rank ROWS UNBOUNDED PRECEDING) AS squared_rest
            FROM (
                SELECT term, tf_of(tf, n, length) * idfs[term] / sqrt(squares[number]) AS weight,
                       term - (dfs[term]::bigint << 32) AS rank
                FROM unpack(terms, counts)
                WHERE dfs[term] > 1
                OFFSET 0
            ) AS weighed
        ) AS summed
        WHERE squared_rest >= cutoff * cutoff
        HAVING count(*) > 0
    ) AS prefix;
END
$$;

-- For each document of this part, the earlier ones whose cosine with it may reach the threshold.
--
-- The prefixes are hashed a slice at a time, which bounds the memory, and each document in turn is joined to
-- the slice. The row estimates (prefixes' and generate_subscripts') are what makes the slice the hashed side.
CREATE OR REPLACE FUNCTION partners(
    seen snapshot, dfs int[], idfs float8[], squares float8[], threshold float8, part int, parts int
) RETURNS TABLE (number int, others int[])
LANGUAGE plpgsql STABLE SET hash_mem_multiplier = 4 AS $$
DECLARE
    -- Going deeper than the threshold asks joins more, but leaves a tenth as many pairs to score.
    cutoff float8 := greatest(threshold - 0.12, 0);
BEGIN
    RETURN QUERY
    WITH sliced AS MATERIALIZED (
        SELECT *, sum(cardinality(ids)) OVER (ORDER BY document) / 1500000 AS slice
        FROM prefixes(seen, dfs, idfs, squares, cutoff)
    )
    SELECT found.*
    FROM generate_series(0, (SELECT max(slice) FROM sliced)) AS this_slice, LATERAL (
        SELECT one.document, matched.others
        FROM sliced AS one, LATERAL (
            SELECT array_agg(document) AS others
            FROM (
                SELECT other.document
                FROM (
                    SELECT one.document, one.ids[place] AS id,
                           one.weights[place] AS weight, one.rests[place] AS rest
                    FROM generate_subscripts(one.ids, 1) AS place
                    OFFSET 0
                ) AS own
                JOIN (
                    SELECT document, unnest(ids) AS id, unnest(weights) AS weight, unnest(rests) AS rest
                    FROM sliced
                    WHERE slice = this_slice
                    ORDER BY id
                    OFFSET 0
                ) AS other ON other.id = own.id AND other.document < own.document
                  AND own.rest * other.rest >= cutoff
                GROUP BY other.document
                -- What follows the last joined term is under the cutoff, and at most the product of the rests
                -- there.
                HAVING sum(own.weight * other.weight) + least(cutoff, sqrt(1e-14 + min(abs(
                    (own.rest * own.rest - own.weight * own.weight)
                    * (other.rest * other.rest - other.weight * other.weight)
                )))) >= threshold
            ) AS kept
        ) AS matched
        WHERE one.slice >= this_slice AND one.document % parts = part - 1 AND matched.others IS NOT NULL
        OFFSET 0
    ) AS found;
END
$$;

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
    SELECT one.key, (SELECT key FROM document_by_number(corpus_id, other)), scored.score
    FROM partners(seen, dfs, idfs, squares, threshold_for(measure, min_score), part, parts) AS found,
         document_by_number(corpus_id, found.number) AS one,
         LATERAL (
             SELECT ROW(
                 measure, 0.5, squares[one.number], array_agg(term), NULL, NULL, array_agg(factor)
             )::query
             FROM (
                 SELECT term, query_factor(
                     measure, seen.size, n, dfs[term], idfs[term], tf_of(tf, n, length) * idfs[term]
                 ) AS factor
                 FROM unpack(terms, counts)
                 ORDER BY term
             ) AS weighed
         ) AS made (query),
         multiply(seen, query, others, NULL, true, 0),
         unnest(numbers, products) AS multiplied (other, product),
         rounded(score_of(measure, 0.5, product, squares[one.number], squares[other])) AS scored (score)
    WHERE scored.score >= min_score;
END
$$;
