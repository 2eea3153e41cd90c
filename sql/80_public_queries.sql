-- The public queries. Each opens the index as the caller, works out the tenant, and hands over.

CREATE OR REPLACE FUNCTION simsearch.search(
    name text, query text, measure text DEFAULT 'cosine', top int DEFAULT 10, min_score float8 DEFAULT NULL,
    among text[] DEFAULT NULL, tenant text DEFAULT NULL, alpha float8 DEFAULT NULL, budget int DEFAULT NULL
) RETURNS TABLE (key text, score float8, rank int) STABLE
BEGIN ATOMIC
    SELECT hit.*
    FROM open_index(search.name, current_user) AS target, tenant_for(target, search.tenant) AS chosen,
         visible_hits(
             target, chosen, ROW(ARRAY[query], false, NULL, measure, alpha, min_score, budget), top, among
         ) AS hit;
END;
COMMENT ON FUNCTION simsearch.search(text, text, text, int, float8, text[], text, float8, int)
    IS 'The rows most like a text, best first.';

CREATE OR REPLACE FUNCTION simsearch.search(
    name text, query text[], measure text DEFAULT 'cosine', top int DEFAULT 10, min_score float8 DEFAULT NULL,
    among text[] DEFAULT NULL, tenant text DEFAULT NULL, alpha float8 DEFAULT NULL, budget int DEFAULT NULL
) RETURNS TABLE (key text, score float8, rank int) STABLE
BEGIN ATOMIC
    SELECT hit.*
    FROM open_index(search.name, current_user) AS target, tenant_for(target, search.tenant) AS chosen,
         visible_hits(
             target, chosen, ROW(query, true, NULL, measure, alpha, min_score, budget), top, among
         ) AS hit;
END;
COMMENT ON FUNCTION simsearch.search(text, text[], text, int, float8, text[], text, float8, int)
    IS 'The rows most like a document given as one text per column, best first.';

CREATE OR REPLACE FUNCTION simsearch.similar_to(
    name text, key text, measure text DEFAULT 'cosine', top int DEFAULT 10, min_score float8 DEFAULT NULL,
    among text[] DEFAULT NULL, tenant text DEFAULT NULL, alpha float8 DEFAULT NULL, budget int DEFAULT NULL
) RETURNS TABLE (key text, score float8, rank int) STABLE
BEGIN ATOMIC
    SELECT hit.*
    FROM open_index(similar_to.name, current_user) AS target,
         tenant_of(target, similar_to.tenant, similar_to.key) AS chosen,
         visible_hits(
             target, chosen,
             ROW(NULL, NULL, as_stored(key_kind, similar_to.key), measure, alpha, min_score, budget),
             top, among
         ) AS hit;
END;
COMMENT ON FUNCTION simsearch.similar_to IS 'The rows most like a stored one, which is left out, best first.';

CREATE OR REPLACE FUNCTION simsearch.similarity(
    name text, a text, b text, measure text DEFAULT 'cosine', tenant text DEFAULT NULL,
    alpha float8 DEFAULT NULL
) RETURNS float8 STABLE
BEGIN ATOMIC
    SELECT scored.score
    FROM open_index(similarity.name, current_user) AS target,
         scores_between(
             index_id, tenant_for(target, tenant), text_side(ARRAY[a], false, similarity.measure, alpha),
             text_side(ARRAY[b], false), false
         ) AS scored;
END;
COMMENT ON FUNCTION simsearch.similarity IS 'The score of two texts under the corpus''s idf.';

CREATE OR REPLACE FUNCTION simsearch.pair_scores(
    name text, key_a text, key_b text, tenant text DEFAULT NULL, alpha float8 DEFAULT NULL
) RETURNS TABLE (measure text, score float8) STABLE
BEGIN ATOMIC
    SELECT scored.*
    FROM open_index(pair_scores.name, current_user) AS target,
         scores_between(
             index_id, tenant_of(target, tenant, key_a, key_b),
             row_side(target, key_a, 'dice', alpha), row_side(target, key_b), true
         ) AS scored;
END;
COMMENT ON FUNCTION simsearch.pair_scores IS 'The score of two stored rows under each measure but bm25.';

CREATE OR REPLACE FUNCTION simsearch.terms(name text, query text, tenant text DEFAULT NULL)
RETURNS TABLE (term text, n bigint, df bigint, idf float8, weight float8) STABLE
BEGIN ATOMIC
    SELECT weighed.*
    FROM open_index(terms.name, current_user) AS target,
         weighed_terms(index_id, tenant_for(target, tenant), text_side(ARRAY[query], false), NULL) AS weighed;
END;
COMMENT ON FUNCTION simsearch.terms(text, text, text) IS 'The terms of a text, heaviest first.';

