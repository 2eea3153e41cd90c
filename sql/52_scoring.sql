-- Exact scores, and the running list of the best hits.

CREATE OR REPLACE FUNCTION query_factor(
    measure measure, size bigint, n bigint, df int, idf float8, weight float8
) RETURNS float8 IMMUTABLE
RETURN CASE measure WHEN 'bm25' THEN n * bm25_idf(size, greatest(df, 1)) ELSE weight * idf END;

CREATE OR REPLACE FUNCTION query_for(
    seen snapshot, measure measure, alpha float8, terms text[], counts bigint[]
) RETURNS query LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT ROW(
            measure, alpha, sum(weight * weight),
            array_agg(id) FILTER (WHERE is_folded),
            array_agg(df) FILTER (WHERE is_folded),
            array_agg(idf) FILTER (WHERE is_folded),
            array_agg(query_factor(measure, seen.size, n, df, idf, weight)) FILTER (WHERE is_folded)
        )::query
        FROM (
            SELECT *, id IS NOT NULL AND df > 0 AS is_folded
            FROM weigh(seen, terms, counts)
            ORDER BY id
        ) AS weighed
    );
END
$$;

-- The exact scores of texts that are not folded, if they share a term with the query.
CREATE OR REPLACE FUNCTION compare(
    seen snapshot, measure measure, alpha float8,
    terms_a text[], counts_a bigint[], terms_b text[], counts_b bigint[]
) RETURNS float8 LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT rounded(score_of(
            measure, alpha,
            sum(query_factor(measure, seen.size, a.n, a.df, a.idf, a.weight)
                * term_value(measure, seen.tf, b.n, b.length, seen.mean_length))
            FILTER (WHERE a.n > 0 AND b.n > 0),
            sum(a.weight * a.weight), sum(b.weight * b.weight)
        ))
        FROM weigh(seen, terms_a, counts_a) AS a
        FULL JOIN weigh(seen, terms_b, counts_b) AS b USING (term)
        HAVING bool_or(a.n > 0 AND b.n > 0)
    );
END
$$;

-- The documents in the log that share a term with the query, all scored.
CREATE OR REPLACE FUNCTION fresh_hits(seen snapshot, query query, query_terms text[], query_counts bigint[])
RETURNS hit[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    measure measure := query.measure;
    tf tf := seen.tf;
    idf_kind idf := seen.idf;
    size bigint := seen.size;
    changed_df jsonb := seen.changed_df;
    factors jsonb;
BEGIN
    SELECT jsonb_object_agg(term, query_factor(measure, size, n, df, idf, weight)::text) INTO factors
    FROM weigh(seen, query_terms, query_counts);

    RETURN ARRAY(
        SELECT ROW(key, rounded(score_of(measure, query.alpha, product, query.square, square)))::hit
        FROM fresh_documents(seen.index_id, seen.fresh), length_of(counts) AS length, LATERAL (
            SELECT sum((factors ->> term)::float8 * term_value(measure, tf, n, length, seen.mean_length))
                   AS product,
                   sum((tf_of(tf, n, length) * idf_of(idf_kind, size, live_df(changed_df, term, NULL))) ^ 2)
                   AS square
            FROM unpack(terms, counts)
        ) AS summed
        WHERE factors ?| terms
    );
END
$$;

-- What a bound must reach to be of interest, given the best hits so far.
CREATE OR REPLACE FUNCTION threshold_after(hits hit[], top int, min_score float8, measure measure)
RETURNS float8 IMMUTABLE
RETURN threshold_for(measure, coalesce((hits[top]).score, min_score));

-- The dot products of folded documents with the query (for BM25, their scores), best ceiling first. As
-- b >= bound², the measure at the bound is a ceiling. The ceilings are negated, for width_bucket.
CREATE OR REPLACE FUNCTION multiply(
    seen snapshot, query query, candidates int[], excluded int[], are_suspects boolean, threshold float8,
    OUT numbers int[], OUT products float8[], OUT ceilings float8[]
) LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := seen.corpus;
    tf tf := seen.tf;
    mean_length float8 := seen.mean_length;
    measure measure := bounding_measure(query.measure);
    ids int[] := query.ids;
    factors float8[] := query.factors;
BEGIN
    SELECT array_agg(number), array_agg(product), array_agg(-ceiling)
    INTO numbers, products, ceilings
    FROM (
        SELECT number, product, CASE WHEN are_suspects THEN 'Infinity'
            ELSE score_of(measure, query.alpha, product, query.square, (bound * tf_scale(tf, length)) ^ 2)
        END AS ceiling
        FROM (SELECT unnest(candidates) EXCEPT SELECT unnest(excluded)) AS remaining (wanted),
             document_by_number(corpus_id, wanted), LATERAL (
            SELECT sum(
                factors[width_bucket(term, query.ids)] * term_value(measure, tf, n, length, mean_length)
            ) AS product
            FROM unpack(terms, counts)
            WHERE (term IN (SELECT unnest(ids))) IS TRUE
        ) AS summed
        WHERE product IS NOT NULL
        ORDER BY ceiling DESC
        OFFSET 0
    ) AS bounded
    WHERE ceiling >= threshold;
END
$$;

-- Takes documents into the best hits so far. A live norm needs the df of every term, so they are scored best
-- first, a few at a time, until the next cannot get in.
CREATE OR REPLACE FUNCTION admit(
    seen snapshot, query query, candidates int[], excluded int[], are_suspects boolean,
    hits hit[], top int, min_score float8
) RETURNS hit[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := seen.corpus;
    tf tf := seen.tf;
    idf idf := seen.idf;
    size float8 := seen.size;
    changed_df jsonb := seen.changed_df;
    measure measure := query.measure;
    threshold float8 := threshold_after(hits, top, min_score, measure);
    numbers int[];
    products float8[];
    ceilings float8[];
    done int := 0;
    up_to int;
BEGIN
    SELECT * INTO numbers, products, ceilings
    FROM multiply(seen, query, candidates, excluded, are_suspects, threshold);
    WHILE ceilings IS NOT NULL LOOP
        up_to := least(
            width_bucket(-threshold, ceilings),
            done + greatest(coalesce(top, max_documents()) - cardinality(hits), done / 2, 5)::bigint
        );
        EXIT WHEN up_to <= done;
        hits := ARRAY(
            SELECT ROW(key, score)::hit
            FROM (
                SELECT * FROM unnest(hits)
                UNION ALL
                SELECT key, rounded(score_of(measure, query.alpha, product, query.square, square))
                FROM unnest(numbers[done + 1:up_to], products[done + 1:up_to]) AS given (wanted, product),
                     document_by_number(corpus_id, wanted), LATERAL (
                    SELECT sum((unscaled_tf(tf, n) * idf_of(idf, size, df)) ^ 2) * tf_scale(tf, length) ^ 2
                           AS square
                    FROM (
                        SELECT n, coalesce(
                            seen.common_dfs[page_of(term)][slot_of(term)],
                            (SELECT live_df(changed_df, stored.term, df)
                             FROM term_by_id(corpus_id, counted.term) AS stored)
                        ) AS df
                        FROM unpack(terms, counts) AS counted
                        WHERE measure <> 'bm25'
                        OFFSET 0
                    ) AS looked_up
                ) AS normed
                OFFSET 0
            ) AS scored
            WHERE score >= min_score
            ORDER BY score DESC, key
            LIMIT top
        );
        threshold := threshold_after(hits, top, min_score, measure);
        done := up_to;
    END LOOP;
    RETURN hits;
END
$$;
