"""Each tenant is a corpus of its own."""

import pytest

from tests.engine.harness import SCORINGS, exactly, raises
from tests.support.corpora import Zipf, counts
from tests.support.oracle import assert_same_pairs

SIZES = {"big": 300, "small": 20, "": 1}


@pytest.fixture(autouse=True)
def _tenants(db):
    """Keys repeat from one tenant to the next."""
    zipf = Zipf(5, vocabulary=300)
    db.run("CREATE TABLE docs (org text, id int, body text, PRIMARY KEY (org, id))")
    for org, size in SIZES.items():
        db.insert((org, key, text) for key, text in enumerate(zipf.texts(size, copies=0.3)))
    db.create_index("docs", "docs", ["body"], key="id", tenant="org", language="simple")


def oracle_of(db, org):
    return db.oracle(rows=f"SELECT id, body FROM docs WHERE org = '{org}'")


def check(db, org):
    oracle = oracle_of(db, org)
    for scoring in SCORINGS:
        db.check_search(oracle, "wa wc wk", tenant=org, **scoring)
    db.check_similar(oracle, oracle.keys[0], tenant=org)
    assert_same_pairs(db.pairs("docs", 0.6, tenant=org), oracle.pairs(0.59), 0.6)
    groups = {row.key: row[1:] for row in db.groups("docs", 0.6, tenant=org)}
    assert groups == oracle.groups(0.6, key_type=int)


@pytest.mark.parametrize("org", SIZES)
def test_queries_see_one_tenant(db, org):
    check(db, org)


def test_statistics_are_the_tenants(db):
    oracle = oracle_of(db, "small")
    assert db.terms("docs", "wa", tenant="small")[0][2:4] == (oracle.df("wa"), exactly(oracle.idf("wa")))
    expected = oracle.similarity(counts("wa wb"), counts("wb wc"))
    assert db.scalar("similarity", "docs", "wa wb", "wb wc", tenant="small") == exactly(expected)
    weights = {row.term: row.weight for row in db.keywords("docs", "3", top=None, tenant="small")}
    assert weights == exactly(oracle.weights(oracle.rows["3"]))
    frequencies = dict(db.run("SELECT term, df FROM simsearch.idf WHERE tenant = 'small'"))
    assert frequencies == {term: oracle.df(term) for row in oracle.rows.values() for term in row}


def test_rows_move_between_tenants(db):
    db.run("UPDATE docs SET org = 'small' WHERE org = 'big' AND id >= 200")
    db.run("UPDATE docs SET org = 'new' WHERE org = ''")
    for org in ("big", "small", "new"):
        check(db, org)
    assert db.keys("wa wb wc", tenant="") == db.verify("docs") == []


def test_a_tenant_with_no_rows_looks_empty(db):
    assert db.keys("wa", tenant="nobody") == db.pairs("docs", tenant="nobody") == []
    assert db.terms("docs", "wa", tenant="nobody")[0].df == 0


def test_a_query_must_name_its_tenant(db):
    with raises("SS003", "tenant"):
        db.search("docs", "wa")
    with raises("SS003", "tenant"):
        db.similar_to("docs", "0")
    with raises("SS004", "250"):
        db.similar_to("docs", "250", tenant="small")


def test_a_unique_key_tells_the_tenant(db):
    db.run("CREATE TABLE notes (id int PRIMARY KEY, org int NOT NULL, body text)")
    db.create_index("notes", "notes", ["body"], tenant="org")
    db.run("INSERT INTO notes VALUES (1, 7, 'otter'), (2, 8, 'otter'), (3, 7, 'otter')")
    assert db.similar_to("notes", "1") == [("3", 1, 1)]
    assert db.keywords("notes", "2")[0].df == 1
    assert db.explain_pair("notes", "1", "3")[0].term == "otter"
