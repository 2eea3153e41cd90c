-- Checks of the arguments that several functions share.

CREATE OR REPLACE FUNCTION require(
    condition boolean, message text, hint text DEFAULT NULL, code text DEFAULT 'SS003'
) RETURNS void LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF condition THEN
        RETURN;
    ELSIF hint IS NULL THEN
        RAISE EXCEPTION USING ERRCODE = code, MESSAGE = message;
    END IF;
    RAISE EXCEPTION USING ERRCODE = code, MESSAGE = message, HINT = hint;
END
$$;

-- One of the choices, in any letter case. NULL is the first.
CREATE OR REPLACE FUNCTION choice(argument text, given text, choices text[]) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    chosen text := coalesce(lower(given COLLATE "C"), choices[1]);
BEGIN
    IF chosen <> ALL (choices) THEN
        RAISE EXCEPTION 'unknown % "%"', argument, given
            USING ERRCODE = 'SS003', HINT = format('Choose from: %s.', array_to_string(choices, ', '));
    END IF;
    RETURN chosen;
END
$$;

CREATE OR REPLACE FUNCTION checked_measure(given text) RETURNS measure STABLE
RETURN choice('measure', given, enum_range(NULL::measure)::text[])::measure;

CREATE OR REPLACE FUNCTION checked_alpha(measure measure, alpha float8) RETURNS float8
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF alpha IS NULL THEN
        RETURN 0.5;
    END IF;
    PERFORM require(measure = 'dice', format('alpha is for dice only, not for %s', measure),
                    'Leave alpha out, or choose the measure dice.');
    PERFORM require(alpha BETWEEN 0 AND 1, format('alpha must be from 0 to 1, not %s', alpha));
    -- Less would change no score, and could underflow.
    RETURN CASE WHEN alpha < 1e-100 THEN 0 ELSE alpha END;
END
$$;

CREATE OR REPLACE FUNCTION checked_min_score(min_score float8) RETURNS float8
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF min_score < 0 OR min_score >= 'Infinity' THEN
        RAISE EXCEPTION 'min_score must be a number from 0 up, not %', min_score USING ERRCODE = 'SS003';
    END IF;
    -- No score lies between 0 and 1e-12, or near 1e100. The bounds can then neither underflow nor overflow.
    RETURN CASE WHEN min_score > 0 THEN least(greatest(min_score, 1e-13), 1e100) ELSE 0 END;
END
$$;

CREATE OR REPLACE FUNCTION refuse_key(index_name text, key text) RETURNS void STABLE
RETURN require(false, format('index "%s" has no key "%s"', index_name, key),
               'Give the key of a row that you can see, as its column prints it.', 'SS004');

CREATE OR REPLACE FUNCTION check_count(argument text, given int, minimum int) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF given < minimum THEN
        RAISE EXCEPTION '% must be at least %, not %', argument, minimum, given USING ERRCODE = 'SS003';
    END IF;
END
$$;
