"""Each refusal has its SQLSTATE, names its cause, hints at the fix and leaves nothing half made."""

import re

import pytest

from tests.engine.harness import PAPER, raises

TABLES = """
    CREATE TABLE wide (
        id int PRIMARY KEY, body text, title text, repeated int NOT NULL, optional int UNIQUE,
        price numeric NOT NULL UNIQUE, partial int NOT NULL, org text);
    CREATE UNIQUE INDEX ON wide (partial) WHERE partial > 0;
    CREATE TABLE keyless (body text);
    CREATE TABLE two_keys (a int, b int, body text, PRIMARY KEY (a, b));
    CREATE VIEW a_view AS TABLE docs;
    CREATE TABLE parent (id int PRIMARY KEY, body text);
    CREATE TABLE child (PRIMARY KEY (id)) INHERITS (parent);
    CREATE TABLE whole (id int PRIMARY KEY, body text) PARTITION BY RANGE (id);
    CREATE TABLE a_partition PARTITION OF whole DEFAULT;
    CREATE UNLOGGED TABLE not_logged (id int PRIMARY KEY, body text);
    CREATE TEMPORARY TABLE fleeting (id int PRIMARY KEY, body text);
    CREATE TABLE deferring (id int PRIMARY KEY DEFERRABLE, body text);
"""
STATE = """
    SELECT (SELECT count(*) FROM pg_trigger) AS triggers, (SELECT count(*) FROM pg_proc) AS functions,
           ARRAY(SELECT (name, columns, weights, language, tf, idf, state)::text FROM simsearch.indexes)
"""
# Each function that reads an index, with what it needs after the name.
QUERIES = {
    "search": ["gold"],
    "similar_to": ["D1"],
    "similarity": ["gold", "gold"],
    "terms": ["gold"],
    "keywords": ["D1"],
    "explain": ["gold", "D1"],
    "explain_pair": ["D1", "D2"],
    "pair_scores": ["D1", "D2"],
    "pairs": [],
    "groups": [],
}
OTHERS = {"highlight": ["gold", "gold"]} | {
    function: [] for function in ("verify", "rebuild", "maintain", "populate_step", "drop_index")
}
BAD_SETTINGS = [
    ({"tf": "squared"}, "squared"),
    ({"idf": "inverse"}, "inverse"),
    ({"language": "klingon"}, "klingon"),
    ({"columns": ["missing"]}, "missing"),
    ({"columns": []}, "column"),
    ({"columns": ["body", None]}, "column"),
    ({"columns": ["body", "body"]}, ""),
    ({"weights": [1, 2]}, "weight"),
    ({"weights": [0]}, "weight"),
    ({"weights": [-1]}, "weight"),
    ({"lexicon": "keyless"}, "lexicon"),
]


@pytest.fixture(scope="module")
def db(module_db):
    module_db.index(PAPER)
    module_db.run(TABLES)
    return module_db


def refuses(db, sqlstate, naming, function, /, *positional, **named):
    before = db.run(STATE)
    with raises(sqlstate, naming) as caught:
        db.call(function, *positional, **named)
    # A message that states the rule needs no further hint.
    diagnostic = caught.value.diag
    assert diagnostic.message_hint or re.search(r"\b(must|needs)\b", diagnostic.message_primary)
    assert db.run(STATE) == before


@pytest.mark.parametrize("function", QUERIES | OTHERS)
def test_an_unknown_index(db, function):
    refuses(db, "SS001", "nowhere", function, "nowhere", *(QUERIES | OTHERS)[function])


def test_a_name_that_is_taken(db):
    refuses(db, "SS002", "docs", "create_index", "docs", "wide", ["body"])


@pytest.mark.parametrize("name", [None, "", "n" * 70, "я" * 32], ids=["null", "empty", "long", "wide"])
def test_a_bad_name(db, name):
    refuses(db, "SS003", "name", "create_index", name, "wide", ["body"])


@pytest.mark.parametrize(("settings", "naming"), BAD_SETTINGS, ids=str)
def test_bad_settings(db, settings, naming):
    refuses(db, "SS003", naming, "create_index", "new", "wide", **{"columns": ["body"], **settings})
    refuses(db, "SS003", naming, "rebuild", "docs", **settings)
    assert db.keys("silver") == ["D2"]


def test_resetting_what_is_no_setting(db):
    refuses(db, "SS003", "colour", "rebuild", "docs", reset=["colour"])


