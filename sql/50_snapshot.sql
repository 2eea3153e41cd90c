-- A corpus as a reader sees it. All that a query calls is STABLE, so it reads the folded tables and the log
-- in one snapshot.

CREATE OR REPLACE FUNCTION live_df(changed_df jsonb, term text, folded_df int) RETURNS int IMMUTABLE
RETURN coalesce((changed_df -> term)::int, folded_df, 0);

-- Folded documents whose bound may exceed their norm: they hold a term whose live idf is under a floor that
-- they may rest on. Such a term has a changed df, needs a larger corpus, or is in doubt.
CREATE OR REPLACE FUNCTION find_suspects(corpus_id int, idf idf, size bigint, changed_df jsonb) RETURNS int[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF changed_df IS NULL
        AND NOT EXISTS (SELECT FROM doubts WHERE corpus = corpus_id)
        AND NOT EXISTS (SELECT FROM terms_needing_more_than(corpus_id, size))
    THEN
        RETURN '{}';
    END IF;

    RETURN ARRAY(
        SELECT DISTINCT number_of(entry)
        FROM (
            SELECT id, term, df, floor, before_all_entries()
            FROM jsonb_object_keys(changed_df) AS term, term_by_text(corpus_id, term)
            UNION ALL
            SELECT id, term, df, floor, before_all_entries() FROM terms_needing_more_than(corpus_id, size)
            UNION ALL
            SELECT id, stored.term, df, old_floor, checked_to
            FROM doubts, term_by_id(corpus_id, doubts.term) AS stored
            WHERE doubts.corpus = corpus_id
        ) AS promised (id, term, df, floor, checked_to), entries_after(corpus_id, id, checked_to) AS entry
        WHERE idf_of(idf, size, greatest(live_df(changed_df, term, df), 1)) < floor
    );
END
$$;

-- A NULL tenant gives an empty corpus.
CREATE OR REPLACE FUNCTION take_snapshot(index indexes, wanted text) RETURNS snapshot
LANGUAGE plpgsql STABLE AS $$
DECLARE
    owner int := index.id;
    corpus corpora;
    places tid[];
    was_truncated boolean;
    fresh tid[] := '{}';
    gone int[] := '{}';
    changed_df jsonb;
    changed_ids int[];
    changed_dfs int[];
    size bigint;
    total_length numeric;
BEGIN
    SELECT * INTO corpus FROM corpus_of(owner, wanted);
    SELECT ARRAY(SELECT place FROM changes_of(owner, wanted)), EXISTS (
        SELECT FROM truncations WHERE index_id = owner HAVING max(sequence) > 0
    )
    INTO places, was_truncated;
    size := coalesce(corpus.size, 0);
    total_length := coalesce(corpus.total_length, 0);

    IF places <> '{}' OR was_truncated THEN
        SELECT overlay.fresh, overlay.gone INTO fresh, gone FROM overlay_of(index, corpus, places) AS overlay;
    END IF;
    IF fresh <> '{}' OR gone <> '{}' THEN
        size := size + cardinality(fresh) - cardinality(gone);
        total_length := total_length + length_difference(owner, corpus.id, fresh, gone);
        SELECT jsonb_object_agg(term, df),
               array_agg(id) FILTER (WHERE id > 0),
               array_agg(df) FILTER (WHERE id > 0)
        INTO changed_df, changed_ids, changed_dfs
        FROM changed_terms(owner, corpus.id, fresh, gone);
    END IF;

    RETURN ROW(
        owner, corpus.id, index.tf, index.idf, size, greatest(total_length, 1)::float8 / greatest(size, 1),
        corpus.least_norm, corpus.greatest_norm, fresh, gone, changed_df,
        live_common_dfs(corpus.id, changed_ids, changed_dfs),
        find_suspects(corpus.id, index.idf, size, changed_df)
    )::snapshot;
END
$$;

-- Weighs a text's terms. One that no row holds has df 0, and the idf of df 1.
CREATE OR REPLACE FUNCTION weigh(seen snapshot, terms text[], counts bigint[])
RETURNS TABLE (term text, id int, n bigint, length bigint, df int, idf float8, weight float8) STABLE
BEGIN ATOMIC
    SELECT term, id, n, length, df, idf, tf_of((seen).tf, n, length) * idf
    FROM (
        SELECT term, id, n, sum(n) OVER ()::bigint AS length, df,
               idf_of((seen).idf, (seen).size, greatest(df, 1)) AS idf
        FROM (
            SELECT term, stored.id, n, live_df((seen).changed_df, term, stored.df) AS df
            FROM unpack(terms, counts)
            LEFT JOIN LATERAL term_by_text((seen).corpus, term) AS stored ON true
            OFFSET 0
        ) AS counted
    ) AS weighed;
END;

CREATE OR REPLACE FUNCTION terms_of_texts(
    index indexes, texts text[], is_per_column boolean, OUT terms text[], OUT counts bigint[]
)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF is_per_column AND cardinality(texts) <> cardinality(index.weights) THEN
        RAISE EXCEPTION 'index "%" has % columns, but the query has % texts',
            index.name, cardinality(index.weights), cardinality(texts)
            USING ERRCODE = 'SS003', HINT = 'Give one text for each column, or a single text.';
    END IF;
    SELECT analysed.terms, analysed.counts INTO terms, counts
    FROM analyse_texts(index, texts, CASE WHEN is_per_column THEN index.weights ELSE '{1}' END) AS analysed;
END
$$;

CREATE OR REPLACE FUNCTION terms_of_row(
    index indexes, seen snapshot, wanted text, OUT terms text[], OUT counts bigint[]
)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF seen.fresh <> '{}' THEN
        SELECT fresh.terms, fresh.counts INTO terms, counts
        FROM fresh_documents(
            seen.index_id, ARRAY(SELECT ctid FROM changes WHERE ctid = ANY (seen.fresh) AND key = wanted)
        ) AS fresh;
    END IF;
    IF terms IS NULL THEN
        SELECT ARRAY(SELECT term FROM unnest(folded.terms) AS term_id, term_by_id(seen.corpus, term_id)),
               folded.counts
        INTO terms, counts
        FROM document_by_key(seen.corpus, wanted) AS folded
        WHERE number <> ALL (seen.gone);
    END IF;
    IF terms IS NULL THEN
        PERFORM refuse_key(index.name, wanted);
    END IF;
END
$$;

-- The terms of a request's key or, if it has none, of its texts.
CREATE OR REPLACE FUNCTION terms_of(
    index indexes, seen snapshot, side request, OUT terms text[], OUT counts bigint[]
)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF side.key IS NULL THEN
        SELECT * INTO terms, counts FROM terms_of_texts(index, side.texts, side.is_per_column);
    ELSE
        SELECT * INTO terms, counts FROM terms_of_row(index, seen, side.key);
    END IF;
END
$$;

-- The folded documents that are still there.
CREATE OR REPLACE FUNCTION kept_documents(seen snapshot) RETURNS SETOF documents STABLE
BEGIN ATOMIC
    SELECT * FROM documents WHERE corpus = (seen).corpus AND number NOT IN (SELECT unnest((seen).gone));
END;

-- Every posting of the corpus.
CREATE OR REPLACE FUNCTION live_postings(seen snapshot)
RETURNS TABLE (key text, term text, n bigint, df int, idf float8, weight float8) STABLE
BEGIN ATOMIC
    SELECT key, stored.term, n, df, idf, tf_of((seen).tf, n, length) * idf
    FROM (
        SELECT key, length, term AS id, n FROM kept_documents(seen), unpack(terms, counts) OFFSET 0
    ) AS counted
    -- FULL, because that cannot be a nested loop.
    FULL JOIN (
        SELECT id, term, df, idf_of((seen).idf, (seen).size, greatest(df, 1)) AS idf
        FROM (
            SELECT id, term, live_df((seen).changed_df, term, df) AS df
            FROM terms
            WHERE corpus = (seen).corpus
        ) AS live
        OFFSET 0
    ) AS stored USING (id)
    WHERE coalesce(n, 0) > 0
    UNION ALL
    SELECT key, term, n, df, idf, weight
    FROM fresh_documents((seen).index_id, (seen).fresh), weigh(seen, terms, counts);
END;
