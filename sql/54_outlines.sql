-- An outline is what the search for pairs needs of a document.
--
-- A term's mass is its share of the document's squared norm. With the terms in order from rare to common, the
-- rest at a term is the mass from that term on.
--
-- A sketch hashes the terms to bits, in seven bit strings. The first marks the bits that no term falls on.
-- The others hold each term's mass in whole units, one binary digit to a string.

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
        SELECT number, tf_scale(tf, length) ^ 2 * (
            SELECT sum(weight * weight)
            FROM (SELECT unscaled_tf(tf, n) * idfs[term] FROM unpack(terms, counts) OFFSET 0) AS own (weight)
        ) AS square
        FROM kept_documents(seen)
    LOOP
        squares[item.number] := item.square;
    END LOOP;
END
$$;

-- The rests at the first of these masses, for as long as they reach a limit.
CREATE OR REPLACE FUNCTION rests_down_to(least_rest float8, rest float8, masses float8[]) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    rests float8[] := '{}';
    mass float8;
BEGIN
    FOREACH mass IN ARRAY masses LOOP
        EXIT WHEN rest < least_rest;
        rests := array_append(rests, rest);
        rest := rest - mass;
    END LOOP;
    RETURN rests;
END
$$;

-- 512 bits, with those at the given places set to the given value.
CREATE OR REPLACE AGGREGATE bitmap(place int, value int) (
    SFUNC = set_bit,
    STYPE = bit,
    INITCOND = 'x0000000000000000000000000000000000000000000000000000000000000000'
               '0000000000000000000000000000000000000000000000000000000000000000'
);

-- The arrays hold the prefix: the terms whose rest reaches the limit. Terms that no other document holds are
-- left out throughout, and total is the mass of the others, with a margin for rounding.
CREATE OR REPLACE FUNCTION outlines(
    seen snapshot, dfs int[], idfs float8[], squares float8[], least_rest float8
) RETURNS TABLE (
    document int, ids int[], masses float8[], rests float8[], total float8, unit float8, sketch varbit[]
) LANGUAGE plpgsql STABLE ROWS 2000 AS $$
DECLARE
    tf tf := seen.tf;
BEGIN
    RETURN QUERY
    SELECT number, whole.ids[:cardinality(prefix)], whole.masses[:cardinality(prefix)], prefix,
           whole.total, sized.unit, whole.sketch
    FROM kept_documents(seen), LATERAL (
        -- With this unit, most masses fit in six digits and lose little by rounding.
        SELECT 0.025 / sqrt(greatest(cardinality(terms), 1)), tf_scale(tf, length) ^ 2 / squares[number]
        OFFSET 0
    ) AS sized (unit, scale), LATERAL (
        SELECT array_agg(term) AS ids, array_agg(mass) AS masses, sum(mass) + 1e-9 AS total, ARRAY[
            ~bitmap(place, 1),
            bitmap(place, 1) FILTER (WHERE units & 1 > 0),
            bitmap(place, 1) FILTER (WHERE units & 2 > 0),
            bitmap(place, 1) FILTER (WHERE units & 4 > 0),
            bitmap(place, 1) FILTER (WHERE units & 8 > 0),
            bitmap(place, 1) FILTER (WHERE units & 16 > 0),
            bitmap(place, 1) FILTER (WHERE units & 32 > 0)
        ]::varbit[] AS sketch
        FROM (
            SELECT term, weight * weight * scale, term & 511,
                   least(floor(weight * weight * scale / sized.unit)::int, 63)
            FROM (
                SELECT term, unscaled_tf(tf, n) * idfs[term] AS weight
                FROM unpack(terms, counts)
                WHERE dfs[term] > 1
                ORDER BY (dfs[term]::bigint << 32) - term
            ) AS weighed
            OFFSET 0
        ) AS placed (term, mass, place, units)
        HAVING sum(mass) + 1e-9 >= least_rest
    ) AS whole, rests_down_to(least_rest, whole.total, whole.masses) AS prefix;
END
$$;

-- The most that a document's terms shared with another can weigh: mass on a bit where the other has no term
-- is not shared. Rounding down, and terms that fall on one bit, only take less off.
CREATE OR REPLACE FUNCTION most_shared(total float8, unit float8, sketch varbit[], other varbit[])
RETURNS float8 IMMUTABLE
RETURN total - unit * (
    bit_count(sketch[2] & other[1]) + 2 * bit_count(sketch[3] & other[1])
    + 4 * bit_count(sketch[4] & other[1]) + 8 * bit_count(sketch[5] & other[1])
    + 16 * bit_count(sketch[6] & other[1]) + 32 * bit_count(sketch[7] & other[1])
);
