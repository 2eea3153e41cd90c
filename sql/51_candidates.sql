-- Which documents are worth scoring, judged by their postings alone.
--
-- An entry adds at most unit × its strength to a document's sum. For BM25 the sum bounds the score. For the
-- other measures it bounds p / (the query's norm × the document's bound), and times a gain it bounds the
-- score.

CREATE OR REPLACE FUNCTION strength_of(entry bigint, cut bigint, is_bm25 boolean, mean_length float8)
RETURNS float8 IMMUTABLE
RETURN CASE WHEN is_bm25 THEN saturation_of(entry, mean_length) ELSE impact_of(entry, cut) END;

-- The query's terms, from the commonest for its weight on. Leaving out a term and all before it hides at most
-- `hidden`: of a cosine, the norm of their weights (Cauchy–Schwarz); of BM25, their factors at full
-- saturation. Of a cosine it also hides at most the document's plainness times `reach`, likewise.
CREATE OR REPLACE FUNCTION query_terms(query query)
RETURNS TABLE (id int, df int, weight float8, unit float8, hidden float8, reach float8) IMMUTABLE
BEGIN ATOMIC
    SELECT id, df, weight, CASE WHEN is_bm25 THEN factor ELSE weight * idf / 4096 END,
           CASE WHEN is_bm25 THEN bm25_saturation(0, 0, 1) * sum(weight) OVER so_far
                ELSE sqrt(sum(weight * weight) OVER so_far) END,
           CASE WHEN is_bm25 THEN 1e60
                ELSE sqrt(sum(weight * weight * idf * idf * rarity(id)) OVER so_far) END
    FROM (
        SELECT id, df, idf, factor, (query).measure = 'bm25',
               CASE (query).measure WHEN 'bm25' THEN factor ELSE factor / idf / sqrt((query).square) END
        FROM (
            SELECT unnest((query).ids), unnest((query).dfs), unnest((query).idfs), unnest((query).factors)
        ) AS given (id, df, idf, factor)
        OFFSET 0
    ) AS weighed (id, df, idf, factor, is_bm25, weight)
    WINDOW so_far AS (ORDER BY df / (weight * weight) DESC, id);
END;

-- The gain for each class of norms. Sums and plainness are relative to the bound, so they take the gain
-- within the class. What is hidden is relative to the live norm, so it takes the best gain from the class on;
-- overlap's has no limit.
CREATE OR REPLACE FUNCTION gains_for(seen snapshot, query query) RETURNS gains
LANGUAGE plpgsql STABLE AS $$
DECLARE
    measure measure := bounding_measure(query.measure);
    alpha float8 := query.alpha;
    query_norm float8 := sqrt(query.square);
    least_class int := norm_class_for(seen.least_norm);
    greatest_class int := norm_class_for(seen.greatest_norm);
    within float8[] := array_fill(1::float8, '{256}');
    onward float8[] := within;
    best_within float8 := 1;
    best_onward float8 := 1;
BEGIN
    IF measure NOT IN ('cosine', 'bm25') THEN
        SELECT array_agg(here), array_agg(beyond), max(here), max(beyond)
        INTO within, onward, best_within, best_onward
        FROM (
            SELECT best_gain(measure, alpha, low, high, peak), best_gain(measure, alpha, low, 1e40, peak)
            FROM (
                SELECT greatest(least_norm_in(class), seen.least_norm) / query_norm,
                       least(least_norm_in(class + 1), seen.greatest_norm) / query_norm,
                       peak_ratio(alpha)
                FROM generate_series(least_class, greatest_class) AS class
                OFFSET 0
            ) AS ratios (low, high, peak)
        ) AS by_class (here, beyond);
        within := array_fill(0::float8, ARRAY[least_class - 1]) || within;
        onward := array_fill(0::float8, ARRAY[least_class - 1]) || onward;
    END IF;
    RETURN ROW(within, onward, best_within, best_onward)::gains;
END
$$;

