-- Checking what an index is to be made from, and the statements that attach it to its table.

-- Two predefined roles have USAGE on every schema. Their members could call our functions directly, under
-- another's name or with a cursor of their own making, so they are let in only if they could become our owner
-- in any case.
CREATE OR REPLACE FUNCTION check_session() RETURNS void STABLE
RETURN require(
    pg_has_role(session_user, current_user, 'MEMBER') OR NOT (
        pg_has_role(session_user, 'pg_read_all_data', 'MEMBER')
        OR pg_has_role(session_user, 'pg_write_all_data', 'MEMBER')
    ),
    'permission denied: a member of pg_read_all_data or pg_write_all_data '
    'must also be one of simsearch''s owner to do this',
    format('Log in as another role, or: GRANT %I TO %I', current_user, session_user), '42501'
);

CREATE OR REPLACE FUNCTION check_owner(builder name, source regclass) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM check_session();
    PERFORM require(pg_has_role(builder, relowner, 'USAGE'), format('must be owner of table %s', source),
                    'Like CREATE INDEX, this is for the table''s owner.', '42501')
    FROM pg_class
    WHERE oid = source;
END
$$;

CREATE OR REPLACE FUNCTION relations_of(source regclass) RETURNS regclass[] STABLE
RETURN ARRAY(SELECT source UNION SELECT relid FROM pg_partition_tree(source));

-- Refuses a table some of whose writes no trigger could follow.
CREATE OR REPLACE FUNCTION check_source(source regclass) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    refusal text;
BEGIN
    SELECT format('%s cannot be indexed: %s %s',
                  source, CASE oid WHEN source THEN 'it' ELSE oid::regclass::text END, reason)
    INTO refusal
    FROM pg_class, LATERAL (SELECT CASE
        WHEN relkind NOT IN ('r', 'p') THEN 'is not an ordinary or partitioned table'
        WHEN relpersistence <> 'p' THEN 'is temporary or unlogged, and could lose its rows unseen'
        WHEN relispartition AND oid = source
            THEN format('is a partition of %s; index that', pg_partition_root(oid))
        WHEN relkind = 'r' AND NOT relispartition
            AND EXISTS (SELECT FROM pg_inherits WHERE oid IN (inhrelid, inhparent))
            THEN 'takes part in table inheritance'
        WHEN relnamespace = 'simsearch_private'::regnamespace THEN 'belongs to simsearch'
    END) AS judged (reason)
    WHERE oid = ANY (relations_of(source)::oid[]) AND reason IS NOT NULL;
    PERFORM require(
        refusal IS NULL, refusal,
        'The source must be a permanent table, plain or partitioned, outside any inheritance.', 'SS007'
    );
END
$$;