@pytest.mark.parametrize(
    ("source", "settings", "naming"),
    [
        ("keyless", {}, "key"),
        ("two_keys", {}, "key"),
        ("two_keys", {"key": "a"}, "unique"),
        ("wide", {"key": "missing"}, "missing"),
        ("wide", {"key": "repeated"}, "repeated"),
        ("wide", {"key": "optional"}, "optional"),
        ("wide", {"key": "partial"}, "partial"),
        ("wide", {"key": "price"}, "price"),
        ("wide", {"tenant": "missing"}, "missing"),
        ("wide", {"tenant": "org"}, "org"),
    ],
    ids=str,
)
def test_a_bad_key_or_tenant(db, source, settings, naming):
    refuses(db, "SS003", naming, "create_index", "new", source, ["body"], **settings)


def test_a_column_that_is_not_text(db):
    refuses(db, "SS003", "price", "create_index", "new", "wide", ["price"])


@pytest.mark.parametrize(
    "source", ["a_view", "parent", "child", "a_partition", "not_logged", "fleeting", "deferring"]
)
def test_a_table_that_could_not_be_kept_exact(db, source):
    refuses(db, "SS007", "", "create_index", "new", source, ["body"], key="id")


@pytest.mark.parametrize(
    "call", [("create_index", "new", "docs", ["body"]), ("rebuild", "docs"), ("maintain", "docs")], ids=str
)
def test_building_above_read_committed(db, call):
    with raises("SS007", "READ COMMITTED"), db.transaction("REPEATABLE READ", commit=False):
        db.call(*call)


@pytest.mark.parametrize(
    ("arguments", "naming"),
    [
        ({"measure": "euclid"}, "euclid"),
        ({"top": -1}, "top"),
        ({"budget": 0}, "budget"),
        ({"min_score": float("nan")}, "min_score"),
        ({"measure": "dice", "alpha": 1.5}, "alpha"),
        ({"measure": "dice", "alpha": -0.1}, "alpha"),
        ({"measure": "dice", "alpha": float("nan")}, "alpha"),
        ({"measure": "cosine", "alpha": 0.3}, "alpha"),
        ({"tenant": "acme"}, "tenant"),
    ],
    ids=str,
)
def test_bad_search_arguments(db, arguments, naming):
    refuses(db, "SS003", naming, "search", "docs", "gold", **arguments)
    refuses(db, "SS003", naming, "search", "docs", "unheard", **arguments)
    refuses(db, "SS003", naming, "similar_to", "docs", "D1", **arguments)
    if arguments.keys() <= {"measure", "alpha", "tenant"}:
        refuses(db, "SS003", naming, "similarity", "docs", "gold", "gold", **arguments)


@pytest.mark.parametrize(
    ("arguments", "naming"),
    [
        ({"measure": "bm25"}, "bm25"),
        ({"measure": "euclid"}, "euclid"),
        ({"min_score": float("nan")}, "min_score"),
        ({"tenant": "acme"}, "tenant"),
    ],
    ids=str,
)
@pytest.mark.parametrize("function", ["pairs", "groups"])
def test_bad_pair_arguments(db, function, arguments, naming):
    refuses(db, "SS003", naming, function, "docs", **arguments)


@pytest.mark.parametrize(("part", "parts"), [(3, 2), (0, 2), (0, 0)])
def test_a_part_that_is_not_one_of_the_parts(db, part, parts):
    refuses(db, "SS003", "part", "pairs", "docs", part=part, parts=parts)


@pytest.mark.parametrize(
    "call",
    [
        ("similar_to", "D9"),
        ("keywords", "D9"),
        ("explain", "gold", "D9"),
        ("explain_pair", "D1", "D9"),
        ("explain_pair", "D9", "D1"),
        ("pair_scores", "D1", "D9"),
    ],
    ids=str,
)
def test_an_unknown_key(db, call):
    refuses(db, "SS004", "D9", call[0], "docs", *call[1:])


@pytest.mark.parametrize("key", ["1", "one", "9" * 30, None])
def test_a_key_that_the_integer_column_does_not_or_cannot_hold(db, key):
    with raises("SS004"), db.transaction(commit=False):
        db.create_index("wide", "wide", ["body"])
        db.similar_to("wide", key)


@pytest.mark.parametrize("function", QUERIES)
def test_a_stale_index(db, function):
    with raises("SS005", "docs"), db.transaction(commit=False):
        db.run("ALTER TABLE docs DISABLE TRIGGER USER")
        db.call(function, "docs", *QUERIES[function])


@pytest.mark.parametrize("function", QUERIES)
def test_an_index_that_is_not_filled_yet(db, function):
    with raises("SS006", "docs"), db.transaction(commit=False):
        db.rebuild("docs", populate=False)
        db.call(function, "docs", *QUERIES[function])
