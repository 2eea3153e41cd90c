-- Installs or upgrades simsearch. One statement: it takes effect whole or not at all, and is safe to repeat.
DO $simsearch_install$
DECLARE
    callers_search_path text := pg_catalog.current_setting('search_path');
    this_revision text := {revision};
    this_release int[] := {release};
    this_digest text := {code_digest};
    installed_revision text := '';
    installed_release int[];
    installed_digest text;
    others_objects text[];
    statement text;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);

    IF current_setting('server_version_num')::int < 150000 THEN
        RAISE EXCEPTION 'simsearch needs PostgreSQL 15 or later, and this is %', current_setting('server_version')
            USING ERRCODE = 'SS007', HINT = 'Upgrade the server.';
    END IF;
    IF getdatabaseencoding() <> 'UTF8' THEN
        RAISE EXCEPTION 'simsearch needs a UTF-8 database, and this one is %', getdatabaseencoding()
            USING ERRCODE = 'SS007', HINT = 'CREATE DATABASE name ENCODING ''UTF8'' TEMPLATE template0';
    END IF;

    PERFORM pg_advisory_xact_lock({lock});

    -- A query, because to_regclass may answer from a cache that was filled before we got the lock.
    IF EXISTS (SELECT FROM pg_tables WHERE schemaname = 'simsearch' AND tablename = 'alembic_version')
        OR to_regclass('simsearch.alembic_version') IS NOT NULL
    THEN
        SELECT version_num, release, code_digest
        INTO installed_revision, installed_release, installed_digest
        FROM simsearch.alembic_version;
        IF NOT FOUND THEN
            RAISE EXCEPTION 'simsearch is installed, but this transaction sees no record of its version'
                USING ERRCODE = 'SS008',
                      HINT = 'Try again in a new transaction. If the schema was restored without its data, '
                             'uninstall and install it.';
        END IF;
    END IF;

    IF installed_revision > this_revision OR installed_release > this_release THEN
        RAISE EXCEPTION 'the database holds a newer simsearch (%, revision %) than this one (%, revision %)',
            array_to_string(installed_release, '.'), installed_revision,
            array_to_string(this_release, '.'), this_revision
            USING ERRCODE = 'SS008', HINT = 'Upgrade the simsearch package.';
    END IF;

    IF installed_revision = this_revision AND installed_digest = this_digest THEN
        PERFORM set_config('search_path', callers_search_path, true);
        RETURN;
    END IF;

    IF installed_revision = '' THEN
        -- An administrator may have made the schemas for a role that cannot make its own.
        IF to_regnamespace('simsearch') IS NULL THEN
            CREATE SCHEMA simsearch;
        END IF;
        IF to_regnamespace('simsearch_private') IS NULL THEN
            CREATE SCHEMA simsearch_private;
        END IF;

        CREATE TABLE simsearch.alembic_version (
            version_num varchar(32) PRIMARY KEY,
            release int[],
            code_digest text,
            own_objects text[] NOT NULL DEFAULT ARRAY[]::text[]
        );
        COMMENT ON TABLE simsearch.alembic_version IS 'Which version of simsearch is installed.';
        INSERT INTO simsearch.alembic_version (version_num) VALUES ('');

        -- ALTER DEFAULT PRIVILEGES may have opened these to the application's roles.
        FOR statement IN
            SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', target,
                                   CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
            FROM (
                SELECT 'SCHEMA simsearch_private', nspacl, nspowner
                FROM pg_namespace
                WHERE nspname = 'simsearch_private'
                UNION ALL
                SELECT 'TABLE simsearch.alembic_version', relacl, relowner
                FROM pg_class
                WHERE oid = 'simsearch.alembic_version'::regclass
            ) AS guarded (target, privileges, owner), aclexplode(privileges)
            WHERE grantee <> owner
        LOOP
            EXECUTE statement;
        END LOOP;
        GRANT USAGE ON SCHEMA simsearch TO PUBLIC;
        GRANT SELECT ON simsearch.alembic_version TO PUBLIC;
    END IF;

    -- A role named simsearch creates its own objects in our schema. Uninstalling must tell them from ours.
    others_objects := ARRAY(
        SELECT pg_describe_object(classid, objid, 0)
        FROM pg_depend
        WHERE refclassid = 'pg_namespace'::regclass AND refobjid = 'simsearch'::regnamespace
        EXCEPT
        SELECT unnest(own_objects || 'table simsearch.alembic_version'::text)
        FROM simsearch.alembic_version
    );

    PERFORM set_config('search_path', 'simsearch_private, pg_temp', true);

{steps}

    PERFORM set_config('search_path', 'pg_catalog, pg_temp', true);

    UPDATE simsearch.alembic_version
    SET version_num = this_revision,
        release = this_release,
        code_digest = this_digest,
        own_objects = ARRAY(
            SELECT pg_describe_object(classid, objid, 0)
            FROM pg_depend
            WHERE refclassid = 'pg_namespace'::regclass AND refobjid = 'simsearch'::regnamespace
            EXCEPT
            SELECT unnest(others_objects)
        );

    PERFORM set_config('search_path', callers_search_path, true);
END
$simsearch_install$;
