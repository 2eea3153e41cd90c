-- The public functions that make, tend and remove indexes.

CREATE OR REPLACE FUNCTION simsearch.create_index(
    name text, source regclass, columns text[], key text DEFAULT NULL, weights int[] DEFAULT NULL,
    tenant text DEFAULT NULL, language text DEFAULT 'english', stop_words text[] DEFAULT NULL,
    lexicon regclass DEFAULT NULL, tf text DEFAULT 'relative', idf text DEFAULT 'padded',
    populate boolean DEFAULT true
) RETURNS void
BEGIN ATOMIC
    SELECT run(writer_lock(source, current_user));
    SELECT carry_out(define_index(
        current_user, name, source, columns, key, weights, tenant, language, stop_words,
        lexicon::text, read_lexicon(lexicon), tf, idf, populate
    ), true);
END;
COMMENT ON FUNCTION simsearch.create_index IS 'Indexes a table''s rows, and keeps up with them from then on.';

CREATE OR REPLACE FUNCTION simsearch.rebuild(
    name text, columns text[] DEFAULT NULL, weights int[] DEFAULT NULL, language text DEFAULT NULL,
    stop_words text[] DEFAULT NULL, lexicon regclass DEFAULT NULL,
    tf text DEFAULT NULL, idf text DEFAULT NULL, reset text[] DEFAULT NULL, populate boolean DEFAULT true
) RETURNS void
BEGIN ATOMIC
    SELECT run(writer_lock(source_of(name), current_user));
    SELECT carry_out(redefine_index(
        current_user, name, columns, weights, language, stop_words,
        lexicon::text, read_lexicon(lexicon), tf, idf, reset, populate
    ), true);
END;
COMMENT ON FUNCTION simsearch.rebuild IS
    'Indexes the table afresh. Settings that are not given or reset stay.';

CREATE OR REPLACE FUNCTION simsearch.populate_step(name text, batch_size int DEFAULT 10000) RETURNS bigint
BEGIN ATOMIC
    SELECT coalesce(carry_out(next_batch(name, current_user, batch_size), false), 0);
END;
COMMENT ON FUNCTION simsearch.populate_step IS
    'One batch of populate. Returns the rows read: 0 once the index is ready.';

CREATE OR REPLACE PROCEDURE simsearch.populate(name text, batch_size int DEFAULT 10000)
LANGUAGE plpgsql AS $$
BEGIN
    LOOP
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        EXIT WHEN simsearch.populate_step(name, batch_size) OPERATOR(pg_catalog.=) 0;
    END LOOP;
END
$$;
COMMENT ON PROCEDURE simsearch.populate IS 'Fills an index made with populate => false, while writers go on.';

CREATE OR REPLACE FUNCTION simsearch.maintain(name text) RETURNS void
BEGIN ATOMIC
    SELECT tend(name, current_user);
END;
COMMENT ON FUNCTION simsearch.maintain IS 'Buys speed and space. Results stay the same.';

CREATE OR REPLACE FUNCTION simsearch.drop_index(name text, if_exists boolean DEFAULT false) RETURNS void
BEGIN ATOMIC
    SELECT run(detachment(name, current_user, if_exists));
    SELECT forget(name, current_user);
END;
COMMENT ON FUNCTION simsearch.drop_index IS 'Removes an index. Its table stays.';

CREATE OR REPLACE FUNCTION simsearch.verify(name text)
RETURNS TABLE (tenant text, key text, term text, problem text) STABLE
BEGIN ATOMIC
    SELECT CASE WHEN tenant_column IS NOT NULL THEN found.tenant END, found.key, found.term, found.problem
    FROM open_index(verify.name, current_user, is_for_verify => true) AS target,
         disagreements(index_id, open_source(verification_query(target, current_user))) AS found;
END;
COMMENT ON FUNCTION simsearch.verify IS 'One row for each disagreement between an index and its table.';
