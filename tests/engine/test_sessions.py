"""What a session sets, or does around a write, changes no result and fails no write."""

import pytest

from tests.support.corpora import Zipf


@pytest.mark.parametrize(
    "setting",
    [
        "client_encoding = 'LATIN1'",
        "array_nulls = off",
        "quote_all_identifiers = on",
        "standard_conforming_strings = off",
        "extra_float_digits = -10",
        "enable_tidscan = off; SET enable_indexscan = off; SET enable_nestloop = off",
    ],
)
def test_a_setting(db, setting):
    db.index(["привет gold", "silver truck", "gold truck"])
    db.run(f"SET {setting}")
    db.run("UPDATE docs SET body = body || ' fire' WHERE id = 1")
    db.run("INSERT INTO docs VALUES (4, 'fire')")
    with db.transaction("REPEATABLE READ"):
        db.run("DELETE FROM docs WHERE id = 1")
        db.run("INSERT INTO docs VALUES (5, 'silver truck')")
        assert db.keys("fire") == ["4"]
        assert db.search("docs", "silver truck", min_score=1) == [("2", 1, 1), ("5", 1, 2)]
    assert db.verify("docs") == []


def test_a_transaction_that_turns_read_only_after_a_write(db):
    db.index(["gold"])
    with db.transaction():
        db.run("INSERT INTO docs VALUES (2, 'silver')")
        db.run("SET TRANSACTION READ ONLY")
    assert db.keys("silver") == ["2"]


def test_a_write_while_the_key_is_not_unique_is_remembered(db):
    db.index(["gold"])
    db.run("ALTER TABLE docs DROP CONSTRAINT docs_pkey")
    db.run("INSERT INTO docs VALUES (1, 'silver')")
    db.run("DELETE FROM docs WHERE body = 'silver'")
    db.run("ALTER TABLE docs ADD PRIMARY KEY (id)")
    assert db.value("SELECT state FROM simsearch.indexes") == "stale"
    db.rebuild("docs")
    assert db.keys("gold") == ["1"]


def test_null_among_the_keys_loses_no_pair(db):
    db.index([*Zipf(2).texts(200), "otter seal walrus", "otter seal walrus"])
    assert db.pairs("docs", among=["202", None]) == [("201", "202", 1)]


def test_all_hits_among_some_keys_when_there_are_none(db):
    db.index(Zipf(3).texts(4000))
    among = [str(key) for key in range(1, 221)]
    assert db.search("docs", "wa quite other words", top=None, min_score=0.9, among=among) == []
