"""create_index, rebuild, maintain, populate, verify and drop_index."""

import pytest

from tests.engine.harness import PAPER, SCORINGS, raises
from tests.support.corpora import Zipf

OBJECTS = """
    SELECT oid FROM pg_class UNION ALL SELECT oid FROM pg_proc UNION ALL SELECT oid FROM pg_trigger
    UNION ALL SELECT oid FROM pg_ts_dict ORDER BY 1
"""
SHAPE = """
    SELECT (SELECT count(*) FROM pg_attribute WHERE attrelid = 'docs'::regclass) AS columns,
           (SELECT count(*) FROM pg_index WHERE indrelid = 'docs'::regclass) AS indexes
"""
DO_NOTHING = "LANGUAGE plpgsql AS 'BEGIN RETURN coalesce(NEW, OLD); END'"


def behind_the_triggers(db, statement):
    """Write while the triggers fire but do nothing, which leaves no trace in the catalog."""
    functions = db.run("""
        SELECT DISTINCT tgfoid::regproc::text AS name, pg_get_functiondef(tgfoid) AS definition
        FROM pg_trigger WHERE tgrelid = 'docs'::regclass""")
    with db.transaction():
        for name, _ in functions:
            db.run(f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger {DO_NOTHING}")
        db.run(statement)
        for _, definition in functions:
            db.run(definition)


def test_the_indexes_view_shows_the_defaults(db):
    db.index(PAPER)
    status = db.status()._asdict()
    assert status.pop("size") > 0
    assert status == {
        "name": "docs",
        "source": "docs",
        "key": "id",
        "columns": ["body"],
        "weights": [1],
        "tenant": None,
        "language": "english",
        "stop_words": None,
        "lexicon": None,
        "tf": "relative",
        "idf": "padded",
        "state": "ready",
        "problem": None,
        "rows": 3,
        "pending": 0,
        "needs_maintenance": False,
    }


def test_the_table_gets_no_column_or_index(db):
    db.table(PAPER)
    before = db.run(SHAPE)
    db.create_index("docs", "docs", ["body"])
    assert db.run(SHAPE) == before


def test_a_creation_can_be_rolled_back(db):
    db.table(PAPER)
    before = db.run(OBJECTS)
    with db.transaction(commit=False):
        db.create_index("docs", "docs", ["body"])
        db.insert([("D4", "otter")])
        assert db.keys("otter") == ["D4"]
    assert db.run(OBJECTS) == before


def test_drop_leaves_the_table_and_its_other_index(db):
    db.index(PAPER)
    before = db.run(OBJECTS)
    db.create_index("second", "docs", ["body"])
    db.drop_index("second")
    assert db.run(OBJECTS) == before
    db.insert([("D4", "otter")])
    assert db.keys("otter") == ["D4"]
    assert db.run("SELECT DISTINCT index_name FROM simsearch.postings") == [("docs",)]


def test_a_dropped_name_starts_afresh(db):
    db.index(PAPER)
    db.drop_index("docs")
    db.drop_index("docs", if_exists=True)
    db.run("DELETE FROM docs WHERE id <> 'D2'")
    db.create_index("docs", "docs", ["body"])
    assert db.keys("gold truck") == ["D2"]


@pytest.mark.parametrize("function", ["rebuild", "maintain", "drop_index"])
def test_in_a_transaction_that_has_written(db, function):
    db.index(PAPER)
    with db.transaction():
        db.insert([("D4", "otter")])
        db.call(function, "docs")
        db.insert([("D5", "otter")])
    if function == "drop_index":
        db.create_index("docs", "docs", ["body"])
    assert db.keys("otter") == ["D4", "D5"]
    assert db.verify("docs") == []


def test_rebuild_changes_the_settings_given_and_keeps_the_rest(db):
    db.index(Zipf(8).texts(100), language="simple", tf="log")
    db.rebuild("docs", idf="smooth")
    db.insert([(101, "wa wb wq")])
    status = db.status()
    assert (status.language, status.tf, status.idf) == ("simple", "log", "smooth")
    db.check_search(db.oracle("log", "smooth"), "wa wq")


def test_rebuild_changes_the_columns(db):
    db.run("CREATE TABLE docs (id int PRIMARY KEY, title text, body text)")
    db.insert([(1, "otter", "river")])
    db.create_index("docs", "docs", ["body"])
    db.rebuild("docs", columns=["title", "body"], weights=[2, 1])
    assert db.stored_counts() == {"1": {"otter": 2, "river": 1}}
    db.rebuild("docs", columns=["title"], weights=[1])
    db.run("ALTER TABLE docs DROP body; UPDATE docs SET title = 'seal'")
    assert db.stored_counts() == {"1": {"seal": 1}}


def test_rebuild_resets_settings(db):
    db.run("CREATE TABLE lemmas AS VALUES ('geese', 'goose')")
    db.index(["the geese"], stop_words=[], lexicon="lemmas")
    assert db.stored_counts() == {"1": {"the": 1, "goose": 1}}
    db.rebuild("docs", reset=["stop_words", "lexicon"])
    assert db.stored_counts() == {"1": {"gees": 1}}


def test_maintain_folds_what_is_pending_and_changes_no_result(db):
    zipf = Zipf(9)
    db.index(zipf.texts(200), language="simple")
    with db.transaction("SERIALIZABLE"):
        db.insert(enumerate(zipf.texts(100), 201))
        db.run("DELETE FROM docs WHERE id < 50")
    assert db.status().pending > 0
    oracle = db.oracle()
    db.check_search(oracle, "wa wq wz")
    db.maintain("docs")
    assert (db.status().pending, db.status().needs_maintenance) == (0, False)
    for scoring in SCORINGS:
        db.check_search(oracle, "wa wq wz", **scoring)


def test_populate_fills_in_batches_between_writes(db):
    db.index(Zipf(10).texts(100), language="simple", populate=False)
    assert db.scalar("populate_step", "docs", batch_size=30) == 30
    db.run("UPDATE docs SET body = 'wq otter' WHERE id IN (5, 95); DELETE FROM docs WHERE id IN (6, 96)")
    db.run("UPDATE docs SET id = -id WHERE id = 97; UPDATE docs SET id = 500 WHERE id = 7")
    assert db.status().state == "populating"
    with raises("SS006", "docs"):
        db.search("docs", "wa")
    db.run("CALL simsearch.populate('docs', batch_size => 30)")
    assert db.scalar("populate_step", "docs") == 0
    db.check_search(db.oracle(), "wa wq otter", top=None)
    assert db.verify("docs") == []


@pytest.mark.parametrize(
    ("damage", "key"),
    [
        ("INSERT INTO docs VALUES ('D4', 'otter')", "D4"),
        ("INSERT INTO docs VALUES ('D4', NULL)", "D4"),
        ("DELETE FROM docs WHERE id = 'D1'", "D1"),
        ("UPDATE docs SET body = 'otter' WHERE id = 'D2'", "D2"),
        ("UPDATE docs SET body = body || ' silver' WHERE id = 'D2'", "D2"),
    ],
)
def test_verify_reports_damage_and_rebuild_mends_it(db, damage, key):
    db.index(PAPER)
    assert db.verify("docs") == []
    behind_the_triggers(db, damage)
    problems = db.verify("docs")
    assert {row.key for row in problems} - {None} == {key}
    assert all(row.problem for row in problems)
    db.rebuild("docs")
    assert db.verify("docs") == []


def test_a_disabled_trigger_stops_queries_until_a_rebuild(db):
    db.index(PAPER)
    db.run("ALTER TABLE docs DISABLE TRIGGER USER; INSERT INTO docs VALUES ('D4', 'otter')")
    assert db.status().state == "stale"
    with raises("SS005", "docs") as caught:
        db.search("docs", "otter")
    assert "rebuild" in caught.value.diag.message_hint.lower()
    cause, *differences = db.verify("docs")
    assert "trigger" in cause.problem
    assert {(row.key, row.term) for row in differences} == {("D4", None), ("D4", "otter")}
    db.rebuild("docs")
    db.insert([("D5", "otter")])
    assert db.keys("otter") == ["D4", "D5"]
