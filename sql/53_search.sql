-- The search itself: score a few promising documents, then all that could still beat them.

-- Those of these documents that are not among the keys. IS TRUE keeps the planner from turning IN around: the
-- few documents are hashed, and the many keys only read.
CREATE OR REPLACE FUNCTION not_among(corpus_id int, numbers int[], among text[]) RETURNS int[]
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN ARRAY(
        WITH candidates AS MATERIALIZED (SELECT number, key FROM documents_numbered(corpus_id, numbers))
        SELECT number
        FROM candidates
        WHERE key NOT IN (
            SELECT listed FROM (SELECT unnest(among)) AS given (listed) WHERE (listed IN (SELECT key FROM candidates)) IS TRUE
        )
    );
END
$$;

CREATE OR REPLACE FUNCTION find_hits(
    seen snapshot, terms text[], counts bigint[], own_key text, measure measure, alpha float8,
    top int, min_score float8, among text[], budget int
) RETURNS hit[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    query query := query_for(seen, measure, alpha, terms, counts);
    corpus_id int := seen.corpus;
    share float8 := least(1, coalesce(cardinality(among), seen.size) / greatest(seen.size, 1)::float8);
    hits hit[] := '{}';
    excluded int[] := seen.gone;  -- documents that are scored already, or must not be
    gains gains;
    numbers int[];
    ceilings float8[];
    done int := 0;
    up_to int;
BEGIN
    IF seen.fresh <> '{}' THEN
        hits := ARRAY(
            SELECT hit
            FROM unnest(fresh_hits(seen, query, terms, counts)) AS hit
            WHERE score >= min_score AND key IS DISTINCT FROM own_key AND (among IS NULL OR key IN (SELECT unnest(among)))
            ORDER BY score DESC, key
            LIMIT top
        );
    END IF;
    IF query.ids IS NULL THEN
        RETURN hits;
    END IF;
    IF own_key IS NOT NULL THEN
        excluded := excluded || ARRAY(SELECT number FROM document_by_key(corpus_id, own_key));
    END IF;
    IF seen.suspects <> '{}' AND measure <> 'bm25' THEN
        numbers := seen.suspects;
        hits := admit(seen, query, numbers, excluded || not_among(corpus_id, numbers, among), true, hits, top, min_score);
        excluded := excluded || numbers;
    END IF;

    -- A short list costs less to score than to search for.
    IF cardinality(among) <= tune('direct', 3) * sqrt(seen.size) THEN
        numbers := ARRAY(SELECT number FROM unnest(among) AS listed, document_by_key(corpus_id, listed));
        RETURN admit(seen, query, numbers, excluded, false, hits, top, min_score);
    END IF;

    gains := gains_for(seen, query);
    IF top IS NOT NULL OR budget IS NOT NULL THEN
        numbers := promising(
            seen, query, gains,
            coalesce(budget, least(1e9, (tune('seed', 300) + top::float8 * tune('seedtop', 35) * sqrt(cardinality(query.ids))) / sqrt(share))::int),
            (CASE WHEN budget IS NULL THEN tune('pick', 2) ELSE 12 END * top / share)::bigint + cardinality(seen.gone)
        );
        hits := admit(seen, query, numbers, excluded || not_among(corpus_id, numbers, among), false, hits, top, min_score);
        excluded := excluded || numbers;
    END IF;
    IF budget IS NOT NULL THEN
        RETURN hits;
    END IF;

    SELECT * INTO numbers, ceilings FROM candidates(seen, query, gains, threshold_after(hits, top, min_score, measure));
    excluded := excluded || not_among(corpus_id, numbers, among);

    -- The threshold rises as hits come in, so take the candidates in batches.
    WHILE ceilings IS NOT NULL LOOP
        up_to := least(
            width_bucket(-threshold_after(hits, top, min_score, measure), ceilings),
            (coalesce(top, max_documents()) + tune('batch', 50)) / share + 3 * done
        );
        EXIT WHEN up_to <= done;
        hits := admit(seen, query, numbers[done + 1:up_to], excluded, false, hits, top, min_score);
        done := up_to;
    END LOOP;
    RETURN hits;
END
$$;

-- search and similar_to, with no regard to row security.
CREATE OR REPLACE FUNCTION best_hits(owner int, tenant text, request request, top int, among text[]) RETURNS hit[]
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    index indexes;
    measure measure := checked_measure(request.measure);
    alpha float8 := checked_alpha(measure, request.alpha);
    min_score float8 := checked_min_score(request.min_score);
    seen snapshot;
    counted record;
BEGIN
    PERFORM check_count('top', top, 0), check_count('budget', request.budget, 1);
    SELECT * INTO index FROM indexes WHERE id = owner;
    seen := take_snapshot(index, tenant);
    counted := terms_of(index, seen, request);
    IF top = 0 THEN
        RETURN '{}';
    END IF;
    RETURN find_hits(seen, counted.terms, counted.counts, request.key, measure, alpha, top, min_score, among, request.budget);
END
$$;
