-- Filling an index from its table, at once or in batches, and tending it afterwards.

-- Folds all that is logged for each tenant. With is_thorough, also renews the floors where that would pay.
CREATE OR REPLACE FUNCTION fold_everything(index indexes, is_thorough boolean, may_wait boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    logged record;
    corpus corpora;
BEGIN
    FOR logged IN
        SELECT tenant, coalesce(seeds, '{}') AS seeds
        FROM unnest(list_tenants(index.id)) AS tenant
        FULL JOIN (
            SELECT tenant, array_agg(ctid) AS seeds
            FROM changes
            WHERE index_id = index.id AND sequence = 0
            GROUP BY tenant
        ) AS built USING (tenant)
        ORDER BY tenant
    LOOP
        corpus := lock_corpus(index.id, logged.tenant, may_wait);
        CONTINUE WHEN corpus.id IS NULL;
        PERFORM fold(index, corpus,
                     logged.seeds || ARRAY(SELECT place FROM changes_of(index.id, logged.tenant)),
                     is_thorough AND is_worn(corpus));
    END LOOP;
END
$$;

-- Whether a corpus's bounds have fallen so far behind that posting it afresh would pay.
CREATE OR REPLACE FUNCTION is_worn(corpus corpora) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    corpus_id int := is_worn.corpus.id;
BEGIN
    RETURN corpus.size > 2 * corpus.size_when_posted + 1000
        OR (SELECT count(*) FROM doubts WHERE doubts.corpus = corpus_id) > 500
        OR (SELECT count(*) FROM terms_needing_more_than(corpus_id, corpus.size)) > 100;
END
$$;

-- Logs a cursor's rows as a build's. After the last of them the index is folded, and ready.
CREATE OR REPLACE FUNCTION fill(owner int, source refcursor, is_whole boolean) RETURNS bigint
LANGUAGE plpgsql STRICT SECURITY DEFINER AS $$
DECLARE
    index indexes := index_by_id(owner);
    outcome record;
BEGIN
    PERFORM check_session();
    outcome := log_arrivals(index, source, true);
    IF is_whole OR outcome.logged = 0 THEN
        PERFORM fold_everything(index, false, true);
        UPDATE indexes SET is_ready = true, populated_to = NULL WHERE id = owner;
    ELSE
        UPDATE indexes SET populated_to = outcome.last_row WHERE id = owner;
    END IF;
    RETURN outcome.logged;
END
$$;

CREATE OR REPLACE FUNCTION carry_out(build build, is_whole boolean) RETURNS bigint
BEGIN ATOMIC
    SELECT run((build).beforehand);
    SELECT filled FROM fill((build).index_id, open_source((build).query), is_whole) AS filled,
         run(CASE WHEN filled >= 0 THEN (build).afterwards END);
END;

-- Plans populate's next batch, in the order of the key's unique index. Its query is NULL if the index is
-- ready.
CREATE OR REPLACE FUNCTION next_batch(index_name text, builder name, batch_size int) RETURNS build
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    index indexes := index_named(index_name);
    numbers int[];
    columns text;
    last_values text;
BEGIN
    PERFORM check_owner(builder, index.source), check_count('batch_size', coalesce(batch_size, 0), 1);
    PERFORM FROM indexes WHERE id = index.id FOR NO KEY UPDATE;
    index := index_named(index_name);
    IF index.is_ready THEN
        RETURN NULL;
    END IF;

    numbers := column_numbers(index.source, trigger_prefix(index_name), index.id);
    PERFORM check_not_stale(index_name, problem_with(index, numbers));
    PERFORM check_read_committed('populate'), check_sees_all_rows(builder, index.source, 'populate');

    SELECT string_agg(format('source.%I', (current_names(index))[place]), ', '),
           string_agg(quote_literal(index.populated_to[place]), ', ')
    INTO columns, last_values
    FROM (
        SELECT * FROM unique_orders(index.source, numbers[1], numbers[2]) ORDER BY 1 LIMIT 1
    ) AS chosen (ordering),
         unnest(ordering) AS number, array_position(numbers, number::int) AS place;

    RETURN ROW(index.id, NULL, concat(
        source_query(index), ' WHERE (' || columns || ') > (' || last_values || ')',
        ' ORDER BY ', columns, ' LIMIT ', batch_size
    ), NULL)::build;
END
$$;

CREATE OR REPLACE FUNCTION tend(index_name text, caller name) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    index indexes := index_named(index_name);
    -- A transaction that has written holds row locks, and could deadlock with the writer it waited for.
    may_wait boolean := pg_current_xact_id_if_assigned() IS NULL;
BEGIN
    IF NOT has_table_privilege(caller, index.source, 'INSERT, UPDATE, DELETE') THEN
        PERFORM check_owner(caller, index.source);
    END IF;
    PERFORM check_read_committed('maintain');
    PERFORM delete_orphans();
    IF may_wait THEN
        PERFORM FROM indexes WHERE id = index.id AND is_ready FOR NO KEY UPDATE;
    ELSE
        PERFORM FROM indexes WHERE id = index.id AND is_ready FOR NO KEY UPDATE SKIP LOCKED;
    END IF;
    IF FOUND THEN
        PERFORM fold_everything(index, true, may_wait);
    END IF;
END
$$;
