-- The ways into the tables. Each inlines to one index scan: OFFSET 0 and LIMIT keep it a lookup per outer
-- row, and IS NOT DISTINCT FROM hides a column from every other index.

CREATE OR REPLACE FUNCTION index_by_id(index_id int) RETURNS SETOF indexes STABLE
BEGIN ATOMIC
    SELECT * FROM indexes WHERE id = index_id;
END;

CREATE OR REPLACE FUNCTION corpus_of(owner int, wanted text) RETURNS SETOF corpora STABLE
BEGIN ATOMIC
    SELECT * FROM corpora WHERE index_id = owner AND hashtext(tenant) = hashtext(wanted) AND tenant = wanted;
END;

CREATE OR REPLACE FUNCTION term_by_id(corpus_id int, wanted int) RETURNS SETOF terms STABLE
BEGIN ATOMIC
    SELECT * FROM terms WHERE corpus = corpus_id AND id = wanted OFFSET 0;
END;

CREATE OR REPLACE FUNCTION term_by_text(corpus_id int, wanted text)
RETURNS TABLE (place tid, id int, floor float8, df int) STABLE
BEGIN ATOMIC
    SELECT ctid, id, floor, df
    FROM terms
    WHERE hashtextextended(term, corpus) = hashtextextended(wanted, corpus_id)
      AND term = wanted
      AND corpus IS NOT DISTINCT FROM corpus_id
    LIMIT 1;
END;

-- The terms whose floors are not promised to hold in a corpus of this size.
CREATE OR REPLACE FUNCTION terms_needing_more_than(corpus_id int, size bigint) RETURNS SETOF terms STABLE
BEGIN ATOMIC
    SELECT * FROM terms WHERE corpus::bigint = corpus_id AND size_limit > size;
END;

CREATE OR REPLACE FUNCTION document_by_number(corpus_id int, wanted int) RETURNS SETOF documents STABLE
BEGIN ATOMIC
    SELECT * FROM documents WHERE corpus = corpus_id AND number = wanted OFFSET 0;
END;

CREATE OR REPLACE FUNCTION place_of_document(corpus_id int, wanted int) RETURNS SETOF tid STABLE
BEGIN ATOMIC
    SELECT ctid FROM documents WHERE corpus = corpus_id AND number = wanted OFFSET 0;
END;

CREATE OR REPLACE FUNCTION documents_numbered(corpus_id int, numbers int[]) RETURNS SETOF documents STABLE
BEGIN ATOMIC
    SELECT document.* FROM unnest(numbers) AS wanted, document_by_number(corpus_id, wanted) AS document;
END;

CREATE OR REPLACE FUNCTION document_by_key(corpus_id int, wanted text) RETURNS SETOF documents STABLE
BEGIN ATOMIC
    SELECT *
    FROM documents
    WHERE hashtextextended(key, corpus) = hashtextextended(wanted, corpus_id)
      AND key = wanted
      AND corpus IS NOT DISTINCT FROM corpus_id
    LIMIT 1;
END;

-- A document's arrays as rows. In a select list, unnest streams; in FROM it would fill a tuple store first.
CREATE OR REPLACE FUNCTION unpack(terms anyarray, counts bigint[]) RETURNS TABLE (term anyelement, n bigint)
LANGUAGE sql IMMUTABLE AS $$
    SELECT term, coalesce(n, 1) FROM (SELECT unnest(terms), unnest(counts)) AS packed (term, n)
$$;

CREATE OR REPLACE FUNCTION changes_of(owner int, wanted text) RETURNS TABLE (place tid, key_hash int) STABLE
BEGIN ATOMIC
    SELECT ctid, hashtext(key)
    FROM changes
    WHERE hashtextextended(tenant, index_id) = hashtextextended(wanted, owner)
      AND sequence > 0
      AND index_id = owner
      AND tenant = wanted;
END;
