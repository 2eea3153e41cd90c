-- Folding: from the log into terms, documents and postings. One set-based path serves one row and a million.
-- Only the holder of a corpus's row lock folds it, so a writer that has the lock waits for no one.

-- The corpus, made if it is new, and locked. NULL if another has it and we may not wait.
CREATE OR REPLACE FUNCTION lock_corpus(owner int, wanted text, may_wait boolean) RETURNS corpora
LANGUAGE plpgsql AS $$
DECLARE
    corpus_id int := (SELECT id FROM corpus_of(owner, wanted));
    corpus corpora;
BEGIN
    IF may_wait THEN
        SELECT * INTO corpus FROM corpora WHERE id = corpus_id FOR NO KEY UPDATE;
    ELSE
        SELECT * INTO corpus FROM corpora WHERE id = corpus_id FOR NO KEY UPDATE SKIP LOCKED;
    END IF;
    IF FOUND OR (corpus_id IS NOT NULL AND NOT may_wait) THEN
        RETURN corpus;
    END IF;

    -- The index's row lock is the right to add a corpus. Whoever may wait holds it already.
    PERFORM FROM indexes WHERE id = owner FOR NO KEY UPDATE SKIP LOCKED;
    IF FOUND THEN
        INSERT INTO corpora (index_id, tenant)
        SELECT owner, wanted WHERE NOT EXISTS (SELECT FROM corpus_of(owner, wanted))
        RETURNING * INTO corpus;
    END IF;
    RETURN corpus;
END
$$;

CREATE OR REPLACE FUNCTION clear_corpus(corpus_id int) RETURNS void
BEGIN ATOMIC
    DELETE FROM postings WHERE corpus = corpus_id;
    DELETE FROM documents WHERE corpus = corpus_id;
    DELETE FROM terms WHERE corpus = corpus_id;
    DELETE FROM common_terms WHERE corpus = corpus_id;
    DELETE FROM doubts WHERE corpus = corpus_id;
    DELETE FROM vacancies WHERE corpus = corpus_id;
END;

-- Numbers for new documents or terms: vacant ones first, then those after the last.
CREATE OR REPLACE FUNCTION take_numbers(
    corpus_id int, wanted_kind "char", wanted int, INOUT highest int, OUT numbers int[]
)
LANGUAGE plpgsql AS $$
BEGIN
    WITH taken AS (
        DELETE FROM vacancies
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM vacancies WHERE corpus = corpus_id AND kind = wanted_kind LIMIT wanted
        ))
        RETURNING number
    )
    SELECT coalesce(array_agg(number), '{}') INTO numbers FROM taken;
    wanted := wanted - cardinality(numbers);
    numbers := numbers || ARRAY(SELECT generate_series(highest + 1, highest + wanted));
    highest := highest + wanted;
END
$$;

-- Brings every df up to date, for a corpus that already has its new size. Returns the terms concerned, and
-- the ids of those near their limits.
CREATE OR REPLACE FUNCTION fold_terms(
    index indexes, INOUT corpus corpora, fresh tid[], gone int[], OUT used_terms text[], OUT strained int[]
) LANGUAGE plpgsql AS $$
DECLARE
    corpus_id int := fold_terms.corpus.id;
    size bigint := fold_terms.corpus.size;
    idf idf := index.idf;
    old_ids int[];
    old_dfs int[];
    new_terms text[];
    new_dfs int[];
    new_ids int[];
