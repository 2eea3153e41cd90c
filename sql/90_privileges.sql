-- Settings and privileges, for all objects at once.

DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        -- Every way in is a SECURITY DEFINER function. Each pins the plans of all that it calls, whatever the
        -- server's settings and the tables' statistics.
        SELECT format('ALTER FUNCTION %s SET ', oid::regprocedure) || array_to_string(ARRAY[
            'search_path = simsearch_private, pg_temp',
            'array_nulls = on', 'extra_float_digits = 1', 'quote_all_identifiers = off',
            'plan_cache_mode = force_generic_plan', 'jit = off', 'max_parallel_workers_per_gather = 0',
            'work_mem = ''64MB''',
            'enable_hashjoin = on', 'enable_indexscan = on', 'enable_nestloop = on', 'enable_tidscan = on',
            'enable_bitmapscan = off', 'enable_memoize = off', 'enable_mergejoin = off',
            'enable_seqscan = off'
        ], ' SET ')
        FROM pg_proc
        WHERE prosecdef
          AND (pronamespace = 'simsearch_private'::regnamespace OR oid = 'simsearch.record_write'::regproc)
        UNION ALL
        -- ALTER DEFAULT PRIVILEGES may have opened our tables to the application's roles.
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', oid::regclass,
                               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM pg_class, aclexplode(relacl)
        WHERE relnamespace = 'simsearch_private'::regnamespace AND grantee <> relowner
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

-- It may also have closed our functions. Each checks its caller's privileges on the table in question.
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA simsearch_private TO PUBLIC;
GRANT EXECUTE ON ROUTINE
    simsearch.create_index, simsearch.rebuild, simsearch.populate, simsearch.populate_step,
    simsearch.maintain, simsearch.drop_index, simsearch.verify, simsearch.record_write,
    simsearch.similar_to, simsearch.similarity,
    simsearch.search(text, text, text, int, float8, text[], text, float8, int),
    simsearch.search(text, text[], text, int, float8, text[], text, float8, int),
    simsearch.terms(text, text, text), simsearch.terms(text, text[], text), simsearch.keywords,
    simsearch.explain(text, text, text, text), simsearch.explain(text, text[], text, text),
    simsearch.explain_pair, simsearch.pair_scores, simsearch.highlight, simsearch.pairs, simsearch.groups
    TO PUBLIC;
GRANT SELECT ON simsearch.indexes, simsearch.postings, simsearch.idf TO PUBLIC;
