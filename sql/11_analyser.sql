-- From text to terms. Everything runs under the "C" collation, so the locale changes nothing.

-- A word, or dotted initials. Each argument is the inside of a character class.
CREATE OR REPLACE FUNCTION word_pattern(letters text, digits text, marks text, apostrophes text)
RETURNS text IMMUTABLE
RETURN replace(replace(replace(replace(replace(replace(
    '(?:Ⓛⓜ(?:ⒶⓁⓜ)*|Ⓓ(?:[.,:-]Ⓓ)*ⓜ)+|Ⓛⓜ(?:[.]Ⓛⓜ)+(?:[.]?Ⓐ[sS])?(?!Ⓦ)' COLLATE "C",
    'Ⓛ', '[' || letters || ']'),
    'Ⓓ', '[' || digits || ']'),
    'Ⓐ', '[' || apostrophes || ']'),
    'Ⓦ', '[' || letters || digits || marks || ']'),
    'ⓜ', CASE marks WHEN '' THEN '' ELSE '[Ⓜ]*' END),
    'Ⓜ', marks);

-- A match of word_pattern, less a final 's and the dots of initials.
CREATE OR REPLACE FUNCTION tidy(match text, digits text) RETURNS text IMMUTABLE
RETURN CASE
    WHEN strpos(match, '.') > 0 AND match !~ ('[' || digits || ']')
        THEN replace(regexp_replace(match, '''s$', ''), '.', '')
    WHEN match LIKE '%''s' THEN left(match, -2)
    ELSE match
END;

CREATE OR REPLACE FUNCTION fold_text(original text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    folded text COLLATE "C" := original;
BEGIN
    IF folded ~ ('[' || unassigned() || invisibles() || loners() || ']') THEN
        folded := regexp_replace(folded, '[' || unassigned() || ']', ' ', 'g');
        folded := regexp_replace(folded, '[' || invisibles() || ']', '', 'g');
        folded := regexp_replace(folded, '[' || loners() || ']', E' \\& ', 'g');
    END IF;
    -- normalize is quadratic in a run of marks. A word with this many is too long to keep in any case.
    IF octet_length(folded) > 256 THEN
        folded := regexp_replace(folded, '([' || marks() || ']{128})[' || marks() || ']+', E'\\1', 'g');
    END IF;

    SELECT string_agg(coalesce(case_folds() ->> letter, letter), '')
    INTO folded
    FROM string_to_table(normalize(folded, NFKC), NULL) AS letter;
    RETURN normalize(replace(folded, E'i\u0307', 'i'), NFKC);
END
$$;

CREATE OR REPLACE FUNCTION bigrams(run text) RETURNS SETOF text STABLE
BEGIN ATOMIC
    SELECT concat(this, next)
    FROM (
        SELECT match[1], lead(match[1]) OVER (), row_number() OVER ()
        FROM regexp_matches(run COLLATE "C", '.[' || marks() || ']*', 'g') AS match
    ) AS characters (this, next, position)
    WHERE next IS NOT NULL OR position = 1;
END;

CREATE OR REPLACE FUNCTION unicode_words(chunk text) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT unnest(CASE
            WHEN match[1] ~ ('^[' || ideographs() || ']') THEN ARRAY(SELECT * FROM bigrams(match[1]))
            ELSE ARRAY[tidy(match[1], digits())]
        END)
        FROM regexp_matches(
            fold_text(chunk) COLLATE "C",
            word_pattern(letters(), digits(), marks(), '''')
                || '|[' || ideographs() || '][' || ideographs() || marks() || ']*',
            'g'
        ) AS match
    );
END
$$;

