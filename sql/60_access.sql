-- Who may see what. The table's own privileges decide.
--
-- No role has USAGE on this schema, so none can name a function in it. The public functions were bound to
-- these at installation (BEGIN ATOMIC), and pass the caller's name along. Row security never applies inside a
-- SECURITY DEFINER function, so the functions here that ask the source table run as the caller. They are
-- bound at installation too, and the statements that they build name everything by schema: the caller's
-- search_path, which its policies may need, can then redirect nothing.

CREATE OR REPLACE FUNCTION may_read(reader name, source regclass, numbers int[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT has_schema_privilege(reader, relnamespace, 'USAGE') AND (
            has_table_privilege(reader, oid, 'SELECT')
            OR (
                SELECT bool_and(has_column_privilege(reader, oid, number::int2, 'SELECT'))
                FROM unnest(numbers) AS number
            ) IS TRUE
        )
        FROM pg_class
        WHERE oid = source
    );
END
$$;

CREATE OR REPLACE FUNCTION target_of(index indexes, numbers int[]) RETURNS target
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT ROW(index.id, index.name, index.source, index.source::text,
                   quote_ident(key.attname), kind_of(key.atttypid),
                   quote_ident(tenant.attname), kind_of(tenant.atttypid))::target
        FROM pg_attribute AS key
        LEFT JOIN pg_attribute AS tenant ON tenant.attrelid = index.source AND tenant.attnum = numbers[2]
        WHERE key.attrelid = index.source AND key.attnum = numbers[1]
    );
END
$$;

-- The index, if the reader may query it and it can be trusted. verify takes a stale one too.
CREATE OR REPLACE FUNCTION open_index(name text, reader name, is_for_verify boolean DEFAULT false)
RETURNS target
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    index indexes := index_named(name);
    numbers int[] := column_numbers(index.source, trigger_prefix(name), index.id);
    problem text := problem_with(index, numbers);
BEGIN
    IF NOT may_read(reader, index.source, numbers) THEN
        RAISE EXCEPTION 'permission denied for index "%"', name
            USING ERRCODE = 'insufficient_privilege',
                  HINT = format('It takes SELECT on the indexed columns, and the key, of %s.', index.source);
    ELSIF problem IS NOT NULL AND NOT (is_for_verify AND has_sound_key(index.source, numbers)) THEN
        PERFORM check_not_stale(name, problem);
    ELSIF NOT index.is_ready THEN
        RAISE EXCEPTION 'index "%" is not populated yet', name
            USING ERRCODE = 'SS006', HINT = format('CALL simsearch.populate(%L)', name);
    ELSIF NOT is_read_committed() AND was_replaced_unseen(index) THEN
        RAISE EXCEPTION 'index "%" was rebuilt or dropped after this transaction began', name
            USING ERRCODE = 'serialization_failure', HINT = 'Try again in a new transaction.';
    END IF;
    RETURN target_of(index, numbers);
END
$$;