CREATE OR REPLACE FUNCTION primary_key_of(source regclass, tenant text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    names text[] := ARRAY(
        SELECT attname::text
        FROM pg_constraint
        JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
        WHERE conrelid = source AND contype = 'p'
          AND (attname IS DISTINCT FROM tenant OR cardinality(conkey) = 1)
    );
BEGIN
    PERFORM require(cardinality(names) = 1, format('%s has no primary key of one column', source),
                    'Give key: a NOT NULL column that is unique, or unique within the tenant.');
    RETURN names[1];
END
$$;

-- The numbers of the key, tenant and text columns, once each is found fit for its part.
CREATE OR REPLACE FUNCTION checked_columns(source regclass, names text[]) RETURNS int[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    given record;
    numbers int[];
BEGIN
    PERFORM require(cardinality(names) > 2 AND array_position(names[3:], NULL) IS NULL,
                    'columns must name at least one column, and no NULL');
    PERFORM require(count(DISTINCT name) = count(*), 'columns names a column twice',
                    'Give it a weight instead.')
    FROM unnest(names[3:]) AS name;

    FOR given IN
        SELECT name, position, attnum, attnotnull, attgenerated, kind_of(atttypid) AS kind,
               atttypid::regtype AS type,
               CASE position WHEN 1 THEN 'key' ELSE 'tenant' END AS part
        FROM unnest(names) WITH ORDINALITY AS listed (name, position)
        LEFT JOIN pg_attribute
            ON attrelid = source AND attname::text = name AND attnum > 0 AND NOT attisdropped
        ORDER BY position
    LOOP
        numbers := array_append(numbers, given.attnum::int);
        CONTINUE WHEN given.name IS NULL;
        PERFORM require(given.attnum IS NOT NULL, format('%s has no column "%s"', source, given.name), (
            SELECT 'Its columns: ' || string_agg(attname, ', ' ORDER BY attnum) || '.'
            FROM pg_attribute
            WHERE attrelid = source AND attnum > 0 AND NOT attisdropped
        ));
        PERFORM require(given.attgenerated <> 'v',
                        format('column "%s" is virtual, so no trigger sees it', given.name),
                        'Make it STORED.', 'SS007');
        IF given.position > 2 THEN
            PERFORM require(given.kind = 'text',
                            format('column "%s" is of type %s, not text', given.name, given.type),
                            'Index a stored generated column that holds its text.');
        ELSE
            PERFORM require(given.kind IS NOT NULL AND given.attnotnull,
                            format('the %s "%s" must be NOT NULL, and of an integer, text or uuid type',
                                   given.part, given.name));
        END IF;
    END LOOP;

    IF NOT EXISTS (SELECT FROM unique_orders(source, numbers[1], numbers[2])) THEN
        PERFORM require(
            NOT EXISTS (
                SELECT
                FROM pg_index
                WHERE indrelid = source AND NOT indimmediate AND numbers[1] = ANY (indkey)
            ),
            format('the key "%s" is deferrable, so two rows can hold it at once', names[1]),
            'Give it a unique constraint that is NOT DEFERRABLE.', 'SS007'
        );
        PERFORM require(false, format('the key "%s" is not unique', names[1]),
                        'It needs a unique index, alone or with the tenant.');
    END IF;
    RETURN numbers;
END
$$;

-- A plain table has its inserts and deletes logged a statement at a time. Partitions and logical replication
-- fire only row triggers. Updates always go by row, so that WHEN can pass over those that change nothing
-- indexed.
CREATE OR REPLACE FUNCTION trigger_definitions(source regclass, names text[])
RETURNS TABLE (relation regclass, suffix text, events text, details text) STABLE
BEGIN ATOMIC
    WITH listed AS (SELECT quote_ident(name) AS name, min(position) AS position
                    FROM unnest(names) WITH ORDINALITY AS given (name, position)
                    WHERE name IS NOT NULL
                    GROUP BY 1)
    SELECT source, suffix, events, details
    FROM pg_class, (VALUES
        ('r', 'insert', 'AFTER INSERT', 'REFERENCING NEW TABLE AS written FOR EACH STATEMENT '
                                  'WHEN (current_setting(''session_replication_role'') <> ''replica'')'),
        ('r', 'delete', 'AFTER DELETE', 'REFERENCING OLD TABLE AS written FOR EACH STATEMENT '
                                  'WHEN (current_setting(''session_replication_role'') <> ''replica'')'),
        ('r', 'replica', 'AFTER INSERT OR DELETE', 'FOR EACH ROW'),
        -- It never fires, but makes PostgreSQL refuse the table as a partition, whose statement triggers
        -- would not fire.
        ('r', 'guard', 'AFTER DELETE', 'REFERENCING OLD TABLE AS written FOR EACH ROW WHEN (false)'),
        ('p', 'rows', 'AFTER INSERT OR DELETE', 'FOR EACH ROW'),
        (NULL, 'update', 'AFTER UPDATE', (
            SELECT format('FOR EACH ROW WHEN (%s)', string_agg(
                format('OLD.%1$s::text COLLATE "C" IS DISTINCT FROM NEW.%1$s::text', name),
                ' OR ' ORDER BY position
            )) FROM listed
        )),
        (NULL, 'columns', (SELECT 'AFTER UPDATE OF ' || string_agg(name, ', ' ORDER BY position) FROM listed),
         'FOR EACH ROW WHEN (false)')
    ) AS wanted (kind, suffix, events, details)
    WHERE oid = source AND coalesce(kind, relkind::text) = relkind::text
    UNION ALL
    -- BEFORE, because a trigger of the host's may fill the table again.
    SELECT oid, 'truncate', 'BEFORE TRUNCATE', 'FOR EACH STATEMENT'
    FROM pg_class
    WHERE oid = ANY (relations_of(source)::oid[]) AND relkind = 'r';
END;

-- Each trigger that an index is to have, with the copies that PostgreSQL puts on partitions.
CREATE OR REPLACE FUNCTION expected_triggers(source regclass, names text[])
RETURNS TABLE (relation regclass, suffix text) STABLE
BEGIN ATOMIC
    SELECT holder, suffix
    FROM trigger_definitions(source, names),
         unnest(CASE suffix WHEN 'truncate' THEN ARRAY[relation] ELSE relations_of(source) END) AS holder;
END;

CREATE OR REPLACE FUNCTION trigger_statements(index indexes, numbers int[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    prefix text := trigger_prefix(index.name);
    distinct_numbers int[] := ARRAY(
        SELECT number FROM unnest(numbers) WITH ORDINALITY AS given (number, position)
        WHERE number IS NOT NULL GROUP BY number ORDER BY min(position)
    );
    places int[] := ARRAY(SELECT array_position(distinct_numbers, number) FROM unnest(numbers) AS number);
BEGIN
    -- OR REPLACE, because DROP TRIGGER would lock out the table's readers for the whole of a rebuild.
    RETURN ARRAY(
        SELECT format(
            'CREATE OR REPLACE TRIGGER %I %s ON %s %s EXECUTE FUNCTION simsearch.record_write(%L, %L, %L)',
            prefix || suffix, events, relation, details, index.id, places, numbers
        )
        FROM trigger_definitions(index.source, index.original_names)
    ) || ARRAY(
        SELECT format('ALTER TABLE ONLY %s %s TRIGGER %I', relation,
                      CASE proper_state(suffix, relation <> index.source)
                          WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'DISABLE'
                      END,
                      prefix || suffix)
        FROM expected_triggers(index.source, index.original_names)
        ORDER BY relation <> index.source
    );
END
$$;

-- Drops an index's triggers, other than on these relations, wherever the builder may: a former partition has
-- one.
CREATE OR REPLACE FUNCTION trigger_removals(index indexes, builder name, kept regclass[])
RETURNS text[] STABLE
RETURN ARRAY(
    SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass)
    FROM pg_trigger
    JOIN pg_class ON pg_class.oid = tgrelid
    WHERE tgrelid = ANY ((index).relations::oid[]) AND tgrelid <> ALL (kept::oid[])
      AND starts_with(tgname, trigger_prefix((index).name)) AND tgparentid = 0
      AND pg_has_role(builder, relowner, 'USAGE')
);