-- The documents that look best on about this many of the strongest postings. Terms share them by weight, and
-- what a rare term cannot use goes to the others.
CREATE OR REPLACE FUNCTION promising(seen snapshot, query query, gains gains, budget int, wanted int)
RETURNS int[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := seen.corpus;
    mean_length float8 := seen.mean_length;
    is_bm25 boolean := query.measure = 'bm25';
BEGIN
    RETURN ARRAY(
        SELECT number_of(stamp)
        FROM (
            SELECT stamp_of(entry), sum(unit * strength_of(entry, 0, is_bm25, mean_length))
            FROM (
                SELECT id, unit, ceil(least(weight * weight * max(level) OVER (), df))::int AS quota
                FROM (
                    SELECT *, (budget - sum(df) OVER () + sum(df) OVER so_far)
                              / sum(weight * weight) OVER so_far AS level
                    FROM query_terms(query)
                    WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)
                ) AS filled
            ) AS quotas,
            LATERAL (SELECT * FROM entries_above(corpus_id, id, 0) LIMIT quota) AS strongest (entry)
            GROUP BY 1
        ) AS summed (stamp, total)
        ORDER BY total * gains.within[norm_class_of(stamp)] DESC
        LIMIT wanted
    );
END
$$;

-- Plans to leave unread as many postings as can be, such that a document that is not seen stays under the
-- threshold. Common terms are left out, which hides left_out. The others are cut off at an impact, and each
-- hides at most unit × cut, which is cut_off in all. left_reach is the reach of those left out.
CREATE OR REPLACE FUNCTION plan_reading(
    query query, gains gains, threshold float8,
    OUT ids int[], OUT units float8[], OUT cuts bigint[], OUT cut_off float8,
    OUT left_out float8, OUT left_reach float8
) LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- The longer a query, the more it gains by leaving terms out, and the less by cuts. BM25 has no use for
    -- impacts.
    term_share float8 := CASE
        WHEN query.measure = 'bm25' THEN 1
        WHEN gains.best_onward > 4 * gains.best_within THEN 0
        ELSE least(1, cardinality(query.ids) / 20.0)
    END;
    -- The nearer this is to the threshold, the fewer postings are read, and the more documents stay in the
    -- running.
    spare float8 := threshold * CASE query.measure WHEN 'bm25' THEN 0.72 ELSE 0.4 + 0.46 * term_share END;
    for_terms float8 := spare * term_share / gains.best_onward;
BEGIN
    -- Impacts thin out about as their inverse square. These shares then save the most postings for what they
    -- hide.
    WITH shared AS MATERIALIZED (
        SELECT *, weight * cbrt(df / weight) AS share FROM query_terms(query)
    ),
    split AS (
        SELECT coalesce(max(hidden) FILTER (WHERE hidden < for_terms), 0) AS hidden_by_terms,
               coalesce(max(reach) FILTER (WHERE hidden < for_terms), 0) AS reach_of_terms,
               sum(share) FILTER (WHERE hidden >= for_terms) AS shares
        FROM shared
    )
    SELECT array_agg(id), array_agg(unit), array_agg(cut), sum(unit * cut), max(hidden_by_terms),
           max(reach_of_terms)
    INTO ids, units, cuts, cut_off, left_out, left_reach
    FROM shared, split, LATERAL (
        SELECT CASE query.measure WHEN 'bm25' THEN 0 ELSE floor(least(
            (spare - hidden_by_terms * gains.best_onward) / gains.best_within * share / shares / unit,
            max_impact() - 1
        ))::bigint END
    ) AS allotted (cut)
    WHERE hidden >= for_terms;
END
$$;

-- Reads some of the left-out terms after all, for the documents that are still in the running. Passing over a
-- posting costs a hundredth of a dot product, so this pays when there are many.
CREATE OR REPLACE FUNCTION narrow(
    seen snapshot, query query, INOUT stamps bigint[], INOUT sums float8[],
    INOUT left_out float8, OUT left_reach float8
) LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := seen.corpus;
    mean_length float8 := seen.mean_length;
    is_bm25 boolean := query.measure = 'bm25';
    allowance float8 := 300 * cardinality(stamps) ^ 0.6;
    ids int[];
    units float8[];
