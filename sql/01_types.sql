-- The values that functions pass to one another. Nothing stores them. A type cannot be replaced, so a release
-- that changes one drops it first, with CASCADE, in a migration.

DO $$
BEGIN
    IF to_regtype('simsearch_private.target') IS NOT NULL THEN
        RETURN;
    END IF;

    CREATE TYPE measure AS ENUM ('cosine', 'jaccard', 'dice', 'overlap', 'overlap_max', 'bm25');

    -- An index that the caller may read, and what it takes to ask its table which rows the caller sees.
    CREATE TYPE target AS (
        index_id int,
        name text,
        source regclass,
        source_name text,
        key_column text,
        key_kind text,          -- int8, uuid or text
        tenant_column text,
        tenant_kind text
    );

    -- A corpus as one statement sees it: what is folded, overlaid with the log.
    CREATE TYPE snapshot AS (
        index_id int,
        corpus int,
        tf tf,
        idf idf,
        size bigint,
        mean_length float8,
        least_norm float8,
        greatest_norm float8,
        fresh tid[],            -- rows of the log that hold a document's current version
        gone int[],             -- folded documents that were replaced or deleted
        changed_df jsonb,       -- the live df of each term of those two
        common_dfs int[],       -- the live df of each common term
        suspects int[]          -- folded documents whose bounds cannot be trusted
    );

    -- The arguments of search and similar_to, as given. The query is texts or, failing that, a key.
    CREATE TYPE request AS (
        texts text[],
        is_per_column boolean,
        key text,
        measure text,
        alpha float8,
        min_score float8,
        budget int
    );

    -- A query, ready to score. The arrays run in parallel, by id, over the terms that folded documents hold.
    CREATE TYPE query AS (
        measure measure,
        alpha float8,
        square float8,          -- a, the squared norm
        ids int[],
        dfs int[],
        idfs float8[],
        factors float8[]        -- what a document's tf, or its BM25 saturation, is multiplied by
    );

    -- By class of norms, what turns a bound on the cosine into one on the measure; and the largest of each.
    CREATE TYPE gains AS (within float8[], onward float8[], best_within float8, best_onward float8);

    CREATE TYPE hit AS (key text COLLATE "C", score float8);

    -- What a build asks of the table's owner: statements to run before and after a query.
    CREATE TYPE build AS (index_id int, beforehand text[], query text, afterwards text[]);
END
$$;
