-- The public views. A function in a view runs as the caller, so each shows only what its reader may see.

CREATE OR REPLACE VIEW simsearch.indexes AS
SELECT name, source, key, columns, weights, tenant, language, stop_words, lexicon, tf, idf,
       CASE WHEN problem IS NOT NULL THEN 'stale' WHEN is_ready THEN 'ready' ELSE 'populating' END AS state,
       problem, row_count(id) AS rows, (upkeep(id)).*
FROM readable_indexes(current_user);
COMMENT ON VIEW simsearch.indexes IS 'Each index''s settings, state, row count and size.';

CREATE OR REPLACE VIEW simsearch.postings AS
SELECT index.name AS index_name, CASE WHEN index.tenant IS NOT NULL THEN chosen END AS tenant,
       listed.term, listed.key, listed.n, listed.weight
FROM readable_indexes(current_user) AS index, open_index(index.name, current_user) AS target,
     unnest(visible_tenants(target)) AS chosen,
     list_postings(index_id, chosen, visible_keys(target, chosen, NULL)) AS listed
WHERE may_query;
COMMENT ON VIEW simsearch.postings IS 'The count and weight of each term in each row.';

CREATE OR REPLACE VIEW simsearch.idf AS
SELECT index.name AS index_name, CASE WHEN index.tenant IS NOT NULL THEN chosen END AS tenant,
       listed.term, listed.df::bigint, listed.idf
FROM readable_indexes(current_user) AS index, open_index(index.name, current_user) AS target,
     unnest(visible_tenants(target)) AS chosen,
     list_terms(index_id, chosen, visible_keys(target, chosen, NULL)) AS listed
WHERE may_query;
COMMENT ON VIEW simsearch.idf IS 'The df and idf of each term.';
