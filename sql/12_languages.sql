-- An index's stop words, stemmer and lexicon, worked out once when it is made.

-- PostgreSQL 15 to 17 stem alike. Any later major version is assumed to differ, as 18 does.
CREATE OR REPLACE FUNCTION stemmer_edition(language text) RETURNS int STABLE
RETURN CASE language
    WHEN 'simple' THEN 0
    ELSE greatest(current_setting('server_version_num')::int / 10000, 17)
END;

CREATE OR REPLACE FUNCTION languages() RETURNS text[] STABLE
RETURN 'simple'::text || ARRAY(
    SELECT left(dictname, -length('_stem')) COLLATE "default"
    FROM pg_ts_dict
    WHERE dictnamespace = 'pg_catalog'::regnamespace AND dictname ~ '_stem$'
    ORDER BY dictname
);

-- The server's own dictionary drops the language's stop words. A list of the user's needs one that drops
-- none.
CREATE OR REPLACE FUNCTION stemmer_for(language text, has_own_stop_words boolean) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    dictionary text := language || '_stem';
BEGIN
    IF language = 'simple' THEN
        RETURN NULL;
    ELSIF NOT has_own_stop_words THEN
        RETURN format('pg_catalog.%I', dictionary);
    END IF;
    BEGIN
        EXECUTE format(
            'CREATE TEXT SEARCH DICTIONARY %I (template = snowball, language = %L)', dictionary, language
        );
    EXCEPTION WHEN unique_violation OR duplicate_object THEN
        NULL;
    END;
    RETURN format('simsearch_private.%I', dictionary);
END
$$;

-- The server's lists lack contractions, and spellings that folding or a keyboard changes.
CREATE OR REPLACE FUNCTION more_stop_words(language text) RETURNS text[] IMMUTABLE
RETURN string_to_array(CASE language
    WHEN 'english' THEN
        'aren''t can''t couldn''t didn''t doesn''t don''t hadn''t hasn''t haven''t isn''t mightn''t mustn''t '
        'needn''t shan''t shouldn''t wasn''t weren''t won''t wouldn''t he''d he''ll i''d i''ll i''m i''ve '
        'it''d it''ll she''d she''ll should''ve that''ll they''d they''ll they''re they''ve we''d we''ll '
        'we''re we''ve you''d you''ll you''re you''ve'
    WHEN 'german' THEN 'dass'
    WHEN 'russian' THEN 'всё её ещё неё нём чём'
END, ' ');

CREATE OR REPLACE FUNCTION stop_set(stop_words text[]) RETURNS jsonb STABLE
RETURN (
    SELECT coalesce(jsonb_object_agg(word, true), '{}') FROM unnest(stop_words) AS given, words(given) AS word
);

-- Copies a lexicon. An entry that is not a single word could never match, and is left out.
CREATE OR REPLACE FUNCTION store_lemmas(index_id int, words_and_lemmas text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    clash record;
BEGIN
    WITH folded AS MATERIALIZED (
        SELECT ARRAY(SELECT * FROM words(entry[1])) COLLATE "C" AS spelling,
               array_to_string(ARRAY(SELECT * FROM words(entry[2])), ' ') COLLATE "C" AS lemma
        FROM (
            SELECT array_agg(cell ORDER BY position)
            FROM unnest(words_and_lemmas) WITH ORDINALITY AS cells (cell, position)
            GROUP BY (position - 1) / 2
        ) AS entries (entry)
    ),
    meanings AS (
        SELECT spelling[1] AS word, min(lemma) AS lemma, max(lemma) AS other_lemma
        FROM folded
        WHERE cardinality(spelling) = 1 AND lemma <> ''
        GROUP BY spelling[1]
    ),
    stored AS (
        INSERT INTO lemmas SELECT store_lemmas.index_id, word, lemma FROM meanings
    )
    SELECT * INTO clash FROM meanings WHERE lemma <> other_lemma LIMIT 1;

    IF FOUND THEN
        RAISE EXCEPTION 'the lexicon gives "%" two lemmas, "%" and "%"',
            clash.word, clash.lemma, clash.other_lemma
            USING ERRCODE = 'SS003', HINT = 'Keep one row for each word. Letter case makes no difference.';
    END IF;
END
$$;
