-- What the system catalog says of a source table, and whether its index can still be trusted.
--
-- Columns are listed as key, tenant (NULL if none), then the texts. Their names may change, and a dump does
-- not keep their numbers, so they are read from a trigger that never fires: UPDATE OF follows both.

CREATE OR REPLACE FUNCTION trigger_prefix(index_name text) RETURNS text STABLE
RETURN 'simsearch_' || left(encode(sha256(convert_to(index_name, 'UTF8')), 'hex'), 16) || '_';

-- Every trigger has three arguments: the index's id, each column's place in UPDATE OF, and its first number.
CREATE OR REPLACE FUNCTION column_numbers(source regclass, prefix text, index_id int) RETURNS int[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT ARRAY(SELECT tgattr[place - 1] FROM unnest(arguments[2]::int[]) AS place)
        FROM pg_trigger, string_to_array(encode(tgargs, 'escape'), E'\\000') AS arguments
        WHERE tgrelid = source AND tgname = (prefix || 'columns')::name AND arguments[1] = index_id::text
    );
END
$$;

-- Reads the catalog as it is now, not as the transaction's snapshot has it.
CREATE OR REPLACE FUNCTION column_names(source regclass, numbers int[]) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN ARRAY(
        SELECT (pg_identify_object_as_address('pg_class'::regclass, source, number)).object_names[3]
        FROM unnest(numbers) AS number
    );
END
$$;

CREATE OR REPLACE FUNCTION current_names(index indexes) RETURNS text[] STABLE
RETURN coalesce(
    column_names(index.source, column_numbers(index.source, trigger_prefix(index.name), index.id)),
    index.original_names
);

-- int8, uuid or text: the type to compare a column with. NULL for one whose text form could vary.
CREATE OR REPLACE FUNCTION kind_of(type oid) RETURNS text
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    IF type IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) THEN
        RETURN 'int8';
    ELSIF type = 'uuid'::regtype THEN
        RETURN 'uuid';
    ELSIF type IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype) THEN
        RETURN 'text';
    END IF;
    -- A domain, or a type such as citext that is stored as text.
    RETURN kind_of(coalesce(
        (SELECT nullif(typbasetype, 0) FROM pg_type WHERE oid = type),
        (SELECT casttarget
         FROM pg_cast
         WHERE castsource = type AND casttarget = 'text'::regtype AND castmethod = 'b'
           AND type <> 'xml'::regtype)
    ));
END
$$;

-- The columns of each unique index that makes the key unique within its tenant, at every moment.
CREATE OR REPLACE FUNCTION unique_orders(source regclass, key int, tenant int) RETURNS SETOF int2[] STABLE
BEGIN ATOMIC
    SELECT (indkey::int2[])[:indnkeyatts - 1]
    FROM pg_index
    WHERE indrelid = source AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL
      AND (indkey::int2[])[:indnkeyatts - 1] <@ ARRAY[key, tenant]::int2[];
END;