CREATE OR REPLACE FUNCTION simsearch.terms(name text, query text[], tenant text DEFAULT NULL)
RETURNS TABLE (term text, n bigint, df bigint, idf float8, weight float8) STABLE
BEGIN ATOMIC
    SELECT weighed.*
    FROM open_index(terms.name, current_user) AS target,
         weighed_terms(index_id, tenant_for(target, tenant), text_side(query, true), NULL) AS weighed;
END;
COMMENT ON FUNCTION simsearch.terms(text, text[], text) IS
    'The terms of one text per column, heaviest first.';

CREATE OR REPLACE FUNCTION simsearch.keywords(
    name text, key text, top int DEFAULT 10, tenant text DEFAULT NULL
) RETURNS TABLE (term text, n bigint, df bigint, idf float8, weight float8) STABLE
BEGIN ATOMIC
    SELECT weighed.*
    FROM open_index(keywords.name, current_user) AS target,
         weighed_terms(index_id, tenant_of(target, tenant, key), row_side(target, key), top) AS weighed;
END;
COMMENT ON FUNCTION simsearch.keywords IS 'The heaviest terms of a stored row.';

CREATE OR REPLACE FUNCTION simsearch.explain(name text, query text, key text, tenant text DEFAULT NULL)
RETURNS TABLE (term text, weight_a float8, weight_b float8, product float8, share float8) STABLE
BEGIN ATOMIC
    SELECT shared.*
    FROM open_index(explain.name, current_user) AS target, tenant_of(target, tenant, key) AS chosen,
         shared_terms(index_id, chosen, text_side(ARRAY[query], false), row_side(target, key)) AS shared;
END;
COMMENT ON FUNCTION simsearch.explain(text, text, text, text) IS
    'The terms that a text shares with a stored row.';

CREATE OR REPLACE FUNCTION simsearch.explain(name text, query text[], key text, tenant text DEFAULT NULL)
RETURNS TABLE (term text, weight_a float8, weight_b float8, product float8, share float8) STABLE
BEGIN ATOMIC
    SELECT shared.*
    FROM open_index(explain.name, current_user) AS target, tenant_of(target, tenant, key) AS chosen,
         shared_terms(index_id, chosen, text_side(query, true), row_side(target, key)) AS shared;
END;
COMMENT ON FUNCTION simsearch.explain(text, text[], text, text)
    IS 'The terms that a document, given as one text per column, shares with a stored row.';

CREATE OR REPLACE FUNCTION simsearch.explain_pair(name text, key_a text, key_b text, tenant text DEFAULT NULL)
RETURNS TABLE (term text, weight_a float8, weight_b float8, product float8, share float8) STABLE
BEGIN ATOMIC
    SELECT shared.*
    FROM open_index(explain_pair.name, current_user) AS target,
         tenant_of(target, tenant, key_a, key_b) AS chosen,
         shared_terms(index_id, chosen, row_side(target, key_a), row_side(target, key_b)) AS shared;
END;
COMMENT ON FUNCTION simsearch.explain_pair IS 'The terms that two stored rows share.';

CREATE OR REPLACE FUNCTION simsearch.highlight(
    name text, document text, query text, start_mark text DEFAULT '<mark>', end_mark text DEFAULT '</mark>',
    escape boolean DEFAULT true
) RETURNS text STABLE
RETURN mark_matches((open_index(name, current_user)).index_id, document, query, start_mark, end_mark, escape);
COMMENT ON FUNCTION simsearch.highlight IS
    'The document, HTML-escaped, with the words that match the query marked.';

CREATE OR REPLACE FUNCTION simsearch.pairs(
    name text, min_score float8 DEFAULT 0.8, measure text DEFAULT 'cosine', among text[] DEFAULT NULL,
    tenant text DEFAULT NULL, part int DEFAULT 1, parts int DEFAULT 1
) RETURNS TABLE (key_a text, key_b text, score float8) STABLE
BEGIN ATOMIC
    SELECT found.*
    FROM open_index(pairs.name, current_user) AS target, tenant_for(target, tenant) AS chosen,
         find_pairs(
             target, chosen, measure, min_score, visible_keys(target, chosen, NULL), among, part, parts
         ) AS found;
END;
COMMENT ON FUNCTION simsearch.pairs IS 'Every pair of rows that scores at least min_score, once.';

CREATE OR REPLACE FUNCTION simsearch.groups(
    name text, min_score float8 DEFAULT 0.8, measure text DEFAULT 'cosine', among text[] DEFAULT NULL,
    tenant text DEFAULT NULL
) RETURNS TABLE (key text, representative text, size bigint) STABLE
BEGIN ATOMIC
    SELECT found.*
    FROM open_index(groups.name, current_user) AS target, tenant_for(target, tenant) AS chosen,
         find_groups(target, chosen, measure, min_score, visible_keys(target, chosen, NULL), among) AS found;
END;
COMMENT ON FUNCTION simsearch.groups IS 'The rows that pairs connects, each with the least key of its group.';
