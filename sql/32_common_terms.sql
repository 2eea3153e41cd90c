-- The pages of common_terms. Term id is at [page_of(id)][slot_of(id)], and a corpus's pages have no gaps.

CREATE OR REPLACE FUNCTION common_ids() RETURNS int IMMUTABLE RETURN 256 * 48;
CREATE OR REPLACE FUNCTION page_of(id int) RETURNS int IMMUTABLE RETURN ((id - 1) >> 8) + 1;
CREATE OR REPLACE FUNCTION slot_of(id int) RETURNS int IMMUTABLE RETURN ((id - 1) & 255) + 1;

CREATE OR REPLACE FUNCTION patched_page(page int[], ids int[], dfs int[]) RETURNS int[]
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    FOR item IN 1 .. cardinality(ids) LOOP
        page[slot_of(ids[item])] := dfs[item];
    END LOOP;
    RETURN page;
END
$$;

CREATE OR REPLACE FUNCTION store_common_dfs(corpus_id int, ids int[], new_dfs int[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    MERGE INTO common_terms
    USING (
        SELECT page_of(id) AS page, array_agg(id) AS ids, array_agg(df) AS dfs
        FROM (SELECT unnest(store_common_dfs.ids), unnest(new_dfs)) AS changed (id, df)
        WHERE id <= common_ids()
        GROUP BY 1
    ) AS changed
    ON common_terms.corpus = corpus_id AND common_terms.page = changed.page
    WHEN MATCHED THEN UPDATE SET dfs = patched_page(common_terms.dfs, changed.ids, changed.dfs)
    WHEN NOT MATCHED THEN INSERT VALUES (
        corpus_id, changed.page, patched_page(array_fill(0, '{256}'), changed.ids, changed.dfs)
    );
END
$$;

-- All pages of a corpus, overlaid with these changes.
CREATE OR REPLACE FUNCTION live_common_dfs(corpus_id int, ids int[], live_dfs int[]) RETURNS int[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    pages int[] := ARRAY(SELECT dfs FROM common_terms WHERE corpus = corpus_id ORDER BY page);
BEGIN
    FOR item IN 1 .. coalesce(cardinality(ids), 0) LOOP
        CONTINUE WHEN ids[item] > common_ids();
        pages[page_of(ids[item])][slot_of(ids[item])] := live_dfs[item];
    END LOOP;
    RETURN pages;
END
$$;
