"""Keys, several columns with weights, and which updates concern the index."""

import uuid

import pytest

from tests.engine.harness import SCORINGS, raises
from tests.support.corpora import Zipf, counts
from tests.support.oracle import Oracle, assert_same_hits

ROWS_WRITTEN = """
    SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_xact_user_tables WHERE schemaname <> 'public'
"""


def weighted(title, body):
    return counts(f"{title} " * 3 + body)


@pytest.fixture
def articles(db):
    zipf = Zipf(4, vocabulary=300)
    rows = [(key, zipf.text(3), zipf.text(), 0) for key in range(150)]
    db.run("CREATE TABLE docs (id int PRIMARY KEY, title varchar(100), body text, views int)")
    db.insert(rows[:100])
    db.create_index("docs", "docs", ["title", "body"], weights=[3, 1], language="simple", tf="log")
    db.insert(rows[100:])
    return Oracle({key: weighted(title, body) for key, title, body, _ in rows}, tf="log")


def test_a_weight_multiplies_its_columns_counts(db, articles):
    assert db.stored_counts() == articles.rows
    for scoring in SCORINGS:
        db.check_similar(articles, 120, **scoring)


def test_one_text_is_a_query_of_weight_one(db, articles):
    for scoring in SCORINGS:
        db.check_search(articles, "wd wd wk", **scoring)


def test_a_query_of_one_text_per_column(db, articles):
    for scoring in SCORINGS:
        expected = articles.search(weighted("wd wk", "wd wz"), top=None, **scoring)
        assert_same_hits(db.search("docs", ["wd wk", "wd wz"], **scoring), expected)
    assert db.search("docs", [None, "wd wz"]) == db.search("docs", "wd wz")
    assert db.search("docs", list(db.run("SELECT title, body FROM docs WHERE id = 5")[0]))[0] == ("5", 1, 1)
    with raises("SS003"):
        db.search("docs", ["one", "too", "many"])


def test_words_do_not_join_across_columns(db):
    db.run(
        "CREATE TABLE docs (id int PRIMARY KEY, a text, b text); INSERT INTO docs VALUES (1, 'x東', '京y')"
    )
    db.create_index("docs", "docs", ["a", "b"], language="simple")
    assert db.stored_counts() == {"1": {"x": 1, "東": 1, "京": 1, "y": 1}}


@pytest.mark.parametrize("change", ["views = views + 1", "id = id, title = title, body = body || ''"])
def test_an_update_that_leaves_the_text_alone_does_no_index_work(db, articles, change):
    with db.transaction():
        db.run("SET CONSTRAINTS ALL IMMEDIATE")
        before = db.value(ROWS_WRITTEN)
        db.run(f"UPDATE docs SET {change}")
        assert db.value(ROWS_WRITTEN) == before
        db.run("UPDATE docs SET body = 'otter' WHERE id = 1")
        assert db.value(ROWS_WRITTEN) > before


def test_text_that_the_hosts_trigger_sets_is_indexed(db, articles):
    db.run("""
        CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN NEW.body = ''otter''; RETURN NEW; END';
        CREATE TRIGGER stamp BEFORE UPDATE ON docs FOR EACH ROW EXECUTE FUNCTION stamp();
        UPDATE docs SET views = 1 WHERE id = 7""")
    assert db.keys("otter") == ["7"]


def test_a_generated_column(db):
    db.run("CREATE TABLE docs (id int PRIMARY KEY, a text, body text GENERATED ALWAYS AS (a || 'er') STORED)")
    db.create_index("docs", "docs", ["body"])
    db.run("INSERT INTO docs VALUES (1, 'riv'); UPDATE docs SET a = 'ott'")
    assert (db.keys("otter"), db.keys("river")) == (["1"], [])


def test_a_new_expression_for_a_generated_column_makes_the_index_stale(db):
    if db.connection.info.server_version < 170000:
        pytest.skip("SET EXPRESSION came with PostgreSQL 17")
    db.run("CREATE TABLE docs (id int PRIMARY KEY, a text, body text GENERATED ALWAYS AS (a || 'er') STORED)")
    db.insert([(1, "ott")])
    db.create_index("docs", "docs", ["body"])
    db.run("ALTER TABLE docs ALTER body SET EXPRESSION AS (a || 'oman')")
    with raises("SS005"):
        db.search("docs", "ottoman")
    db.rebuild("docs")
    assert db.keys("ottoman") == ["1"]


@pytest.mark.parametrize(
    ("key_type", "keys"),
    [
        ("smallint", [-3, 10, 9]),
        ("bigint", [2**63 - 1, -(2**63), 0]),
        ("uuid", [uuid.UUID(int=n << 120) for n in (200, 3, 17)]),
        ("varchar(9)", ["007", "7", " 7"]),
        ("text", ["b", "", "B", "é", "a b", "NULL", "k" * 2000]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_keys_travel_as_text_and_break_ties_bytewise(db, key_type, keys):
    db.index({keys[0]: "otter"}, key_type)
    db.insert((key, "otter") for key in keys[1:])
    in_order = sorted(map(str, keys))
    assert db.keys("otter") == in_order
    assert [hit.key for hit in db.similar_to("docs", in_order[0])] == in_order[1:]
    assert db.keys("otter", among=in_order[1:2]) == in_order[1:2]
    assert {row.representative for row in db.groups("docs")} == {str(min(keys))}


def test_a_unique_column_serves_as_the_key(db):
    db.run("CREATE TABLE docs (id int PRIMARY KEY, slug text NOT NULL UNIQUE, body text)")
    db.create_index("docs", "docs", ["slug", "body"], key="slug")
    db.insert([(1, "otters", "river")])
    assert db.keys("otter") == db.keys("river") == ["otters"]
