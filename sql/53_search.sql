-- The search itself: score a few promising documents, then all that could still beat them.

-- The places in the list of those documents that are not excluded and, if there is such a list, are among it.
-- IS TRUE keeps the planner from turning IN around: the candidates are hashed, and among is only read.
CREATE OR REPLACE FUNCTION eligible(corpus_id int, numbers int[], excluded int[], among text[]) RETURNS int[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF among IS NOT NULL THEN
        WITH candidates AS MATERIALIZED (SELECT number, key FROM documents_numbered(corpus_id, numbers))
        SELECT excluded || array_agg(number) INTO excluded
        FROM candidates
        WHERE key NOT IN (
            SELECT listed FROM (SELECT unnest(among)) AS given (listed) WHERE (listed IN (SELECT key FROM candidates)) IS TRUE
        );
    END IF;
    RETURN ARRAY(
        SELECT position FROM unnest(numbers) WITH ORDINALITY AS given (number, position)
        WHERE number NOT IN (SELECT unnest(excluded))
    );
END
$$;

CREATE OR REPLACE FUNCTION pick(items anyarray, positions int[]) RETURNS anyarray
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN ARRAY(SELECT items[position] FROM unnest(positions) AS position);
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
    settled int[] := seen.gone;  -- documents that are scored already, or must not be
    numbers int[];
    ceilings float8[];
    positions int[];
    batch_start int := 1;
    batch_end int;
BEGIN
    IF seen.fresh <> '{}' THEN
        hits := best_of(ARRAY(
            SELECT hit FROM unnest(fresh_hits(seen, query, terms, counts)) AS hit
            WHERE key IS DISTINCT FROM own_key AND (among IS NULL OR key IN (SELECT unnest(among)))
        ), top, min_score);
    END IF;
    IF query.ids IS NULL THEN
        RETURN hits;
    END IF;
    IF own_key IS NOT NULL THEN
        settled := settled || ARRAY(SELECT number FROM document_by_key(corpus_id, own_key));
    END IF;

    -- A short list costs less to score than to search for.
    IF cardinality(among) <= tune('direct', 4) * sqrt(seen.size) THEN
        numbers := ARRAY(
            SELECT number FROM unnest(among) AS listed, document_by_key(corpus_id, listed) EXCEPT SELECT unnest(settled)
        );
        positions := CASE WHEN measure <> 'bm25' THEN suspects(seen) END;
        RETURN admit(seen, query, numbers, positions <> '{}', hits, top, min_score);
    END IF;

    numbers := CASE WHEN measure <> 'bm25' THEN suspects(seen) END;
    IF numbers <> '{}' THEN
        numbers := pick(numbers, eligible(corpus_id, numbers, settled, among));
        hits := admit(seen, query, numbers, true, hits, top, min_score);
        settled := settled || numbers;
    END IF;

    IF top IS NOT NULL OR budget IS NOT NULL THEN
        numbers := promising(
            seen, query,
            coalesce(budget, least(1e9, (tune('seed', 300) + top::float8 * tune('seedtop', 5) * sqrt(cardinality(query.ids))) / sqrt(share))::int),
            (CASE WHEN budget IS NULL THEN tune('pick', 2) ELSE 12 END * top / share)::bigint + cardinality(settled)
        );
        numbers := pick(numbers, eligible(corpus_id, numbers, settled, among));
        hits := admit(seen, query, numbers, false, hits, top, min_score);
        settled := settled || numbers;
    END IF;
    IF budget IS NOT NULL THEN
        RETURN hits;
    END IF;

    IF measure = 'bm25' THEN
        SELECT * INTO numbers, ceilings FROM bm25_candidates(seen, query, threshold_after(hits, top, min_score, measure));
    ELSE
        SELECT * INTO numbers, ceilings FROM vector_candidates(seen, query, threshold_after(hits, top, min_score, measure));
    END IF;
    positions := eligible(corpus_id, numbers, settled, among);
    numbers := pick(numbers, positions);
    ceilings := ARRAY(SELECT -ceilings[position] FROM unnest(positions) AS position);

    -- The threshold rises as hits come in, so take the candidates in batches.
    LOOP
        batch_end := least(
            width_bucket(-threshold_after(hits, top, min_score, measure), ceilings),
            coalesce(top, max_documents())::bigint + tune('batch', 50)::int + 3 * batch_start
        );
        EXIT WHEN batch_end < batch_start;
        hits := admit(seen, query, numbers[batch_start:batch_end], false, hits, top, min_score);
        batch_start := batch_end + 1;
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