-- The folded words of a chunk of text. The first two cases are only short cuts.
CREATE OR REPLACE FUNCTION words(chunk text) RETURNS SETOF text STABLE
BEGIN ATOMIC
    SELECT word
    FROM (
        SELECT unnest(CASE
            WHEN bare ~ '^(?:[a-z0-9]+|[0-9]+(?:[.,:-][0-9]+)+)$' THEN ARRAY[bare]
            WHEN octet_length(chunk) = length(chunk) THEN ARRAY(
                SELECT tidy(match[1], '0-9')
                FROM (SELECT regexp_matches(bare, word_pattern('a-z', '0-9', '', ''''), 'g')) AS found (match)
            )
            ELSE unicode_words(chunk)
        END)
        FROM (SELECT lower(btrim(chunk COLLATE "C", '.,"():;')) OFFSET 0) AS trimmed (bare)
    ) AS found (word)
    WHERE length(word) <= 100;
END;

-- A word's term, or NULL for a stop word.
CREATE OR REPLACE FUNCTION reduce(word text, stop_set jsonb, stemmer regdictionary, lemma text)
RETURNS text IMMUTABLE
RETURN CASE
    WHEN stop_set ? word THEN NULL
    WHEN lemma IS NOT NULL THEN CASE WHEN ts_lexize(stemmer, word) = '{}' THEN NULL ELSE lemma END
    WHEN stemmer IS NULL THEN word
    ELSE (ts_lexize(stemmer, word))[1]
END;

-- A chunk is hashed once for each of its words, so a long one goes by its digest.
CREATE OR REPLACE FUNCTION chunk_key(chunk text) RETURNS text STABLE
RETURN CASE
    WHEN octet_length(chunk) < 200 THEN chunk
    ELSE ' ' || encode(sha256(convert_to(chunk, 'UTF8')), 'hex')
END;

CREATE OR REPLACE FUNCTION chunks_of(body text) RETURNS text[] IMMUTABLE
RETURN string_to_array(replace(body COLLATE "C", E'\n', ' '), ' ');

-- The terms of a batch of documents, in order and numbered from 1. Each has as many texts as there are
-- weights.
--
-- The rules run once per distinct space-separated chunk. The dictionary that results is hashed once, and each
-- document in turn is joined to it and counted, which stays in the processor's cache. work_mem only has to
-- keep that hash in one piece: its size follows the batch's.
CREATE OR REPLACE FUNCTION analyse_texts(index indexes, texts text[], weights int[])
RETURNS TABLE (document int, terms text[], counts bigint[])
LANGUAGE plpgsql STABLE ROWS 1000 SET work_mem = '1GB' AS $$
DECLARE
    width int := cardinality(weights);
    stop_set jsonb := index.stop_set || '{}';
    stemmer regdictionary := index.stemmer;
    lexicon_id int := CASE WHEN index.lexicon IS NOT NULL THEN index.id END;
BEGIN
    RETURN QUERY
    WITH dictionary AS MATERIALIZED (
        SELECT key, reduce(word, stop_set, stemmer, lemma) COLLATE "C" AS term
        FROM (
            SELECT key, word, CASE WHEN lexicon_id IS NOT NULL THEN
                (SELECT lemma FROM lemmas WHERE index_id = lexicon_id AND lemmas.word = found.word)
            END AS lemma
            FROM (
                SELECT chunk, chunk_key(chunk) AS key
                FROM (SELECT unnest(chunks_of(body)) FROM unnest(texts) AS body) AS split (chunk)
                GROUP BY chunk
                OFFSET 0
            ) AS distinct_chunks, words(chunk) AS found (word)
            OFFSET 0
        ) AS looked_up
    )
    SELECT number, coalesce(packed.terms, '{}'), coalesce(packed.counts, '{}')
    FROM generate_series(1, cardinality(texts) / width) AS number, LATERAL (
        SELECT array_agg(term), array_agg(n)
        FROM (
            SELECT term, sum(weight) AS n
            FROM (
                SELECT weight, unnest(chunks_of(body))
                FROM (
                    SELECT weights[place], texts[(number - 1) * width + place]
                    FROM generate_series(1, width) AS place
                    OFFSET 0
                ) AS given (weight, body)
            ) AS split (weight, chunk)
            JOIN dictionary ON key = chunk_key(chunk)
            WHERE term IS NOT NULL
            GROUP BY term
        ) AS counted
    ) AS packed (terms, counts);
END
$$;
