-- All pairs over a threshold, and the groups that they connect.

CREATE OR REPLACE FUNCTION is_in_part(key text, part int, parts int) RETURNS boolean IMMUTABLE
RETURN abs(hashtext(key COLLATE "C") % parts) = part - 1;

-- The pairs of two documents in the log.
CREATE OR REPLACE FUNCTION fresh_pairs(seen snapshot, measure measure)
RETURNS TABLE (key_a text, key_b text, score float8)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    WITH weighed AS MATERIALIZED (
        SELECT key COLLATE "C", term COLLATE "C", weight,
               sum(weight * weight) OVER (PARTITION BY key) AS square
        FROM fresh_documents(seen.index_id, seen.fresh), weigh(seen, terms, counts)
    )
    SELECT one, other, rounded(score_of(measure, 0.5, product, one_square, other_square))
    FROM (
        SELECT a.key, b.key, sum(a.weight * b.weight), min(a.square), min(b.square)
        FROM weighed AS a
        JOIN weighed AS b ON a.term = b.term AND a.key < b.key
        GROUP BY a.key, b.key
    ) AS multiplied (one, other, product, one_square, other_square);
END
$$;

-- The pairs of folded documents that have a side among these keys, by a search for each.
CREATE OR REPLACE FUNCTION searched_pairs(
    index indexes, folded snapshot, measure measure, min_score float8, listed text[], part int, parts int
) RETURNS TABLE (key_a text, key_b text, score float8)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT own_key, hit.key, hit.score
    FROM (
        SELECT DISTINCT key
        FROM unnest(listed) AS wanted, document_by_key(folded.corpus, wanted)
        WHERE number NOT IN (SELECT unnest(folded.gone)) AND is_in_part(key, part, parts)
    ) AS kept (own_key), terms_of_row(index, folded, own_key),
    unnest(find_hits(folded, terms, counts, own_key, measure, 0.5, NULL, min_score, NULL, NULL)) AS hit
    WHERE own_key < hit.key OR hit.key NOT IN (SELECT unnest(array_remove(listed, NULL)));
END
$$;

-- Each pair once, in no order, and perhaps with some that among does not ask for.
CREATE OR REPLACE FUNCTION unordered_pairs(
    index indexes, seen snapshot, measure measure, min_score float8, among text[], part int, parts int
) RETURNS TABLE (key_a text, key_b text, score float8)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    folded snapshot := seen;
BEGIN
    folded.fresh := '{}';
    IF seen.fresh <> '{}' THEN
        RETURN QUERY
        SELECT * FROM fresh_pairs(seen, measure) AS found WHERE part = 1 AND found.score >= min_score
        UNION ALL
        SELECT logged.key, hit.key, hit.score
        FROM (
            SELECT * FROM fresh_documents(index.id, seen.fresh) WHERE is_in_part(key, part, parts) OFFSET 0
        ) AS logged,
             unnest(find_hits(folded, terms, counts, NULL, measure, 0.5, NULL, min_score, NULL, NULL)) AS hit;
    END IF;

    -- The join pays for itself from a few percent of the corpus on.
    IF measure = 'overlap' OR cardinality(among) < seen.size / 30 THEN
        among := coalesce(among, ARRAY(SELECT key FROM kept_documents(seen)));
        RETURN QUERY SELECT * FROM searched_pairs(index, folded, measure, min_score, among, part, parts);
    ELSE
        RETURN QUERY SELECT * FROM joined_pairs(seen, measure, min_score, part, parts);
    END IF;
END
$$;

-- Sorts keys as their own type does: integers by value, all others under "C".
CREATE OR REPLACE FUNCTION key_number(kind text, key text) RETURNS bigint IMMUTABLE
RETURN CASE kind WHEN 'int8' THEN key::bigint ELSE 0 END;

-- visible and among are NULL for all keys.
CREATE OR REPLACE FUNCTION find_pairs(
    target target, tenant text, given_measure text, given_min_score float8,
    visible text[], among text[], part int, parts int
) RETURNS TABLE (key_a text, key_b text, score float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    measure measure := checked_measure(given_measure);
    min_score float8 := checked_min_score(coalesce(given_min_score, 0.8));
    kind text := target.key_kind;
    index indexes := index_by_id(target.index_id);
    seen snapshot := take_snapshot(index, tenant);
BEGIN
    among := as_stored(kind, among);
    PERFORM require(measure <> 'bm25', 'bm25 is not symmetric, so it has no pairs',
                    'Choose another measure.');
    PERFORM require(part BETWEEN 1 AND parts,
                    format('part must be from 1 to parts, not %s of %s', part, parts));

    RETURN QUERY
    SELECT CASE WHEN is_in_order THEN one ELSE other END,
           CASE WHEN is_in_order THEN other ELSE one END,
           found.score
    FROM unordered_pairs(index, seen, measure, min_score, among, part, parts) AS found (one, other, score),
         LATERAL (
             SELECT (key_number(kind, one), one COLLATE "C") < (key_number(kind, other), other)
         ) AS compared (is_in_order)
    WHERE (among IS NULL OR one IN (SELECT unnest(among)) OR other IN (SELECT unnest(among)))
      AND (visible IS NULL OR (one IN (SELECT unnest(visible)) AND other IN (SELECT unnest(visible))))
    ORDER BY found.score DESC,
             least(key_number(kind, one), key_number(kind, other)),
             greatest(key_number(kind, one), key_number(kind, other)),
             least(one COLLATE "C", other), greatest(one COLLATE "C", other);
END
$$;

-- Union-find over the keys in order. A parent always comes before its child, so a root is its group's least
-- key.
CREATE OR REPLACE FUNCTION find_groups(
    target target, tenant text, measure text, min_score float8, visible text[], among text[]
) RETURNS TABLE (key text, representative text, size bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    keys text[];
    ones int[];
    others int[];
    parents int[];
    one int;
    other int;
BEGIN
    WITH pairs AS MATERIALIZED (
        SELECT * FROM find_pairs(target, tenant, measure, min_score, visible, among, 1, 1)
    ),
    members AS MATERIALIZED (
        SELECT member, row_number() OVER (
            ORDER BY key_number(target.key_kind, member), member COLLATE "C"
        )::int AS place
        FROM (SELECT key_a FROM pairs UNION SELECT key_b FROM pairs) AS paired (member)
    )
    SELECT ARRAY(SELECT member FROM members ORDER BY place), array_agg(a.place), array_agg(b.place)
    INTO keys, ones, others
    FROM pairs
    JOIN members AS a ON a.member = key_a
    JOIN members AS b ON b.member = key_b;

    parents := ARRAY(SELECT generate_series(1, cardinality(keys)));
    FOR edge IN 1 .. coalesce(cardinality(ones), 0) LOOP
        one := ones[edge];
        other := others[edge];
        WHILE parents[one] <> one OR parents[other] <> other LOOP
            parents[one] := parents[parents[one]];
            parents[other] := parents[parents[other]];
            one := parents[one];
            other := parents[other];
        END LOOP;
        parents[greatest(one, other)] := least(one, other);
    END LOOP;
    FOR place IN 1 .. cardinality(keys) LOOP
        parents[place] := parents[parents[place]];
    END LOOP;

    RETURN QUERY
    SELECT member, first_value(member) OVER whole_group, count(*) OVER (PARTITION BY root)
    FROM unnest(keys, parents) WITH ORDINALITY AS placed (member, root, place)
    WINDOW whole_group AS (PARTITION BY root ORDER BY place)
    ORDER BY root, place;
END
$$;
