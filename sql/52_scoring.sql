-- Exact scores, and the running list of the best hits.

CREATE OR REPLACE FUNCTION query_factor(measure measure, size bigint, n bigint, df int, idf float8, weight float8)
RETURNS float8 IMMUTABLE
RETURN CASE measure WHEN 'bm25' THEN n * bm25_idf(size, greatest(df, 1)) ELSE weight * idf END;

CREATE OR REPLACE FUNCTION query_for(seen snapshot, measure measure, alpha float8, terms text[], counts bigint[])
RETURNS query LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT ROW(
            measure, alpha, sum(weight * weight),
            array_agg(id) FILTER (WHERE is_folded),
            array_agg(df) FILTER (WHERE is_folded),
            array_agg(idf) FILTER (WHERE is_folded),
            array_agg(query_factor(measure, seen.size, n, df, idf, weight)) FILTER (WHERE is_folded)
        )::query
        FROM (SELECT *, id IS NOT NULL AND df > 0 AS is_folded FROM weigh(seen, terms, counts)) AS weighed
    );
END
$$;

-- The exact scores of texts that are not folded, if they share a term with the query.
CREATE OR REPLACE FUNCTION compare(
    seen snapshot, measure measure, alpha float8, terms_a text[], counts_a bigint[], terms_b text[], counts_b bigint[]
) RETURNS float8 LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT rounded(score_of(
            measure, alpha,
            sum(query_factor(measure, seen.size, a.n, a.df, a.idf, a.weight)
                * term_value(measure, seen.tf, b.n, b.length, seen.mean_length)) FILTER (WHERE a.n > 0 AND b.n > 0),
            sum(a.weight * a.weight), sum(b.weight * b.weight)
        ))
        FROM weigh(seen, terms_a, counts_a) AS a
        FULL JOIN weigh(seen, terms_b, counts_b) AS b USING (term)
        HAVING bool_or(a.n > 0 AND b.n > 0)
    );
END
$$;

-- The documents in the log that share a term with the query, all scored.
CREATE OR REPLACE FUNCTION fresh_hits(seen snapshot, query query, query_terms text[], query_counts bigint[]) RETURNS hit[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    measure measure := query.measure;
    tf tf := seen.tf;
    idf_kind idf := seen.idf;
    size bigint := seen.size;
    changed_df jsonb := seen.changed_df || '{}';
    factors jsonb;
BEGIN
    SELECT jsonb_object_agg(term, query_factor(measure, size, n, df, idf, weight)::text) INTO factors
    FROM weigh(seen, query_terms, query_counts);

    RETURN ARRAY(
        SELECT ROW(key, rounded(score_of(measure, query.alpha, product, query.square, square)))::hit
        FROM fresh_documents(seen.index_id, seen.fresh), length_of(counts) AS length, LATERAL (
            SELECT sum((factors ->> term)::float8 * term_value(measure, tf, n, length, seen.mean_length)) AS product,
                   sum((tf_of(tf, n, length) * idf_of(idf_kind, size, live_df(changed_df, term, NULL))) ^ 2) AS square
            FROM unpack(terms, counts)
        ) AS summed
        WHERE factors ?| terms
    );
END
$$;

CREATE OR REPLACE FUNCTION best_of(hits hit[], top int, min_score float8) RETURNS hit[]
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN ARRAY(SELECT hit FROM unnest(hits) AS hit WHERE score >= min_score ORDER BY score DESC, key LIMIT top);
END
$$;

-- What a bound must reach to be of interest, given the best hits so far.
CREATE OR REPLACE FUNCTION threshold_after(hits hit[], top int, min_score float8, measure measure) RETURNS float8 IMMUTABLE
RETURN threshold_for(measure, coalesce((hits[top]).score, min_score));

-- Scores folded documents into the best hits so far. Their dot products are cheap, but a live norm needs the df
-- of every term. So with b >= bound² they are taken best first, until the next cannot get in.
CREATE OR REPLACE FUNCTION admit(
    seen snapshot, query query, candidates int[], are_suspects boolean, hits hit[], top int, min_score float8
) RETURNS hit[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := seen.corpus;
    tf tf := seen.tf;
    idf idf := seen.idf;
    size float8 := seen.size;
    mean_length float8 := seen.mean_length;
    changed_df jsonb := seen.changed_df || '{}';
    measure measure := query.measure;
    threshold float8 := threshold_after(hits, top, min_score, measure);
    numbers int[];
    keys text[];
    products float8[];
    ceilings float8[];
    batch_start int := 1;
    batch_end int;
BEGIN
    SELECT array_agg(number), array_agg(key), array_agg(product), array_agg(-ceiling)
    INTO numbers, keys, products, ceilings
    FROM (
        SELECT number, key, product, CASE WHEN are_suspects THEN 'Infinity'
            ELSE score_of(bounding_measure(measure), query.alpha, product, query.square, norm * norm) END AS ceiling
        FROM (
            SELECT number, min(key) AS key, min(bound * tf_scale(tf, length)) AS norm,
                   sum(factor * term_value(measure, tf, n, length, mean_length)) AS product
            FROM documents_numbered(corpus_id, candidates)
            CROSS JOIN unpack(terms, counts)
            JOIN unnest(query.ids, query.factors) AS asked (term, factor) USING (term)
            GROUP BY number
        ) AS multiplied
        ORDER BY ceiling DESC
    ) AS bounded
    WHERE ceiling >= threshold;

    IF measure = 'bm25' THEN
        RETURN best_of(hits || ARRAY(SELECT ROW(unnest(keys), rounded(unnest(products)))::hit), top, min_score);
    END IF;

    LOOP
        batch_end := least(
            width_bucket(-threshold, ceilings),
            batch_start - 1 + greatest(coalesce(top, max_documents()) - cardinality(hits), batch_start / 2, 4)::bigint
        );
        EXIT WHEN ceilings IS NULL OR batch_end < batch_start;
        hits := best_of(hits || ARRAY(
            SELECT ROW(given.key, rounded(score_of(measure, query.alpha, product, query.square, square)))::hit
            FROM unnest(numbers[batch_start:batch_end], keys[batch_start:batch_end], products[batch_start:batch_end]) AS given (wanted, key, product), LATERAL (
                SELECT sum(weight * weight) AS square
                FROM (
                    SELECT tf_of(tf, n, length) * idf_of(idf, size, live_df(changed_df, stored.term, df)) AS weight
                    FROM documents, unpack(terms, counts) AS counted, term_by_id(corpus_id, counted.term) AS stored
                    WHERE documents.corpus = corpus_id AND number = wanted
                    OFFSET 0
                ) AS weighed
            ) AS normed
        ), top, min_score);
        threshold := threshold_after(hits, top, min_score, measure);
        batch_start := batch_end + 1;
    END LOOP;
    RETURN hits;
END
$$;
