-- The log: appending to it, and working out what it amounts to.

-- With the start time, because a restored log holds transaction ids that will be given out again.
CREATE OR REPLACE FUNCTION this_writer() RETURNS bigint STABLE
RETURN hashint8extended(pg_current_xact_id()::text::bigint, (extract(epoch FROM now()) * 1e6)::bigint);

CREATE OR REPLACE FUNCTION own_changes(owner int, wanted text) RETURNS TABLE (place tid, key_hash int) STABLE
BEGIN ATOMIC
    SELECT ctid, hashtext(key)
    FROM changes
    WHERE writer = this_writer() AND writer <> 0 AND hashtext(tenant) = hashtext(wanted) AND index_id = owner;
END;

CREATE OR REPLACE FUNCTION digest_of(texts text[]) RETURNS bytea STABLE
RETURN sha256(convert_to(texts::text, 'UTF8'));

-- The next rows of a cursor over (relation, tenant, key, texts), as many as are analysed well together.
-- The texts of all rows come in one flat array.
CREATE OR REPLACE FUNCTION fetch_batch(
    source refcursor, OUT relations regclass[], OUT tenants text[], OUT keys text[], OUT texts text[]
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    fetched record;
    body text;
    bytes bigint := 0;
    enough CONSTANT int := 24000000;
BEGIN
    WHILE bytes < enough LOOP
        FETCH source INTO fetched;
        EXIT WHEN NOT FOUND;
        relations := array_append(relations, fetched.relation);
        tenants := array_append(tenants, fetched.tenant);
        keys := array_append(keys, fetched.key);
        FOREACH body IN ARRAY fetched.texts LOOP
            texts := array_append(texts, body);
            -- A huge text ends the batch: it grows a hash table that is cleared again for each later
            -- document.
            bytes := bytes + CASE
                WHEN octet_length(body) < 500000 THEN 50 + octet_length(body)
                ELSE enough
            END;
        END LOOP;
    END LOOP;
END
$$;

-- Analyses and logs a cursor's rows, and closes it. Returns their number, and the last one's key and tenant.
CREATE OR REPLACE FUNCTION log_arrivals(
    index indexes, source refcursor, is_build boolean, OUT logged bigint, OUT last_row text[]
)
LANGUAGE plpgsql AS $$
DECLARE
    batch record;
    all_texts text[];
    width int := cardinality(index.weights);
    this_writer bigint := CASE WHEN is_build THEN 0 ELSE this_writer() END;
    this_sequence bigint := CASE WHEN is_build THEN 0 ELSE nextval('change_sequence') END;
BEGIN
    logged := 0;
    LOOP
        batch := fetch_batch(source);
        EXIT WHEN batch.keys IS NULL;
        all_texts := batch.texts;

        INSERT INTO changes (sequence, writer, index_id, relation, sign, tenant, key, digest, terms, counts)
        SELECT this_sequence, this_writer, index.id, relation, 1, tenant, key,
               CASE WHEN NOT is_build THEN digest_of(ARRAY(
                   SELECT all_texts[place]
                   FROM generate_series((document - 1) * width + 1, document * width) AS place
               )) END,
               terms, counts
        FROM ROWS FROM (
            unnest(batch.relations), unnest(batch.tenants), unnest(batch.keys),
            analyse_texts(index, all_texts, index.weights)
        ) AS given (relation, tenant, key, document, terms, counts);

        logged := logged + cardinality(batch.keys);
        last_row := ARRAY[batch.keys[cardinality(batch.keys)], batch.tenants[cardinality(batch.keys)]];
    END LOOP;
    CLOSE source;
END
$$;

-- Logs one row version with no analysis, which a fold does more cheaply for many at once.
CREATE OR REPLACE FUNCTION log_version(
    owner int, relation regclass, sign int, tenant text, key text, texts text[]
) RETURNS tid LANGUAGE plpgsql AS $$
DECLARE
    place tid;
BEGIN
    INSERT INTO changes (sequence, writer, index_id, relation, sign, tenant, key, digest, texts)
    VALUES (nextval('change_sequence'), this_writer(), owner, relation, sign, tenant, key, digest_of(texts),
            CASE WHEN sign > 0 THEN texts END)
    RETURNING ctid INTO place;
    RETURN place;
END
$$;

-- What some rows of the log amount to. They must include every visible row for each of their keys.
--
-- Transactions write a key one after another, so the last one decides. Within it, the host's own triggers can
-- deliver events out of order, so versions are netted: one that came and did not go is the row; if there is
-- none and one went, the row was deleted.
CREATE OR REPLACE FUNCTION overlay_of(
    index indexes, corpus corpora, places tid[], OUT fresh tid[], OUT gone int[], OUT truncated bigint[]
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := corpus.id;
    known_relations regclass[] := index.relations;
    truncated_relations regclass[];
    emptied regclass[];
BEGIN
    SELECT coalesce(array_agg(latest), '{}'), array_agg(relation),
           array_agg(relation) FILTER (WHERE latest <> ALL (corpus.folded_truncations))
    INTO truncated, truncated_relations, emptied
    FROM (
        SELECT relation, max(sequence) AS latest FROM truncations WHERE index_id = index.id GROUP BY 1
    ) AS latest;

    WITH versions AS (
        SELECT key, sum(sign) AS net, max(ctid) FILTER (WHERE sign > 0) AS place,
               max(max(sequence)) OVER (PARTITION BY key, writer) AS moment
        FROM changes
        WHERE ctid = ANY (places)
          AND relation = ANY (known_relations)
          AND sequence > coalesce(truncated[array_position(truncated_relations, relation)], -1)
        GROUP BY key, writer, digest
        HAVING sum(sign) <> 0
    ),
    outcomes AS (
        SELECT DISTINCT ON (key) key, net, place FROM versions ORDER BY key, moment DESC, net DESC
    )
    SELECT ARRAY(SELECT place FROM outcomes WHERE net > 0 ORDER BY place), ARRAY(
        SELECT number FROM outcomes, document_by_key(corpus_id, outcomes.key)
        UNION
        SELECT number
        FROM documents
        WHERE emptied IS NOT NULL AND documents.corpus = corpus_id AND relation = ANY (emptied)
    )
    INTO fresh, gone;
END
$$;

-- The terms of those of these rows that were logged as texts.
CREATE OR REPLACE FUNCTION analyse_changes(owner int, places tid[])
RETURNS TABLE (place tid, terms text[], counts bigint[])
LANGUAGE plpgsql STABLE ROWS 100 AS $$
DECLARE
    index indexes := index_by_id(owner);
    source refcursor;
    batch record;
BEGIN
    OPEN source NO SCROLL FOR
        SELECT relation, tenant, ctid::text AS key, texts
        FROM changes
        WHERE ctid = ANY (places) AND texts IS NOT NULL;
    LOOP
        batch := fetch_batch(source);
        EXIT WHEN batch.keys IS NULL;
        RETURN QUERY
        SELECT given.place::tid, given.terms, given.counts
        FROM ROWS FROM (unnest(batch.keys), analyse_texts(index, batch.texts, index.weights))
             AS given (place, document, terms, counts);
    END LOOP;
    CLOSE source;
END
$$;

-- Analyses rows in place, and returns where they all are afterwards.
CREATE OR REPLACE FUNCTION store_analysis(owner int, places tid[]) RETURNS tid[]
LANGUAGE plpgsql AS $$
DECLARE
    ready tid[];
    waiting tid[];
BEGIN
    SELECT array_agg(ctid) FILTER (WHERE texts IS NULL), array_agg(ctid) FILTER (WHERE texts IS NOT NULL)
    INTO ready, waiting
    FROM changes
    WHERE ctid = ANY (places);

    IF waiting IS NOT NULL THEN
        WITH stored AS (
            UPDATE changes
            SET terms = analysed.terms, counts = analysed.counts, texts = NULL
            FROM analyse_changes(owner, waiting) AS analysed
            WHERE changes.ctid = analysed.place
            RETURNING changes.ctid
        )
        SELECT ready || array_agg(ctid) INTO ready FROM stored;
    END IF;
    RETURN coalesce(ready, '{}');
END
$$;

CREATE OR REPLACE FUNCTION length_of(counts bigint[]) RETURNS SETOF bigint IMMUTABLE
BEGIN ATOMIC
    SELECT coalesce(sum(n), 0)::bigint FROM (SELECT unnest(counts)) AS counted (n);
END;

-- The documents in these rows of the log.
CREATE OR REPLACE FUNCTION fresh_documents(owner int, places tid[])
RETURNS TABLE (key text, terms text[], counts bigint[]) STABLE
BEGIN ATOMIC
    SELECT key, terms, counts FROM changes WHERE ctid = ANY (places) AND texts IS NULL
    UNION ALL
    SELECT (SELECT key FROM changes WHERE ctid = place), terms, counts
    FROM analyse_changes(owner, places)
    WHERE EXISTS (SELECT FROM changes WHERE ctid = ANY (places) AND texts IS NOT NULL);
END;

-- Every term of the fresh and the gone documents, with its live df. One that is not stored yet has no id.
CREATE OR REPLACE FUNCTION changed_terms(owner int, corpus_id int, fresh tid[], gone int[])
RETURNS TABLE (term text, place tid, id int, df int, difference int) STABLE
BEGIN ATOMIC
    SELECT differences.term, stored.place, stored.id, coalesce(stored.df, 0) + difference, difference
    FROM (
        SELECT term, sum(difference)::int
        FROM (
            SELECT term, count(*)
            FROM (SELECT unnest(terms) COLLATE "C" FROM fresh_documents(owner, fresh)) AS arrived (term)
            GROUP BY term
            UNION ALL
            SELECT term, -departures
            FROM (
                SELECT id, count(*)
                FROM (SELECT unnest(terms) FROM documents_numbered(corpus_id, gone)) AS departed (id)
                GROUP BY id
            ) AS counted (term_id, departures), term_by_id(corpus_id, term_id)
        ) AS signed (term, difference)
        GROUP BY term
    ) AS differences (term, difference)
    LEFT JOIN LATERAL term_by_text(corpus_id, differences.term) AS stored ON true;
END;

-- How the sum of all lengths differs from the folded one.
CREATE OR REPLACE FUNCTION length_difference(owner int, corpus_id int, fresh tid[], gone int[])
RETURNS numeric
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT coalesce(sum(length), 0) FROM fresh_documents(owner, fresh), length_of(counts) AS length)
         - (SELECT coalesce(sum(length), 0) FROM documents_numbered(corpus_id, gone));
END
$$;