BEGIN
    SELECT array_agg(id) FILTER (WHERE is_read), array_agg(unit) FILTER (WHERE is_read),
           coalesce(max(hidden) FILTER (WHERE NOT is_read), 0),
           coalesce(max(reach) FILTER (WHERE NOT is_read), 0)
    INTO ids, units, left_out, left_reach
    FROM (
        SELECT *, sum(df) OVER (ORDER BY hidden DESC) < allowance AS is_read
        FROM query_terms(query)
        WHERE hidden <= left_out
    ) AS chosen;
    IF ids IS NULL THEN
        RETURN;
    END IF;

    SELECT array_agg(stamp), array_agg(total) INTO stamps, sums
    FROM (
        SELECT stamp, sum(part) AS total
        FROM (
            SELECT unnest(stamps), unnest(sums)
            UNION ALL
            SELECT stamp_of(entry), unit * strength_of(entry, 0, is_bm25, mean_length)
            FROM unnest(ids, units) AS plan (id, unit), entries_above(corpus_id, id, 0) AS entry
            WHERE (stamp_of(entry) IN (SELECT unnest(stamps))) IS TRUE
        ) AS parts (stamp, part)
        GROUP BY stamp
    ) AS summed;
END
$$;

CREATE OR REPLACE FUNCTION ceiling_of(
    stamp bigint, total float8, left_out float8, left_reach float8, within float8[], onward float8[]
) RETURNS float8 IMMUTABLE
RETURN total * within[norm_class_of(stamp)] + least(
    left_out * onward[norm_class_of(stamp)], left_reach * plainness_of(stamp) * within[norm_class_of(stamp)]
);

-- Every document, suspects aside, whose ceiling reaches the threshold, best first. The ceilings are negated,
-- so that they ascend for width_bucket.
CREATE OR REPLACE FUNCTION candidates(
    seen snapshot, query query, gains gains, threshold float8, OUT numbers int[], OUT ceilings float8[]
) LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := seen.corpus;
    mean_length float8 := seen.mean_length;
    is_bm25 boolean := query.measure = 'bm25';
    within float8[] := gains.within;
    onward float8[] := gains.onward;
    ids int[];
    units float8[];
    cuts bigint[];
    cut_off float8;
    left_out float8;
    left_reach float8;
    least_sum float8;
    least_plain_sum float8;
    stamps bigint[];
    sums float8[];
BEGIN
    SELECT * INTO ids, units, cuts, cut_off, left_out, left_reach FROM plan_reading(query, gains, threshold);
    least_sum := (threshold - left_out * gains.best_onward) / gains.best_within - cut_off;
    least_plain_sum := threshold / gains.best_within - cut_off;

    SELECT array_agg(stamp), array_agg(above_cuts + cut_off) INTO stamps, sums
    FROM (
        SELECT stamp_of(entry), sum(unit * strength_of(entry, cut, is_bm25, mean_length))
        FROM unnest(ids, units, cuts) AS plan (id, unit, cut), entries_above(corpus_id, id, cut) AS entry
        GROUP BY 1
    ) AS summed (stamp, above_cuts)
    -- The first two tests are only cheaper forms of the third.
    WHERE above_cuts >= least_sum AND above_cuts + left_reach * plainness_of(stamp) >= least_plain_sum
      AND ceiling_of(stamp, above_cuts + cut_off, left_out, left_reach, within, onward) >= threshold;

    IF left_out > 0 AND cardinality(stamps) > 100 THEN
        SELECT * INTO stamps, sums, left_out, left_reach FROM narrow(seen, query, stamps, sums, left_out);
    END IF;

    SELECT array_agg(number), array_agg(-ceiling) INTO numbers, ceilings
    FROM (
        SELECT number_of(stamp) AS number,
               ceiling_of(stamp, total, left_out, left_reach, within, onward) AS ceiling
        FROM (SELECT unnest(stamps), unnest(sums)) AS summed (stamp, total)
        ORDER BY ceiling DESC
    ) AS bounded
    WHERE ceiling >= threshold;
END
$$;