BEGIN
    WITH changed AS MATERIALIZED (
        SELECT * FROM changed_terms(index.id, corpus_id, fresh, gone)
    ),
    removed AS (
        DELETE FROM terms WHERE ctid = ANY (ARRAY(SELECT place FROM changed WHERE df = 0)) RETURNING id
    ),
    vacated AS (
        INSERT INTO vacancies SELECT corpus_id, 't', id FROM removed
    ),
    counted AS (
        UPDATE terms SET df = changed.df
        FROM changed
        WHERE terms.ctid = changed.place AND changed.df > 0 AND difference <> 0
        RETURNING terms.*
    )
    -- A floor set when the corpus was half its size is safe, but too low to prune well.
    SELECT ARRAY(
               SELECT id FROM counted WHERE df * early_warning() > df_limit + 0.5 OR size > 2 * size_limit + 2
           ),
           ARRAY(SELECT term FROM changed), known.*, unknown.*
    INTO strained, used_terms, old_ids, old_dfs, new_terms, new_dfs
    FROM (SELECT array_agg(id), array_agg(df) FROM counted) AS known,
         (SELECT array_agg(term), array_agg(df)
          FROM (SELECT * FROM changed WHERE id IS NULL ORDER BY df DESC) AS sorted) AS unknown;

    IF new_terms IS NOT NULL THEN
        SELECT * INTO corpus.last_term, new_ids
        FROM take_numbers(corpus_id, 't', cardinality(new_terms), corpus.last_term);
        INSERT INTO terms
        SELECT corpus_id, id, floor, df, df_limit, size_limit, term
        FROM (SELECT unnest(new_ids), unnest(new_dfs), unnest(new_terms)) AS new (id, df, term),
             anchor(idf, size, df, 1);
    END IF;
    PERFORM store_common_dfs(corpus_id, old_ids || new_ids, old_dfs || new_dfs);
END
$$;

-- The estimate makes this the side of a join that is hashed.
CREATE OR REPLACE FUNCTION vocabulary(corpus_id int, wanted text[])
RETURNS TABLE (term text, id int, floor float8)
LANGUAGE plpgsql STABLE ROWS 5 AS $$
BEGIN
    RETURN QUERY
    SELECT listed, stored.id, stored.floor
    FROM unnest(wanted) AS listed, term_by_text(corpus_id, listed) AS stored;
END
$$;

-- As in the analyser, the vocabulary is hashed once, and each document in turn is joined to it.
CREATE OR REPLACE FUNCTION insert_documents(
    corpus_id int, tf tf, fresh tid[], numbers int[], used_terms text[]
) RETURNS void LANGUAGE plpgsql SET work_mem = '2GB' AS $$
BEGIN
    WITH used AS MATERIALIZED (SELECT * FROM vocabulary(corpus_id, used_terms))
    INSERT INTO documents
    SELECT corpus_id, number, coalesce(length, 0), bound_for(square), relation, key,
           coalesce(ids, '{}'), repeats
    FROM unnest(fresh, numbers) AS given (place, number),
         LATERAL (SELECT relation, key, terms, counts FROM changes WHERE ctid = place OFFSET 0) AS logged,
         LATERAL (
             SELECT sum(n) AS length, sum((unscaled_tf(tf, n) * floor) ^ 2) AS square,
                    array_agg(id) FILTER (WHERE n > 1) || array_agg(id) FILTER (WHERE n = 1) AS ids,
                    array_agg(n) FILTER (WHERE n > 1) AS repeats
             FROM (SELECT unnest(terms), unnest(counts)) AS counted (term, n)
             JOIN used USING (term)
         ) AS packed;
END
$$;

-- Folds these rows of the log, and any truncation, into a locked corpus. The upkeep of the floors is kept in
-- proportion to the change; a change of a third of the corpus, or is_renewal, posts all documents afresh.
CREATE OR REPLACE FUNCTION fold(index indexes, corpus corpora, places tid[], is_renewal boolean DEFAULT false)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    corpus_id int := fold.corpus.id;
    fresh tid[];
    gone int[];
    counted record;
    numbers int[];
    allowance bigint;
