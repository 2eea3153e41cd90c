-- The status of indexes: their settings, rows, size and need of maintenance.

-- An index's share of the tables that all indexes have in common.
CREATE OR REPLACE FUNCTION estimated_size(owner int) RETURNS bigint STABLE
RETURN (
    SELECT sum(pg_total_relation_size(oid))
    FROM pg_class
    WHERE relnamespace = 'simsearch_private'::regnamespace AND relkind = 'r'
) * coalesce((
    SELECT sum(total_length + 20 * size) FILTER (WHERE index_id = owner) / sum(total_length + 20 * size)
    FROM corpora
), 0);

-- The indexes on whose tables the reader has some privilege.
CREATE OR REPLACE FUNCTION readable_indexes(reader name) RETURNS TABLE (
    id int, name text, source regclass, key text, columns text[], weights int[], tenant text, language text,
    stop_words text[], lexicon text, tf text, idf text, problem text, is_ready boolean, may_query boolean
)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 5 AS $$
BEGIN
    RETURN QUERY
    SELECT index.id, index.name, index.source, names[1], names[3:], index.weights, names[2], index.language,
           index.stop_words, index.lexicon, index.tf::text, index.idf::text, problem_with(index, numbers),
           index.is_ready, may_read(reader, index.source, numbers)
    FROM live_indexes AS live, index_by_id(live.id) AS index, current_names(index) AS names,
         column_numbers(index.source, trigger_prefix(index.name), index.id) AS numbers
    WHERE has_any_column_privilege(reader, index.source, 'SELECT, INSERT, UPDATE');
END
$$;

CREATE OR REPLACE FUNCTION row_count(owner int) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    index indexes := index_by_id(owner);
BEGIN
    IF NOT index.is_ready THEN
        RETURN (SELECT count(*) FROM changes WHERE index_id = owner AND sequence = 0);
    END IF;
    RETURN (
        SELECT coalesce(sum(coalesce(corpus.size, 0) + cardinality(fresh) - cardinality(gone)), 0)
        FROM unnest(list_tenants(owner)) AS listed
        LEFT JOIN LATERAL corpus_of(owner, listed) AS corpus ON true
        CROSS JOIN overlay_of(index, corpus, ARRAY(SELECT place FROM changes_of(owner, listed)))
    );
END
$$;

CREATE OR REPLACE FUNCTION upkeep(
    owner int, OUT pending bigint, OUT needs_maintenance boolean, OUT size bigint
)
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
    SELECT count(DISTINCT (tenant, key)) INTO pending FROM changes WHERE index_id = owner AND sequence > 0;
    needs_maintenance := pending > 32 OR EXISTS (
        SELECT
        FROM corpora
        WHERE index_id = owner AND (is_worn(corpora) OR EXISTS (
            SELECT
            FROM truncations
            WHERE index_id = owner
            GROUP BY relation
            HAVING max(sequence) <> ALL (folded_truncations)
        ))
    );
    size := estimated_size(owner);
END
$$;
