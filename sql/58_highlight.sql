-- Marks the words of a document that the analyser reduces to a term of the query.

CREATE OR REPLACE FUNCTION html_escape(plain text) RETURNS text IMMUTABLE
RETURN replace(replace(replace(replace(replace(
    plain COLLATE "C", '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;'), '''', '&#x27;');

CREATE OR REPLACE FUNCTION mark_matches(
    owner int, body text, query text, start_mark text, end_mark text, escape boolean
) RETURNS text LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    index indexes := index_by_id(owner);
    asked text[] := (terms_of_texts(index, ARRAY[query], false)).terms;
    ideograph text := '[' || ideographs() || ']';
    -- Words as they are typed, single ideographs, and whatever lies between.
    pattern text := word_pattern(
        letters(), digits(), marks() || invisibles(), '''‘’‛'
    ) || '|' || ideograph || '[' || marks() || invisibles() || ']*|[ ]+|.';
    pieces text[];
    spellings text[];
    distinct_spellings text[];
BEGIN
    IF body IS NULL OR body = '' THEN
        RETURN body;
    END IF;

    -- An ideograph spells a bigram with the next one, or a word if it stands alone.
    SELECT array_agg(piece), array_agg(spelling) INTO pieces, spellings
    FROM (
        SELECT piece, CASE
            WHEN is_ideograph AND lead(is_ideograph) OVER () THEN piece || lead(piece) OVER ()
            WHEN is_ideograph AND lag(is_ideograph) OVER () THEN ''
            ELSE piece
        END AS spelling
        FROM (
            SELECT match[1] AS piece,
                   octet_length(match[1]) > 2 AND match[1] ~ ('^' || ideograph) AS is_ideograph
            FROM regexp_matches(body COLLATE "C", pattern, 'g') AS match
        ) AS split
    ) AS spelt;
    distinct_spellings := ARRAY(SELECT DISTINCT unnest(spellings) COLLATE "C");

    RETURN (
        SELECT string_agg(concat(
            CASE WHEN is_marked AND NOT was_marked THEN start_mark END,
            CASE WHEN escape IS FALSE THEN piece ELSE html_escape(piece) END,
            CASE WHEN is_marked AND NOT next_is_marked THEN end_mark END
        ), '')
        FROM (
            SELECT piece, is_marked, lag(is_marked, 1, false) OVER () AS was_marked,
                   lead(is_marked, 1, false) OVER () AS next_is_marked
            FROM (
                SELECT piece, matches OR lag(matches AND spelling <> piece, 1, false) OVER () AS is_marked
                FROM (
                    SELECT piece, spelling, spelling IN (
                        SELECT listed
                        FROM ROWS FROM (
                            unnest(distinct_spellings), analyse_texts(index, distinct_spellings, '{1}')
                        ) AS analysed (listed, document, terms, counts), unnest(terms) AS term
                        WHERE (term IN (SELECT unnest(asked))) IS TRUE
                    ) AS matches
                    FROM unnest(pieces, spellings) AS split (piece, spelling)
                ) AS matched
            ) AS marked
        ) AS neighboured
    );
END
$$;