BEGIN
    SELECT * INTO fresh, gone, corpus.folded_truncations FROM overlay_of(index, corpus, places);
    IF corpus.size + cardinality(fresh) - cardinality(gone) > max_documents() THEN
        RETURN;  -- The rows stay in the log, where readers find them.
    END IF;
    fresh := store_analysis(index.id, fresh);

    IF cardinality(gone) = corpus.size AND corpus.size > 0 THEN
        PERFORM clear_corpus(corpus_id);
        SELECT '{}', 0, 0, 0, 0
        INTO gone, corpus.size, corpus.total_length, corpus.last_document, corpus.last_term;
    END IF;
    corpus.size := corpus.size + cardinality(fresh) - cardinality(gone);
    corpus.total_length := corpus.total_length + length_difference(index.id, corpus_id, fresh, gone);
    is_renewal := is_renewal OR 3 * (cardinality(fresh) + cardinality(gone)) >= corpus.size;
    allowance := 24 * (1 + cardinality(fresh) + cardinality(gone));

    counted := fold_terms(index, corpus, fresh, gone);
    corpus := counted.corpus;

    IF gone <> '{}' THEN
        IF NOT is_renewal THEN
            PERFORM edit_postings(corpus_id, index.tf, gone, false);
        END IF;
        DELETE FROM documents
        WHERE ctid = ANY (ARRAY(
            SELECT place FROM unnest(gone) AS wanted, place_of_document(corpus_id, wanted) AS place
        ));
        INSERT INTO vacancies SELECT corpus_id, 'd', unnest(gone);
    END IF;

    IF is_renewal THEN
        PERFORM renew_all_floors(index, corpus_id, corpus.size);
    ELSE
        -- A shrinking corpus strains terms that no write touches. They wait their turn behind earlier doubts.
        PERFORM move_anchors(corpus_id, index.idf, corpus.size, strained)
        FROM array_cat(counted.strained, ARRAY(
            SELECT id
            FROM terms_needing_more_than(corpus_id, ceil(fold.corpus.size / early_warning())::bigint)
            WHERE (SELECT count(*) FROM doubts WHERE doubts.corpus = corpus_id) < allowance
            ORDER BY size_limit DESC
            LIMIT allowance
        )) AS strained
        WHERE strained <> '{}';
    END IF;

    SELECT * INTO corpus.last_document, numbers
    FROM take_numbers(corpus_id, 'd', cardinality(fresh), corpus.last_document);
    PERFORM insert_documents(corpus_id, index.tf, fresh, numbers, counted.used_terms);
    DELETE FROM changes WHERE ctid = ANY (places || fresh);

    IF is_renewal THEN
        PERFORM write_all_postings(corpus_id, index.tf);
        SELECT fold.corpus.size, NULL, NULL, array_agg(number)
        INTO corpus.size_when_posted, corpus.least_norm, corpus.greatest_norm, numbers
        FROM documents
        WHERE documents.corpus = corpus_id;
    ELSE
        IF fresh <> '{}' THEN
            PERFORM edit_postings(corpus_id, index.tf, numbers, true);
        END IF;
        numbers := numbers || settle_doubts(index, corpus_id, corpus.size, allowance);
    END IF;
    PERFORM store_corpus(corpus, index.tf, numbers);
END
$$;

-- Saves the corpus's row, widening its range of norms to these newly posted documents. An empty corpus goes.
CREATE OR REPLACE FUNCTION store_corpus(folded corpora, tf tf, posted int[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF folded.size = 0 THEN
        DELETE FROM corpora WHERE id = folded.id;
        RETURN;
    END IF;
    UPDATE corpora
    SET size = folded.size,
        total_length = folded.total_length,
        size_when_posted = folded.size_when_posted,
        last_document = folded.last_document,
        last_term = folded.last_term,
        folded_truncations = folded.folded_truncations,
        (least_norm, greatest_norm) = (
            SELECT least(folded.least_norm, min(bound * tf_scale(tf, length))),
                   greatest(folded.greatest_norm, max(bound * tf_scale(tf, length)))
            FROM documents_numbered(folded.id, posted)
            WHERE length > 0
        )
    WHERE id = folded.id;
END
$$;