-- Runs as the caller, and names nothing.
CREATE OR REPLACE FUNCTION ask_source(statement text, keys text[], tenant text, OUT answer text[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    EXECUTE statement INTO answer USING keys, tenant;
END
$$;

-- A uuid may be written in capitals. Keys and tenants are otherwise taken as their columns print them.
CREATE OR REPLACE FUNCTION as_stored(kind text, value text) RETURNS text IMMUTABLE
RETURN CASE kind WHEN 'uuid' THEN lower(value COLLATE "C") COLLATE "default" ELSE value END;

-- The SET clause prevents inlining, where the planner would print the whole list while it estimates.
CREATE OR REPLACE FUNCTION as_stored(kind text, keys text[]) RETURNS text[] STABLE STRICT SET jit = off
RETURN CASE kind WHEN 'uuid' THEN as_stored(kind, keys::text)::text[] ELSE keys END;

CREATE OR REPLACE FUNCTION is_valid(kind text, value text) RETURNS boolean IMMUTABLE
RETURN CASE kind
    WHEN 'uuid' THEN value COLLATE "C" ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'
    WHEN 'int8' THEN CASE WHEN value COLLATE "C" ~ '^(0|-?[1-9][0-9]{0,18})$'
                          THEN value::numeric BETWEEN -9223372036854775808 AND 9223372036854775807
                          ELSE false END
    ELSE true
END;

-- One column of up to this many rows that the caller sees. A NULL tenant or list of keys is no condition.
CREATE OR REPLACE FUNCTION visible_values(
    target target, wanted_column text, tenant text, keys text[], at_most int
) RETURNS text[] STABLE
RETURN CASE WHEN NOT is_valid((target).tenant_kind, tenant) AND tenant IS NOT NULL THEN '{}' ELSE ask_source(
    concat(
        format('SELECT ARRAY(SELECT source.%s::pg_catalog.text FROM %s AS source WHERE true',
               wanted_column, (target).source_name),
        CASE WHEN keys IS NOT NULL THEN format(
            ' AND source.%s OPERATOR(pg_catalog.=) ANY ($1::pg_catalog.%s[])',
            (target).key_column, (target).key_kind
        ) END,
        -- The second test is for a collation that equates different texts.
        CASE WHEN tenant IS NOT NULL AND (target).tenant_column IS NOT NULL THEN format(
            ' AND source.%1$s OPERATOR(pg_catalog.=) $2::pg_catalog.%2$s'
            ' AND source.%1$s::pg_catalog.text COLLATE pg_catalog."C" OPERATOR(pg_catalog.=) $2',
            (target).tenant_column, (target).tenant_kind
        ) END,
        ' LIMIT ' || at_most, ')'
    ),
    ARRAY(SELECT key FROM unnest(keys) AS key WHERE is_valid((target).key_kind, key)),
    tenant
) END;

-- The keys that row security lets the caller see, of these or of all. NULL if it does not apply.
CREATE OR REPLACE FUNCTION visible_keys(target target, tenant text, keys text[]) RETURNS text[] STABLE
RETURN CASE
    WHEN NOT row_security_active((target).source) THEN NULL
    WHEN tenant IS NULL THEN '{}'
    ELSE visible_values(target, (target).key_column, tenant, keys, NULL)
END;

-- A SET clause, here and below, also spares the planner an attempt to inline what few queries run.
CREATE OR REPLACE FUNCTION has_visible_row(target target, tenant text) RETURNS boolean STABLE SET jit = off
BEGIN ATOMIC
    SELECT visible_values(target, (target).key_column, tenant, NULL, 1) <> '{}';
END;

CREATE OR REPLACE FUNCTION named_tenant(target target, tenant text) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
    IF target.tenant_column IS NULL AND tenant IS NOT NULL THEN
        RAISE EXCEPTION 'index "%" has no tenants', target.name
            USING ERRCODE = 'SS003', HINT = 'Leave tenant out.';
    ELSIF target.tenant_column IS NOT NULL AND tenant IS NULL THEN
        RAISE EXCEPTION 'index "%" has a corpus per tenant, and none was named', target.name
            USING ERRCODE = 'SS003', HINT = 'Add the argument tenant.';
    END IF;
    RETURN coalesce(as_stored(target.tenant_kind, tenant), '');
END
$$;

-- The tenant that a query names, or NULL, which looks empty, if the caller sees no row of it.
CREATE OR REPLACE FUNCTION tenant_for(target target, tenant text) RETURNS text STABLE
RETURN CASE
    WHEN NOT row_security_active((target).source) THEN named_tenant(target, tenant)
    WHEN has_visible_row(target, named_tenant(target, tenant)) THEN named_tenant(target, tenant)
END;

CREATE OR REPLACE FUNCTION sole_tenant(target target, key text, tenants text[]) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
    IF key IS NULL OR tenants = '{}' THEN
        PERFORM refuse_key(target.name, key);
    ELSIF cardinality(tenants) > 1 THEN
        RAISE EXCEPTION 'more than one tenant of index "%" has the key "%"', target.name, key
            USING ERRCODE = 'SS003', HINT = 'Add the argument tenant.';
    END IF;
    RETURN tenants[1];
END
$$;

CREATE OR REPLACE FUNCTION tenants_holding(target target, tenant text, key text)
RETURNS text[] STABLE SET jit = off
BEGIN ATOMIC
    SELECT CASE
        WHEN tenant IS NULL AND (target).tenant_column IS NOT NULL THEN
            visible_values(target, (target).tenant_column, NULL, ARRAY[key], 2)
        WHEN key COLLATE "C" = ANY (visible_keys(target, named_tenant(target, tenant), ARRAY[key])) THEN
            ARRAY[named_tenant(target, tenant)]
        ELSE '{}'
    END;
END;

-- The tenant of a stored row. A hidden key is an unknown one.
CREATE OR REPLACE FUNCTION tenant_of(target target, tenant text, key text) RETURNS text STABLE
RETURN sole_tenant(target, as_stored((target).key_kind, key), CASE
    WHEN row_security_active((target).source) OR (tenant IS NULL AND (target).tenant_column IS NOT NULL)
        THEN tenants_holding(target, tenant, as_stored((target).key_kind, key))
    ELSE ARRAY[named_tenant(target, tenant)]
END);

-- The tenant of two stored rows, which is the first one's.
CREATE OR REPLACE FUNCTION tenant_of(target target, tenant text, key_a text, key_b text) RETURNS text STABLE
RETURN tenant_of(
    target, CASE WHEN (target).tenant_column IS NOT NULL THEN tenant_of(target, tenant, key_a)
                 ELSE nullif(tenant_of(target, tenant, key_a), '') END, key_b
);

-- Usually enough of the best hits are visible. If not, the search is run again among all visible rows.
CREATE OR REPLACE FUNCTION secured_hits(target target, tenant text, request request, top int, among text[])
RETURNS hit[] STABLE SET jit = off
BEGIN ATOMIC
    WITH tried AS MATERIALIZED (
        SELECT *
        FROM unnest(best_hits(
            (target).index_id, tenant, request,
            CASE WHEN top BETWEEN 1 AND 1e8 THEN top * 4 ELSE top END, among
        )) WITH ORDINALITY
    ),
    kept AS (
        SELECT ARRAY(
            SELECT ROW(key, score)::hit
            FROM tried
            WHERE key IN (
                SELECT unnest(visible_keys(target, tenant, ARRAY(SELECT key COLLATE "default" FROM tried)))
            )
            ORDER BY ordinality
            LIMIT top
        ) AS hits
        OFFSET 0
    )
    SELECT CASE
        WHEN cardinality(hits) < top AND (SELECT count(*) FROM tried) >= top::bigint * 4
            THEN best_hits((target).index_id, tenant, request, top, visible_keys(target, tenant, among))
        ELSE hits
    END
    FROM kept;
END;

CREATE OR REPLACE FUNCTION visible_hits(target target, tenant text, request request, top int, among text[])
RETURNS TABLE (key text, score float8, rank int) STABLE
BEGIN ATOMIC
    SELECT key COLLATE "default", score, ordinality::int
    FROM unnest(CASE
        WHEN row_security_active((target).source)
            THEN secured_hits(target, tenant, request, top, as_stored((target).key_kind, among))
        ELSE best_hits((target).index_id, tenant, request, top, as_stored((target).key_kind, among))
    END) WITH ORDINALITY;
END;

CREATE OR REPLACE FUNCTION visible_tenants(target target) RETURNS text[] STABLE
BEGIN ATOMIC
    SELECT ARRAY(
        SELECT tenant
        FROM unnest(list_tenants((target).index_id)) AS tenant
        WHERE CASE
            WHEN row_security_active((target).source) THEN has_visible_row(target, tenant)
            ELSE true
        END
    );
END;

CREATE OR REPLACE FUNCTION text_side(
    texts text[], is_per_column boolean, measure text DEFAULT NULL, alpha float8 DEFAULT NULL
) RETURNS request IMMUTABLE
RETURN ROW(texts, is_per_column, NULL, measure, alpha, NULL, NULL)::request;

CREATE OR REPLACE FUNCTION row_side(
    target target, key text, measure text DEFAULT NULL, alpha float8 DEFAULT NULL
) RETURNS request IMMUTABLE
RETURN ROW(NULL, NULL, as_stored((target).key_kind, key), measure, alpha, NULL, NULL)::request;
