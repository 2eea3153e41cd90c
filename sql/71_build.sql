-- Making, redefining and removing indexes.

-- What touches the user's table runs as the caller: these functions hand it statements to run, and get its
-- rows through a cursor.

CREATE OR REPLACE FUNCTION run(statements text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text;
BEGIN
    FOREACH statement IN ARRAY coalesce(statements, '{}') LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

-- With row_security off, a policy that would hide rows is an error instead.
CREATE OR REPLACE FUNCTION open_source(query text) RETURNS refcursor
LANGUAGE plpgsql STABLE STRICT
SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off AS $$
DECLARE
    source refcursor;
BEGIN
    OPEN source NO SCROLL FOR EXECUTE query;
    RETURN source;
END
$$;

CREATE OR REPLACE FUNCTION source_query(index indexes) RETURNS text STABLE
RETURN format('SELECT source.tableoid::regclass AS relation, %s FROM %s AS source',
              row_expressions(current_names(index)), (index).source);

CREATE OR REPLACE FUNCTION check_sees_all_rows(reader name, source regclass, action text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM require(
        NOT relrowsecurity OR rolsuper OR rolbypassrls
        OR (pg_has_role(reader, relowner, 'USAGE') AND NOT relforcerowsecurity),
        format('%s must read every row, and row-level security applies to %s on %s', action, reader, source),
        'Use a role with BYPASSRLS. The table''s owner can also rebuild, '
        'which lifts FORCE ROW LEVEL SECURITY for its own transaction.',
        '42501'
    )
    FROM pg_class, pg_roles
    WHERE pg_class.oid = source AND rolname = reader;
END
$$;

CREATE OR REPLACE FUNCTION check_read_committed(action text) RETURNS void STABLE
RETURN require(
    is_read_committed(), format('%s must run at READ COMMITTED, or it could miss rows', action),
    'Begin with: BEGIN ISOLATION LEVEL READ COMMITTED', 'SS007'
);

-- The statement that waits out the table's writers, and keeps new ones away until commit.
CREATE OR REPLACE FUNCTION writer_lock(source regclass, builder name) RETURNS text[]
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    PERFORM require(EXISTS (SELECT FROM pg_class WHERE oid = source), 'source must name a table');
    PERFORM check_owner(builder, source), check_source(source);
    RETURN ARRAY[format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', source)];
END
$$;

CREATE OR REPLACE FUNCTION source_of(name text) RETURNS regclass
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    RETURN (index_named(name)).source;
END
$$;

CREATE OR REPLACE FUNCTION delete_index(owner int) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM indexes WHERE id = owner;
    PERFORM FROM corpora WHERE index_id = owner FOR UPDATE;
    PERFORM clear_corpus(id) FROM corpora WHERE index_id = owner;
    DELETE FROM corpora WHERE index_id = owner;
    DELETE FROM changes WHERE index_id = owner;
    DELETE FROM truncations WHERE index_id = owner;
    DELETE FROM lapses WHERE index_id = owner;
    DELETE FROM lemmas WHERE index_id = owner;
END
$$;

CREATE OR REPLACE FUNCTION delete_orphans() RETURNS void
BEGIN ATOMIC
    SELECT delete_index(id)
    FROM (
        SELECT id FROM indexes WHERE id NOT IN (SELECT id FROM live_indexes) FOR UPDATE SKIP LOCKED
    ) AS orphans;
END;

-- The lexicon's first two columns, row after row, read with the caller's privileges.
CREATE OR REPLACE FUNCTION lexicon_query(lexicon regclass) RETURNS text
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER AS $$
DECLARE
    names text[] := ARRAY(
        SELECT attname::text
        FROM pg_attribute
        WHERE attrelid = lexicon AND attnum > 0 AND NOT attisdropped
        ORDER BY attnum
    );
BEGIN
    PERFORM require(cardinality(names) >= 2,
                    format('the lexicon %s needs two columns: word and lemma', lexicon));
    RETURN format(
        'SELECT ARRAY(SELECT pg_catalog.unnest(ARRAY[%I::pg_catalog.text, %I::pg_catalog.text]) FROM %s)',
        names[1], names[2], lexicon
    );
END
$$;

CREATE OR REPLACE FUNCTION read_lexicon(lexicon regclass) RETURNS text[] STABLE
RETURN CASE WHEN lexicon IS NOT NULL THEN ask_source(lexicon_query(lexicon), NULL, NULL) END;

-- Stores a new index, not yet filled, and plans its triggers and its build.
CREATE OR REPLACE FUNCTION define_index(
    builder name, index_name text, source regclass, columns text[], key text, weights int[],
    tenant text, language text, stop_words text[], lexicon text, lemmas text[],
    tf text, idf text, populate boolean
) RETURNS build LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    names text[] := ARRAY[coalesce(key, primary_key_of(source, tenant)), tenant]
                    || ARRAY(SELECT unnest(columns));
    numbers int[] := checked_columns(source, names);
    generation record := generation_of(source, numbers);
    index indexes;
    forced boolean := (SELECT relrowsecurity AND relforcerowsecurity FROM pg_class WHERE oid = source)
                      AND NOT (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = builder);
BEGIN
    PERFORM check_owner(builder, source);
    PERFORM require(octet_length(index_name) BETWEEN 1 AND 63, 'an index name must have 1 to 63 bytes');
    weights := coalesce(weights, array_fill(1, ARRAY[cardinality(columns)]));
    PERFORM require(
        cardinality(weights) = cardinality(columns) AND 1 <= ALL (weights) AND 1000000 >= ALL (weights),
        format('weights must hold one whole number from 1 to 1000000 for each of the %s columns',
               cardinality(columns))
    );
    language := choice('language', coalesce(language, 'english'), languages());
    -- A table that never held a row has none to miss.
    IF populate IS NOT FALSE
        AND (SELECT sum(pg_relation_size(relation)) FROM unnest(relations_of(source)) AS relation) > 0
    THEN
        PERFORM check_read_committed('building an index');
    END IF;

    PERFORM delete_orphans();

    INSERT INTO indexes (
        name, source, relations, trigger_count, original_names, generation, generation_ids,
        weights, language, stop_words, stop_set,
        stemmer, stemmer_edition, lexicon, tf, idf
    )
    VALUES (
        index_name, source, relations_of(source),
        (SELECT count(*) FROM expected_triggers(source, names)), names,
        generation.expressions, generation.ids, ARRAY(SELECT unnest(weights)), language, stop_words,
        stop_set(coalesce(stop_words, more_stop_words(language))),
        stemmer_for(language, stop_words IS NOT NULL), stemmer_edition(language), lexicon,
        choice('tf', tf, enum_range(NULL::tf)::text[])::tf,
        choice('idf', idf, enum_range(NULL::idf)::text[])::idf
    )
    ON CONFLICT (name) DO NOTHING
    RETURNING * INTO index;
    PERFORM require(index.id IS NOT NULL, format('index "%s" already exists', index_name),
                    'Change it with rebuild, or choose another name.', 'SS002');
    PERFORM store_lemmas(index.id, lemmas);

    IF populate IS FALSE THEN
        RETURN ROW(index.id, trigger_statements(index, numbers), NULL, NULL)::build;
    END IF;
    RETURN ROW(
        index.id,
        trigger_statements(index, numbers)
            || CASE WHEN forced THEN ARRAY[format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', source)] END,
        source_query(index),
        CASE WHEN forced THEN ARRAY[format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', source)] END
    )::build;
END
$$;

-- Replaces an index by one with the given settings. The others stay, unless they are named in reset.
CREATE OR REPLACE FUNCTION redefine_index(
    builder name, index_name text, columns text[], weights int[], language text,
    stop_words text[], lexicon text, lemmas text[], tf text, idf text,
    reset text[], populate boolean
) RETURNS build LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    old indexes := index_named(index_name);
    names text[] := current_names(old);
    build build;
BEGIN
    PERFORM check_owner(builder, old.source);
    reset := ARRAY(
        SELECT choice('setting to reset', setting, '{weights,language,stop_words,lexicon,tf,idf}')
        FROM unnest(array_remove(reset, NULL)) AS setting
    );
    IF lexicon IS NULL AND 'lexicon' <> ALL (reset) THEN
        lexicon := old.lexicon;
        lemmas := ARRAY(SELECT unnest(ARRAY[word, lemma]) FROM lemmas WHERE index_id = old.id);
    END IF;
    -- A column that stays keeps its weight.
    IF weights IS NULL AND 'weights' <> ALL (reset) THEN
        weights := ARRAY(
            SELECT coalesce(old.weights[array_position(names[3:], name)], 1)
            FROM unnest(coalesce(columns, names[3:])) AS name
        );
    END IF;

    PERFORM delete_index(old.id);
    build := define_index(
        builder, index_name, old.source, coalesce(columns, names[3:]), names[1], weights, names[2],
        coalesce(language, CASE WHEN 'language' <> ALL (reset) THEN old.language END),
        coalesce(stop_words, CASE WHEN 'stop_words' <> ALL (reset) THEN old.stop_words END),
        lexicon, lemmas,
        coalesce(tf, CASE WHEN 'tf' <> ALL (reset) THEN old.tf::text END),
        coalesce(idf, CASE WHEN 'idf' <> ALL (reset) THEN old.idf::text END),
        populate
    );
    build.beforehand := trigger_removals(old, builder, relations_of(old.source)) || build.beforehand;
    RETURN build;
END
$$;

-- The statements that drop an index's triggers. NULL if it does not exist and need not.
CREATE OR REPLACE FUNCTION detachment(index_name text, builder name, if_exists boolean) RETURNS text[]
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    index indexes;
BEGIN
    IF NOT EXISTS (SELECT FROM live_indexes WHERE name = index_name)
        AND (if_exists OR EXISTS (SELECT FROM indexes WHERE name = index_name))
    THEN
        RETURN NULL;
    END IF;
    index := index_named(index_name);
    PERFORM check_owner(builder, index.source);
    RETURN trigger_removals(index, builder, '{}');
END
$$;

CREATE OR REPLACE FUNCTION forget(index_name text, builder name) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    PERFORM check_owner(builder, source), delete_index(id) FROM live_indexes WHERE name = index_name;
    PERFORM delete_orphans();
END
$$;
