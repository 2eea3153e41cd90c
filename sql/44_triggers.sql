-- The two triggers: one logs the host's writes, the other folds the log as the transaction commits.

-- It is in the public schema because a table's owner has to name it in CREATE TRIGGER. Whoever puts it on
-- another table gains nothing: only changes to the index's own relations count.
CREATE OR REPLACE FUNCTION simsearch.record_write() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    owner int := TG_ARGV[0];
    root regclass := coalesce(pg_partition_root(TG_RELID), TG_RELID);
    index indexes;
    numbers int[];
    expressions text;
    arrivals refcursor;
    place tid;
BEGIN
    -- A snapshot older than the index sees neither its row nor its triggers. The write is then logged as
    -- texts.
    SELECT * INTO index FROM indexes WHERE id = owner;
    IF TG_RELID <> ALL (index.relations) THEN
        RETURN NULL;
    END IF;

    IF TG_OP = 'TRUNCATE' THEN
        IF is_read_committed() THEN
            DELETE FROM truncations WHERE index_id = owner AND relation = TG_RELID;
        END IF;
        INSERT INTO truncations VALUES (owner, TG_RELID, nextval('change_sequence'));
        RETURN NULL;
    END IF;

    numbers := column_numbers(root, substring(TG_NAME FROM '^.*_'), owner);
    IF numbers IS NULL AND (index.id IS NOT NULL OR is_read_committed()) THEN
        RETURN NULL;  -- The columns trigger is gone, or not restored yet, and queries raise.
    END IF;
    IF index.id IS NOT NULL AND NOT has_sound_key(root, numbers) THEN
        INSERT INTO lapses
        SELECT owner, this_writer() WHERE NOT EXISTS (SELECT FROM lapses WHERE index_id = owner);
        RETURN NULL;
    END IF;
    expressions := row_expressions(column_names(root, coalesce(numbers, TG_ARGV[2]::int[])));

    IF TG_LEVEL = 'ROW' THEN
        IF TG_OP <> 'INSERT' THEN
            EXECUTE format('SELECT log_version($1, $2, -1, tenant, key, texts) '
                           'FROM (SELECT %s FROM (SELECT ($3).*) AS source) AS version', expressions)
            USING owner, TG_RELID, OLD;
        END IF;
        IF TG_OP <> 'DELETE' THEN
            EXECUTE format('SELECT log_version($1, $2, 1, tenant, key, texts) '
                           'FROM (SELECT %s FROM (SELECT ($3).*) AS source) AS version', expressions)
            INTO place
            USING owner, TG_RELID, NEW;
            -- No fold of ours will follow, and every reader would have to analyse the texts again.
            IF index.id IS NOT NULL AND NOT folds_at_commit() THEN
                PERFORM store_analysis(owner, ARRAY[place]);
            END IF;
        END IF;
    ELSIF TG_OP = 'INSERT' AND index.id IS NOT NULL THEN
        OPEN arrivals NO SCROLL FOR
            EXECUTE format('SELECT $1::regclass AS relation, %s FROM written AS source', expressions)
            USING TG_RELID;
        PERFORM log_arrivals(index, arrivals, false);
    ELSE
        EXECUTE format('SELECT count(log_version($1, $2, $3, tenant, key, texts)) '
                       'FROM (SELECT %s FROM written AS source) AS version', expressions)
        USING owner, TG_RELID, CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION simsearch.record_write IS
    'The trigger that keeps an index up to date. Not for direct use.';

-- Folds this transaction's own keys and a few others, unless someone else is folding the corpus.
CREATE OR REPLACE FUNCTION fold_if_free(owner int, wanted text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    index indexes;
    corpus corpora;
BEGIN
    SELECT * INTO index FROM indexes WHERE id = owner AND is_ready;
    IF FOUND THEN
        corpus := lock_corpus(owner, wanted, false);
    END IF;
    IF corpus.id IS NULL THEN
        -- Until someone folds our rows, every reader would have to analyse them.
        PERFORM store_analysis(owner, ARRAY(SELECT place FROM own_changes(owner, wanted)))
        FROM indexes
        WHERE id = owner;
        RETURN;
    END IF;

    PERFORM fold(index, corpus, ARRAY(
        SELECT place
        FROM (
            SELECT key_hash FROM own_changes(owner, wanted)
            UNION
            (SELECT key_hash FROM changes_of(owner, wanted) LIMIT 16)
        ) AS chosen (chosen_hash),
        LATERAL (SELECT place FROM changes_of(owner, wanted) WHERE key_hash = chosen_hash OFFSET 0) AS logged
    ));
END
$$;

CREATE OR REPLACE FUNCTION fold_at_commit() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    -- After SET CONSTRAINTS ALL IMMEDIATE we run inside a statement, some of whose events may be still to
    -- come.
    IF pg_trigger_depth() > 1 OR current_setting('transaction_read_only')::boolean THEN
        RETURN NULL;
    ELSIF TG_TABLE_NAME = 'truncations' THEN
        PERFORM fold_if_free(index_id, tenant)
        FROM corpora
        WHERE index_id = NEW.index_id AND NEW.sequence <> ALL (folded_truncations);
    ELSIF EXISTS (SELECT FROM changes WHERE ctid = NEW.ctid) THEN
        PERFORM fold_if_free(NEW.index_id, NEW.tenant);
    END IF;
    RETURN NULL;
END
$$;

DO $$
DECLARE
    log regclass;
BEGIN
    FOREACH log IN ARRAY '{changes,truncations}'::regclass[] LOOP
        CONTINUE WHEN EXISTS (SELECT FROM pg_trigger WHERE tgrelid = log);
        EXECUTE format(
            'CREATE CONSTRAINT TRIGGER fold_at_commit AFTER INSERT ON %s INITIALLY DEFERRED FOR EACH ROW '
            'WHEN (NEW.sequence > 0 AND folds_at_commit()) EXECUTE FUNCTION fold_at_commit()',
            log
        );
    END LOOP;
END
$$;
