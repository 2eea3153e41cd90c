-- Removes simsearch and its indexes. Refuses if that would take anything of the user's with it.
DO $simsearch_uninstall$
DECLARE
    callers_search_path text := pg_catalog.current_setting('search_path');
    delete_texts boolean := {delete_texts};
    dependents text;
    text_table regclass;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    PERFORM pg_advisory_xact_lock({lock});

    IF EXISTS (SELECT FROM pg_tables WHERE schemaname = 'simsearch' AND tablename = 'alembic_version') THEN
        WITH objects AS (
            -- A trigger, rule, policy or default has no schema, but its address begins with its table's.
            SELECT classid, objid, deptype, refclassid, refobjid,
                   pg_describe_object(classid, objid, objsubid) AS description,
                   coalesce((pg_identify_object(classid, objid, 0)).schema,
                            (pg_identify_object_as_address(classid, objid, 0)).object_names[1]) AS schema,
                   coalesce((pg_identify_object(refclassid, refobjid, 0)).schema,
                            (pg_identify_object_as_address(refclassid, refobjid, 0)).object_names[1]) AS needs
            FROM pg_depend
            -- Lower oids belong to the system.
            WHERE refobjid >= 16384 AND classid <> 'pg_default_acl'::regclass
        )
        SELECT string_agg(DISTINCT description, ', ')
        INTO dependents
        FROM objects
        WHERE needs IN ('simsearch', 'simsearch_private')
          AND deptype = 'n'
          AND CASE
              WHEN refclassid = 'pg_namespace'::regclass AND needs = 'simsearch' THEN
                  description NOT IN (SELECT unnest(own_objects) FROM simsearch.alembic_version)
              -- These are the triggers that keep the indexes.
              WHEN classid = 'pg_trigger'::regclass AND refobjid = to_regproc('simsearch.record_write')::oid THEN false
              ELSE schema NOT IN ('simsearch', 'simsearch_private')
          END
          -- With no record, as after a restore of the schema alone, only tables can be told from our own.
          AND (schema <> 'simsearch'
               OR EXISTS (SELECT FROM simsearch.alembic_version)
               OR description LIKE 'table %' AND description <> 'table simsearch.alembic_version');
        IF dependents IS NOT NULL THEN
            RAISE EXCEPTION 'uninstalling simsearch would also drop: %', dependents
                USING ERRCODE = 'dependent_objects_still_exist', HINT = 'Drop, move or change those first.';
        END IF;
        -- A write earlier in this transaction has left a trigger waiting, which would forbid the drop.
        IF EXISTS (SELECT FROM pg_constraint WHERE connamespace = 'simsearch_private'::regnamespace AND contype = 't') THEN
            SET CONSTRAINTS simsearch_private.fold_at_commit IMMEDIATE;
        END IF;
        DROP SCHEMA simsearch, simsearch_private CASCADE;
    END IF;

    IF delete_texts AND to_regnamespace('simsearch_texts') IS NOT NULL THEN
        FOR text_table IN
            SELECT oid FROM pg_class WHERE relnamespace = 'simsearch_texts'::regnamespace AND relkind = 'r'
        LOOP
            EXECUTE format('DROP TABLE %s', text_table);
        END LOOP;
        DROP SCHEMA simsearch_texts;
    END IF;

    PERFORM set_config('search_path', callers_search_path, true);
END
$simsearch_uninstall$;
