-- Which documents are worth scoring. A candidate comes with a ceiling: a value of the bounding measure that it
-- cannot exceed, unless it is a suspect. Ceilings are returned negated, so that they ascend for width_bucket.

-- The query's terms. An entry adds at most unit × its impact to the cosine (for BM25, unit × its saturation to
-- the score), and weight is the term's part of the query's unit vector.
CREATE OR REPLACE FUNCTION query_terms(query query) RETURNS TABLE (id int, df int, weight float8, unit float8) IMMUTABLE
BEGIN ATOMIC
    SELECT id, df, weight, CASE (query).measure WHEN 'bm25' THEN factor ELSE weight * idf / 4096 END
    FROM (
        SELECT id, df, idf, factor, CASE (query).measure WHEN 'bm25' THEN factor ELSE factor / idf / sqrt((query).square) END
        FROM (SELECT unnest((query).ids), unnest((query).dfs), unnest((query).idfs), unnest((query).factors))
             AS given (id, df, idf, factor)
    ) AS weighed (id, df, idf, factor, weight);
END;

-- The documents that look best on about this many of the strongest postings. Terms share them by weight, and
-- what a rare term cannot use goes to the others.
CREATE OR REPLACE FUNCTION promising(seen snapshot, query query, budget int, wanted bigint) RETURNS int[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := seen.corpus;
    mean_length float8 := seen.mean_length;
    is_bm25 boolean := query.measure = 'bm25';
    is_cosine boolean := query.measure IN ('cosine', 'bm25');
    measure measure := bounding_measure(query.measure);
    alpha float8 := query.alpha;
    query_norm float8 := sqrt(query.square);
BEGIN
    RETURN ARRAY(
        SELECT number_of(stamp)
        FROM (
            SELECT stamp_of(entry), sum(unit * CASE WHEN is_bm25 THEN saturation_of(entry, mean_length) ELSE impact_of(entry) END)
            FROM (
                SELECT id, unit, ceil(least(share * max(level) OVER (), df))::int AS quota
                FROM (
                    SELECT id, df, unit, share,
                           (budget - sum(df) OVER rarer + df)
                           / sum(share) OVER (ORDER BY df / share ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS level
                    FROM (SELECT *, weight * weight AS share FROM query_terms(query)) AS shared
                    WINDOW rarer AS (ORDER BY df / share ROWS UNBOUNDED PRECEDING)
                ) AS filled
            ) AS quotas, LATERAL (SELECT * FROM entries_above(corpus_id, id, 0) LIMIT quota) AS read (entry)
            GROUP BY 1
        ) AS summed (stamp, partial)
        ORDER BY CASE WHEN is_cosine THEN partial
                      ELSE partial * gain(measure, alpha, least_norm_in(norm_class_of(stamp)) / query_norm) END DESC
        LIMIT wanted
    );
END
$$;

-- Every document whose BM25 score may reach the threshold, best first. A saturation is under 2.2, so terms are
-- left out, the commonest for their weight first, while 2.2 times their factors stays well under the threshold.
CREATE OR REPLACE FUNCTION bm25_candidates(seen snapshot, query query, threshold float8, OUT numbers int[], OUT ceilings float8[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := seen.corpus;
    mean_length float8 := seen.mean_length;
BEGIN
    WITH plan AS MATERIALIZED (
        SELECT id, unit, 2.2 * sum(unit) OVER (ORDER BY df / unit DESC, id) < 0.6 * threshold AS is_left_out
        FROM query_terms(query)
    )
    SELECT array_agg(number), array_agg(-ceiling) INTO numbers, ceilings
    FROM (
        SELECT number_of(entry) AS number,
               sum(unit * saturation_of(entry, mean_length))
               + (SELECT 2.2 * coalesce(sum(unit), 0) FROM plan WHERE is_left_out) AS ceiling
        FROM plan, entries_above(corpus_id, id, 0) AS entry
        WHERE NOT is_left_out
        GROUP BY 1
        ORDER BY ceiling DESC
    ) AS summed
    WHERE ceiling >= threshold;
END
$$;

-- Every document whose score may reach the threshold, best first.
--
-- score <= cosine × gain, so a document needs a cosine of threshold / the best gain. Part of that is spent on
-- not reading postings, in two ways:
--   * Whole terms are left out. They add at most the norm of their part of the query (Cauchy–Schwarz).
--   * The other terms are cut off at an impact. Each adds at most unit × cut where it is not seen.
-- A document that is not seen at all is thus under the threshold.
CREATE OR REPLACE FUNCTION vector_candidates(seen snapshot, query query, threshold float8, OUT numbers int[], OUT ceilings float8[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := seen.corpus;
    measure measure := bounding_measure(query.measure);
    alpha float8 := query.alpha;
    query_norm float8 := sqrt(query.square);
    -- A sum of impacts bounds p / bound, so the gain at the bound applies to it. What is left out bounds
    -- p / live norm, which needs the gain at any greater norm; for overlap there is no limit to that.
    top_gain float8 := best_gain(measure, alpha, seen.least_norm / query_norm, seen.greatest_norm / query_norm);
    open_gain float8 := best_gain(measure, alpha, seen.least_norm / query_norm, 1e40);
    spare float8 := tune('lambda', 0.65) * threshold;
    for_terms float8 := CASE WHEN open_gain > 4 * top_gain THEN 0
                             ELSE spare / open_gain * least(1, cardinality(query.ids) / tune('beta', 20)) END;
    ids int[];
    units float8[];
    cuts bigint[];
    left_out float8;
    cut_off float8;
    least_sum float8;
BEGIN
    -- Impacts thin out about as their inverse square. These cuts then save the most postings for their cost.
    WITH ranked AS MATERIALIZED (
        SELECT *, sqrt(sum(weight * weight) OVER (ORDER BY df / (weight * weight) DESC, id)) AS norm_so_far,
               weight * cbrt(df / weight) AS share
        FROM query_terms(query)
    ),
    split AS (
        SELECT coalesce(max(norm_so_far) FILTER (WHERE norm_so_far < for_terms), 0) AS norm_left_out,
               sum(share) FILTER (WHERE norm_so_far >= for_terms) AS shares
        FROM ranked
    )
    SELECT array_agg(id), array_agg(unit), array_agg(cut), sum(unit * cut), max(norm_left_out)
    INTO ids, units, cuts, cut_off, left_out
    FROM ranked, split, LATERAL (
        SELECT floor(least((spare - norm_left_out * open_gain) / top_gain * share / shares / unit, 65534))::bigint
    ) AS allotted (cut)
    WHERE norm_so_far >= for_terms;
    least_sum := (threshold - left_out * open_gain) / top_gain - cut_off;

    SELECT array_agg(number), array_agg(-ceiling) INTO numbers, ceilings
    FROM (
        SELECT number_of(stamp) AS number, CASE measure WHEN 'cosine' THEN above_cuts + cut_off + left_out ELSE (
            SELECT (above_cuts + cut_off) * best_gain(measure, alpha, low, high) + left_out * best_gain(measure, alpha, low, 1e40)
            FROM (SELECT least_norm_in(norm_class_of(stamp)) / query_norm, least_norm_in(norm_class_of(stamp) + 1) / query_norm)
                 AS ratios (low, high)
        ) END AS ceiling
        FROM (
            SELECT stamp_of(entry), sum(unit * (impact_of(entry) - cut))
            FROM unnest(ids, units, cuts) AS plan (id, unit, cut), entries_above(corpus_id, id, cut) AS entry
            GROUP BY 1
        ) AS summed (stamp, above_cuts)
        WHERE above_cuts >= least_sum
        ORDER BY ceiling DESC
        OFFSET 0
    ) AS bounded
    WHERE ceiling >= threshold;
END
$$;
