-- A look inside: the terms of a text or a row, and how two of them compare. A side is a request's texts or
-- key.

CREATE OR REPLACE FUNCTION weighed_terms(owner int, tenant text, side request, top int)
RETURNS TABLE (term text, n bigint, df bigint, idf float8, weight float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    index indexes := index_by_id(owner);
    seen snapshot := take_snapshot(index, tenant);
BEGIN
    PERFORM check_count('top', top, 0);
    RETURN QUERY
    SELECT weighed.term, weighed.n, weighed.df::bigint, weighed.idf, weighed.weight
    FROM terms_of(index, seen, side), weigh(seen, terms, counts) AS weighed
    ORDER BY weighed.weight DESC, weighed.term COLLATE "C"
    LIMIT top;
END
$$;

CREATE OR REPLACE FUNCTION shared_terms(owner int, tenant text, side_a request, side_b request)
RETURNS TABLE (term text, weight_a float8, weight_b float8, product float8, share float8) STABLE
BEGIN ATOMIC
    SELECT term, a.weight, b.weight, a.weight * b.weight AS product,
           a.weight * b.weight / sum(a.weight * b.weight) OVER ()
    FROM weighed_terms(owner, tenant, side_a, NULL) AS a
    FULL JOIN weighed_terms(owner, tenant, side_b, NULL) AS b USING (term)
    -- Not a plain join, which may skip one side, and its errors with it, when the other is empty.
    WHERE num_nulls(a.weight, b.weight) = 0
    ORDER BY product DESC, term COLLATE "C";
END;

-- The score of two sides under the first one's measure or, with all_measures, under each.
CREATE OR REPLACE FUNCTION scores_between(
    owner int, tenant text, side_a request, side_b request, all_measures boolean
) RETURNS TABLE (measure text, score float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    chosen measure := checked_measure(side_a.measure);
    alpha float8 := checked_alpha(chosen, side_a.alpha);
    index indexes := index_by_id(owner);
    seen snapshot := take_snapshot(index, tenant);
    a record := terms_of(index, seen, side_a);
    b record := terms_of(index, seen, side_b);
BEGIN
    RETURN QUERY
    SELECT each::text, coalesce(compare(seen, each, alpha, a.terms, a.counts, b.terms, b.counts), 0)
    FROM unnest(
        CASE WHEN all_measures THEN enum_range(NULL, 'overlap_max'::measure) ELSE ARRAY[chosen] END
    ) AS each;
END
$$;

-- The postings of the visible keys, or of all if that is NULL.
CREATE OR REPLACE FUNCTION list_postings(owner int, tenant text, visible text[])
RETURNS TABLE (key text, term text, n bigint, df int, idf float8, weight float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    seen snapshot := take_snapshot(index_by_id(owner), tenant);
BEGIN
    RETURN QUERY
    SELECT *
    FROM live_postings(seen) AS live
    WHERE visible IS NULL OR live.key IN (SELECT unnest(visible));
END
$$;

CREATE OR REPLACE FUNCTION list_terms(owner int, tenant text, visible text[])
RETURNS TABLE (term text, df int, idf float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    seen snapshot := take_snapshot(index_by_id(owner), tenant);
BEGIN
    IF visible IS NOT NULL THEN
        RETURN QUERY
        SELECT DISTINCT listed.term, listed.df, listed.idf
        FROM list_postings(owner, tenant, visible) AS listed;
        RETURN;
    END IF;
    RETURN QUERY
    SELECT live.term, live.df, idf_of(seen.idf, seen.size, live.df)
    FROM (
        SELECT terms.term, terms.df
        FROM terms
        WHERE corpus = seen.corpus AND (seen.changed_df ? terms.term) IS NOT TRUE
        UNION ALL
        SELECT key, value::int FROM jsonb_each(seen.changed_df)
    ) AS live
    WHERE live.df > 0;
END
$$;

CREATE OR REPLACE FUNCTION list_tenants(owner int) RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
    RETURN ARRAY(
        SELECT tenant FROM corpora WHERE index_id = owner
        UNION
        SELECT tenant FROM changes WHERE index_id = owner
        ORDER BY 1
    );
END
$$;
