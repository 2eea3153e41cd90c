-- verify: where an index disagrees with its table, or with itself.

CREATE OR REPLACE FUNCTION verification_query(target target, reader name) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
    PERFORM check_sees_all_rows(reader, target.source, 'verify');
    RETURN source_query(index_by_id(target.index_id));
END
$$;

-- The table's rows, analysed afresh.
CREATE OR REPLACE FUNCTION analyse_source(index indexes, source refcursor)
RETURNS TABLE (tenant text, key text, term text, n bigint)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    batch record;
BEGIN
    LOOP
        batch := fetch_batch(source);
        EXIT WHEN batch.keys IS NULL;
        RETURN QUERY
        SELECT given.tenant, given.key, unnest(terms || ''::text), unnest(counts || 1::bigint)
        FROM ROWS FROM (
            unnest(batch.tenants), unnest(batch.keys), analyse_texts(index, batch.texts, index.weights)
        ) AS given (tenant, key, document, terms, counts);
    END LOOP;
    CLOSE source;
END
$$;

-- Where the folded tables of one corpus disagree among themselves.
CREATE OR REPLACE FUNCTION inner_disagreements(corpus_id int, seen snapshot)
RETURNS TABLE (key text, term text, problem text) STABLE
BEGIN ATOMIC
    SELECT NULL, NULL, 'the size or total length of the corpus is wrong'
    FROM corpora
    WHERE id = corpus_id
      AND (size, total_length) <> (
          SELECT count(*), coalesce(sum(length), 0) FROM documents WHERE corpus = corpus_id
      )
    UNION ALL
    SELECT NULL, term, format('df is %s, but %s rows hold the term', coalesce(df, 0), coalesce(holders, 0))
    FROM (SELECT id, term, df FROM terms WHERE corpus = corpus_id) AS stored
    FULL JOIN (
        SELECT id, count(*) AS holders
        FROM (SELECT unnest(terms) FROM documents WHERE corpus = corpus_id) AS held (id)
        GROUP BY id
    ) AS counted USING (id)
    WHERE df IS DISTINCT FROM holders
    UNION ALL
    SELECT NULL, term, 'the copy of its df is wrong'
    FROM terms
    WHERE corpus = corpus_id AND id <= common_ids()
      AND df IS DISTINCT FROM (
          SELECT dfs[slot_of(id)] FROM common_terms WHERE corpus = corpus_id AND page = page_of(id)
      )
    UNION ALL
    SELECT (SELECT key FROM documents_numbered(corpus_id, ARRAY[number_of(entry)])),
           (SELECT term FROM term_by_id(corpus_id, term_id)),
           CASE WHEN sum(sign) > 0 THEN 'a posting is missing' ELSE 'a posting is left over' END
    FROM (
        SELECT *, 1
        FROM entries_of(corpus_id, (seen).tf, ARRAY(SELECT number FROM documents WHERE corpus = corpus_id))
        UNION ALL
        SELECT term, unnest(entries), -1 FROM postings WHERE corpus = corpus_id
    ) AS both_sides (term_id, entry, sign)
    GROUP BY term_id, entry
    HAVING sum(sign) <> 0
    UNION ALL
    SELECT key, NULL, 'the stored bound exceeds the norm'
    FROM (
        SELECT key, bound * tf_scale((seen).tf, length) AS bound
        FROM kept_documents(seen)
        WHERE number NOT IN (SELECT unnest((seen).suspects))
    ) AS bounded
    FULL JOIN (
        SELECT key, sqrt(sum(weight * weight)) AS norm FROM live_postings(seen) GROUP BY key
    ) AS normed USING (key)
    WHERE coalesce(bound > norm * (1 + 1e-12), false);
END;

CREATE OR REPLACE FUNCTION disagreements(owner int, source refcursor)
RETURNS TABLE (tenant text, key text, term text, problem text)
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    index indexes := index_by_id(owner);
BEGIN
    PERFORM check_session();
    RETURN QUERY
    SELECT NULL, NULL, NULL, 'the index is stale: ' || cause
    FROM problem_with(index, column_numbers(index.source, trigger_prefix(index.name), owner)) AS cause
    WHERE cause IS NOT NULL;
    -- The term '' stands for the row itself, so that an empty one counts too.
    RETURN QUERY
    WITH corpora_seen AS MATERIALIZED (
        SELECT listed, take_snapshot(index, listed) AS seen FROM unnest(list_tenants(owner)) AS listed
    ),
    compared AS (
        SELECT both_sides.tenant COLLATE "C", both_sides.key COLLATE "C", both_sides.term COLLATE "C",
               sum(in_table) AS in_table, sum(in_index) AS in_index
        FROM (
            SELECT *, 0 FROM analyse_source(index, source)
            UNION ALL
            SELECT listed, live.key, live.term, 0, n FROM corpora_seen, live_postings(seen) AS live
            UNION ALL
            SELECT listed, kept.key, '', 0, 1 FROM corpora_seen, kept_documents(seen) AS kept
            UNION ALL
            SELECT listed, logged.key, '', 0, 1
            FROM corpora_seen, fresh_documents(owner, (seen).fresh) AS logged
        ) AS both_sides (tenant, key, term, in_table, in_index)
        GROUP BY 1, 2, 3
        HAVING sum(in_table) <> sum(in_index)
    )
    SELECT compared.tenant, compared.key, nullif(compared.term, ''), CASE
        WHEN compared.term <> ''
            THEN format('the count is %s in the table, but %s in the index', in_table, in_index)
        WHEN in_index = 0 THEN 'the row is not in the index'
        ELSE 'the row is not in the table'
    END
    FROM compared
    UNION ALL
    SELECT listed, found.* FROM corpora_seen, inner_disagreements((seen).corpus, seen) AS found;
END
$$;
