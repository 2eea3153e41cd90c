-- The search itself: score a few promising documents, then all that could still beat them.

-- Those of these documents that are not among the keys. IS TRUE keeps the planner from turning IN around: the
-- few documents are hashed, and the many keys only read.
CREATE OR REPLACE FUNCTION not_among(corpus_id int, numbers int[], among text[]) RETURNS int[]
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN ARRAY(
        WITH found AS MATERIALIZED (SELECT number, key FROM documents_numbered(corpus_id, numbers))
        SELECT number
        FROM found
        WHERE key NOT IN (
            SELECT listed
            FROM (SELECT unnest(among)) AS given (listed)
            WHERE (listed IN (SELECT key FROM found)) IS TRUE
        )
    );
END
$$;

-- Adds the best folded documents to the hits so far. The excluded are scored already, or must not be.
CREATE OR REPLACE FUNCTION search_postings(
    seen snapshot, query query, excluded int[], hits hit[],
    top int, min_score float8, among text[], budget int
) RETURNS hit[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    gains gains := gains_for(seen, query);
    -- How many documents must be looked at to find one that is among the keys.
    dilution float8 := greatest(seen.size::float8 / cardinality(among), 1);
    usual_reading float8 := (300 + 16 * sqrt(cardinality(query.ids)) * top) * sqrt(dilution);
    first_reading int := least(coalesce(budget, usual_reading), 2e9);
    picks_per_hit float8 := (2 + coalesce(sqrt(budget) / 12, 1)) * dilution;
    first_picks int := least(picks_per_hit * top + cardinality(seen.gone), 2e9);
    numbers int[];
    ceilings float8[];
    threshold float8;
    done int := 0;
    up_to int;
BEGIN
    IF top IS NOT NULL OR budget IS NOT NULL THEN
        numbers := promising(seen, query, gains, first_reading, first_picks);
        excluded := excluded || not_among(seen.corpus, numbers, among);
        hits := admit(seen, query, numbers, excluded, false, hits, top, min_score);
        excluded := excluded || numbers;
    END IF;
    IF budget IS NOT NULL THEN
        RETURN hits;
    END IF;

    threshold := threshold_after(hits, top, min_score, query.measure);
    SELECT * INTO numbers, ceilings FROM candidates(seen, query, gains, threshold);
    excluded := excluded || not_among(seen.corpus, numbers, among);

    -- The threshold rises as hits come in, so the candidates are taken in growing batches.
    WHILE ceilings IS NOT NULL LOOP
        up_to := least(width_bucket(-threshold, ceilings), (top + 50.0) * dilution + 3 * done);
        EXIT WHEN up_to <= done;
        hits := admit(seen, query, numbers[done + 1:up_to], excluded, false, hits, top, min_score);
        threshold := threshold_after(hits, top, min_score, query.measure);
        done := up_to;
    END LOOP;
    RETURN hits;
END
$$;

-- No bound speaks for documents in the log, or for suspects, so those are scored first.
CREATE OR REPLACE FUNCTION find_hits(
    seen snapshot, terms text[], counts bigint[], own_key text, measure measure, alpha float8,
    top int, min_score float8, among text[], budget int
) RETURNS hit[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    query query := query_for(seen, measure, alpha, terms, counts);
    hits hit[] := '{}';
    excluded int[] := seen.gone;
    listed int[];
BEGIN
    IF seen.fresh <> '{}' THEN
        hits := ARRAY(
            SELECT hit
            FROM unnest(fresh_hits(seen, query, terms, counts)) AS hit
            WHERE score >= min_score
              AND key IS DISTINCT FROM own_key
              AND (among IS NULL OR key IN (SELECT unnest(among)))
            ORDER BY score DESC, key
            LIMIT top
        );
    END IF;
    IF query.ids IS NULL THEN
        RETURN hits;
    END IF;

    IF own_key IS NOT NULL THEN
        excluded := excluded || ARRAY(SELECT number FROM document_by_key(seen.corpus, own_key));
    END IF;
    IF seen.suspects <> '{}' AND measure <> 'bm25' THEN
        excluded := excluded || not_among(seen.corpus, seen.suspects, among);
        hits := admit(seen, query, seen.suspects, excluded, true, hits, top, min_score);
        excluded := excluded || seen.suspects;
    END IF;

    -- A short list costs less to score than to search for.
    IF cardinality(among) <= 3 * sqrt(seen.size) THEN
        listed := ARRAY(SELECT number FROM unnest(among) AS wanted, document_by_key(seen.corpus, wanted));
        RETURN admit(seen, query, listed, excluded, false, hits, top, min_score);
    END IF;
    RETURN search_postings(seen, query, excluded, hits, top, min_score, among, budget);
END
$$;

-- search and similar_to, with no regard to row security.
CREATE OR REPLACE FUNCTION best_hits(owner int, tenant text, request request, top int, among text[])
RETURNS hit[] LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    measure measure := checked_measure(request.measure);
    alpha float8 := checked_alpha(measure, request.alpha);
    min_score float8 := checked_min_score(request.min_score);
    index indexes;
    seen snapshot;
    counted record;
BEGIN
    PERFORM check_count('top', top, 0), check_count('budget', request.budget, 1);
    SELECT * INTO index FROM index_by_id(owner);
    seen := take_snapshot(index, tenant);
    counted := terms_of(index, seen, request);
    IF top = 0 THEN
        RETURN '{}';
    END IF;
    RETURN find_hits(
        seen, counted.terms, counted.counts, request.key,
        measure, alpha, top, min_score, among, request.budget
    );
END
$$;