CREATE OR REPLACE FUNCTION has_sound_key(source regclass, numbers int[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN numbers IS NOT NULL AND EXISTS (SELECT FROM unique_orders(source, numbers[1], numbers[2])) AND (
        SELECT bool_and(attnotnull)
        FROM pg_attribute
        WHERE attrelid = source AND attnum IN (numbers[1], numbers[2])
    );
END
$$;

-- Our triggers are never left in the state that ENABLE TRIGGER gives, so one that was off for a while shows.
-- A partition's copy of the columns trigger is disabled, so a partition that left and came back shows too.
CREATE OR REPLACE FUNCTION proper_state(trigger_name text, is_partition boolean) RETURNS "char" IMMUTABLE
RETURN CASE
    WHEN right(trigger_name, 7) = 'replica' THEN 'R'::"char"
    WHEN right(trigger_name, 7) = 'columns' AND is_partition THEN 'D'::"char"
    ELSE 'A'::"char"
END;

CREATE OR REPLACE FUNCTION triggers_of(relations regclass[], prefix text)
RETURNS TABLE (id oid, relation regclass, name text, state "char") STABLE
BEGIN ATOMIC
    SELECT oid, tgrelid, tgname::text, tgenabled
    FROM pg_trigger
    WHERE tgrelid = ANY (relations::oid[]) AND starts_with(tgname, prefix);
END;

-- SET EXPRESSION rewrites a generated column and fires no trigger. It changes both the expression and its id,
-- where a rename changes only the one and a restore only the other.
CREATE OR REPLACE FUNCTION generation_of(source regclass, numbers int[])
RETURNS TABLE (expressions text, ids oid[]) STABLE
BEGIN ATOMIC
    SELECT string_agg(pg_get_expr(adbin, adrelid), ', ' ORDER BY adnum), array_agg(oid ORDER BY adnum)
    FROM pg_attrdef
    WHERE adrelid = source AND array_position(numbers, adnum::int) > 0
      AND (SELECT attgenerated FROM pg_attribute WHERE attrelid = source AND attnum = adnum) <> '';
END;

-- What has changed that no trigger could see, if anything.
CREATE OR REPLACE FUNCTION problem_with(index indexes, numbers int[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    relations oid[] := index.relations;
    prefix text := trigger_prefix(index.name);
BEGIN
    RETURN (SELECT CASE
        WHEN EXISTS (SELECT FROM pg_inherits WHERE inhrelid = index.source)
            OR cardinality(relations) - 1
               <> (
                   SELECT count(*) FROM pg_inherits WHERE inhparent = ANY (relations) AND NOT inhdetachpending
               ) THEN
            'a partition or child table was attached, detached or dropped'
        WHEN numbers IS NULL OR index.trigger_count <> (
            SELECT count(*)
            FROM triggers_of(index.relations, prefix)
            WHERE state = proper_state(name, relation <> index.source)
        ) THEN
            'one of its triggers was disabled or dropped, or a partition was replaced'
        WHEN EXISTS (SELECT FROM pg_class WHERE oid = ANY (relations) AND relpersistence <> 'p') THEN
            'its table was made unlogged'
        WHEN NOT has_sound_key(index.source, numbers) THEN
            'its key is no longer unique and NOT NULL'
        WHEN EXISTS (SELECT FROM lapses WHERE index_id = index.id) THEN
            'its table was written while the key was not unique and NOT NULL'
        WHEN index.generation IS NOT NULL AND (
            SELECT expressions <> index.generation AND ids <> index.generation_ids
            FROM generation_of(index.source, numbers)
        ) THEN
            'the expression of a generated column changed'
        WHEN index.stemmer_edition <> stemmer_edition(index.language) THEN
            'this version of PostgreSQL may stem words differently from the one that built it'
    END);
END
$$;

CREATE OR REPLACE FUNCTION check_not_stale(index_name text, problem text) RETURNS void STABLE
RETURN require(problem IS NULL, format('index "%s" is stale: %s', index_name, problem),
               format('SELECT simsearch.rebuild(%L)', index_name), 'SS005');

-- A snapshot from before a rebuild sees the old index, which this transaction's own writes no longer reach.
CREATE OR REPLACE FUNCTION was_replaced_unseen(index indexes) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT EXISTS (
        SELECT
        FROM triggers_of(ARRAY[index.source], trigger_prefix(index.name) || 'columns')
        WHERE strpos(pg_get_triggerdef(id), format('record_write(%L,', index.id)) > 0
    );
END
$$;

-- PostgreSQL runs READ UNCOMMITTED as READ COMMITTED.
CREATE OR REPLACE FUNCTION is_read_committed() RETURNS boolean STABLE
RETURN current_setting('transaction_isolation') IN ('read committed', 'read uncommitted');

-- At a higher isolation level, a fold would fail on rows that other folds had changed since its snapshot. And
-- logical replication may not defer a trigger.
CREATE OR REPLACE FUNCTION folds_at_commit() RETURNS boolean STABLE
RETURN is_read_committed() AND current_setting('session_replication_role') <> 'replica';

-- An index goes with its table. No trigger sees DROP TABLE, so its rows stay until the next administrative
-- call.
CREATE OR REPLACE VIEW live_indexes AS
SELECT * FROM indexes WHERE EXISTS (SELECT FROM pg_class WHERE oid = source OFFSET 0);

CREATE OR REPLACE FUNCTION index_named(wanted text) RETURNS indexes
LANGUAGE plpgsql STABLE AS $$
DECLARE
    index indexes;
BEGIN
    SELECT * INTO index FROM live_indexes WHERE name = wanted;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'there is no index named "%"', wanted
            USING ERRCODE = 'SS001', HINT = 'The view simsearch.indexes, and the command status, list them.';
    END IF;
    RETURN index;
END
$$;

-- A column as text. Not by a cast: this runs as simsearch's owner, and a table's owner can define casts.
CREATE OR REPLACE FUNCTION text_expression(name text) RETURNS text STABLE
RETURN CASE WHEN name IS NULL THEN $$''$$ ELSE format(
    $$CASE WHEN pg_typeof(coalesce(%1$s, NULL)) = 'bpchar'::regtype THEN rtrim(concat(%1$s) COLLATE "C") $$
        || 'ELSE concat(%1$s) COLLATE "C" END',
    'source.' || quote_ident(name)
) END;

-- The select list that gives a row as the log takes it: tenant, key and texts. NULL reads as empty.
CREATE OR REPLACE FUNCTION row_expressions(names text[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format(
        '%s COLLATE "C" AS tenant, %s AS key, ARRAY[%s] AS texts',
        text_expression(names[2]), text_expression(names[1]),
        (SELECT string_agg(format('concat(source.%I) COLLATE "C"', name), ', ')
         FROM unnest(names[3:]) AS name)
    );
END
$$;
