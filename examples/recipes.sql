-- simsearch with nothing but psql. The script rolls back, so it leaves no table behind.
--
--     simsearch sql > install.sql        (once, on any machine)
--     psql -f install.sql -f examples/recipes.sql

\set ON_ERROR_STOP on
BEGIN;

CREATE TABLE recipes (
    id int PRIMARY KEY,
    title text NOT NULL,
    method text NOT NULL,
    vegetarian boolean NOT NULL
);

INSERT INTO recipes VALUES
    (1, 'Lentil soup', 'Simmer red lentils with onion, carrot and cumin, then blend.', true),
    (2, 'Chicken soup', 'Simmer a chicken with onion and carrot, then add noodles.', false),
    (3, 'Carrot cake', 'Grate the carrots into flour, sugar and eggs, and bake.', true);

SELECT simsearch.create_index('recipes', 'recipes', columns => '{title,method}', weights => '{2,1}');

\echo 'Best matches for a query:'
SELECT recipes.title
FROM simsearch.search('recipes', 'soup with noodles') AS hit
JOIN recipes ON recipes.id = hit.key::int
ORDER BY hit.rank;

\echo 'Vegetarian dishes like the chicken soup:'
SELECT recipes.title
FROM simsearch.similar_to('recipes', '2', among => ARRAY(SELECT id::text FROM recipes WHERE vegetarian)) AS hit
JOIN recipes ON recipes.id = hit.key::int
ORDER BY hit.rank;

-- A write is searchable at once, even before it commits.
INSERT INTO recipes VALUES (4, 'Soup of lentils', 'Simmer red lentils with carrot, onion and cumin, then blend.', true);

\echo 'Near-duplicates:'
SELECT key_a, key_b, round(score::numeric, 2) AS score
FROM simsearch.pairs('recipes', min_score => 0.8);

\echo 'The term that counts most in that match:'
SELECT term
FROM simsearch.explain_pair('recipes', '1', '4')
ORDER BY share DESC
LIMIT 1;

ROLLBACK;
