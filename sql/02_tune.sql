CREATE OR REPLACE FUNCTION tune(name text, fallback float8) RETURNS float8 STABLE
RETURN coalesce(current_setting('tune.' || name, true)::float8, fallback);
