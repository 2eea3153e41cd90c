"""The functions and views that show why a row scores as it does."""

import pytest

from tests.engine.harness import SCORINGS, exactly
from tests.support.corpora import Zipf, counts
from tests.support.oracle import VECTOR_MEASURES

QUERY = "wa wa wb wc wk wz unheard"


@pytest.fixture(scope="module", params=[("relative", "padded"), ("log", "plus_one")], ids="-".join)
def oracle(request, module_db):
    """Some rows were there at the build, some were folded in since, and some changes are still pending."""
    tf, idf = request.param
    zipf = Zipf(6, vocabulary=200)
    module_db.index([zipf.text(40) for _ in range(60)], language="simple", tf=tf, idf=idf)
    module_db.insert([(61, zipf.text(40)), (62, None), (63, "alone")])
    with module_db.transaction("REPEATABLE READ"):
        module_db.run(
            "UPDATE docs SET body = body || ' wz fresh' WHERE id = 2; DELETE FROM docs WHERE id = 3"
        )
    yield module_db.oracle(tf, idf)
    module_db.run("SELECT simsearch.drop_index('docs'); DROP TABLE docs")


@pytest.fixture
def db(module_db, oracle):
    return module_db


def assert_describes(rows, oracle, text_counts):
    weights = oracle.weights(text_counts)
    assert {row.term: row[1:] for row in rows} == {
        term: (n, oracle.df(term), exactly(oracle.idf(term)), exactly(weights[term]))
        for term, n in text_counts.items()
    }
    assert [row.weight for row in rows] == exactly(sorted(weights.values(), reverse=True))


def assert_explains(rows, a, b):
    products = {term: a[term] * b[term] for term in a.keys() & b.keys()}
    total = sum(products.values())
    assert len(rows) == len(products) > 1
    for row in rows:
        assert row[1:] == exactly((a[row.term], b[row.term], products[row.term], products[row.term] / total))
    assert [row.product for row in rows] == exactly(sorted(products.values(), reverse=True))


def test_terms(db, oracle):
    assert_describes(db.terms("docs", QUERY), oracle, counts(QUERY))
    assert db.terms("docs", None) == []


@pytest.mark.parametrize("key", ["1", "2", "61", "62"])
def test_keywords(db, oracle, key):
    everything = db.keywords("docs", key, top=None)
    assert_describes(everything, oracle, oracle.rows[key])
    assert db.keywords("docs", key, top=3) == everything[:3]


@pytest.mark.parametrize("scoring", SCORINGS, ids=str)
def test_similarity(db, oracle, scoring):
    other = "wa wk wk wq unheard novel"
    expected = oracle.similarity(counts(QUERY), counts(other), **scoring)
    assert db.scalar("similarity", "docs", QUERY, other, **scoring) == exactly(expected)
    for unrelated in ("wq", ""):
        assert db.scalar("similarity", "docs", QUERY, unrelated, **scoring) == 0
    assert db.scalar("similarity", "docs", "", "", **scoring) == 0


def test_pair_scores(db, oracle):
    a, b = oracle.rows["1"], oracle.rows["2"]
    expected = {measure: oracle.similarity(a, b, measure) for measure in VECTOR_MEASURES}
    scores = dict(db.pair_scores("docs", "1", "2"))
    assert {measure: scores[measure] for measure in expected} == exactly(expected)
    skewed = dict(db.pair_scores("docs", "1", "2", alpha=0.2))
    assert skewed == exactly(scores | {"dice": oracle.similarity(a, b, "dice", 0.2)})
    assert {row.score for row in db.pair_scores("docs", "1", "62")} == {0}


def test_explain(db, oracle):
    rows = db.explain("docs", QUERY, "2")
    assert_explains(rows, oracle.weights(counts(QUERY)), oracle.weights(oracle.rows["2"]))
    assert db.explain("docs", QUERY, "63") == []


def test_explain_pair(db, oracle):
    rows = db.explain_pair("docs", "2", "61")
    assert_explains(rows, oracle.weights(oracle.rows["2"]), oracle.weights(oracle.rows["61"]))
    assert db.explain_pair("docs", "2", "62") == []


def test_the_postings_view(db, oracle):
    assert db.run('SELECT * FROM simsearch.postings ORDER BY key COLLATE "C", term COLLATE "C"') == [
        ("docs", None, term, key, row[term], exactly(weight))
        for key, row in sorted(oracle.rows.items())
        for term, weight in sorted(oracle.weights(row).items())
    ]


def test_the_idf_view(db, oracle):
    terms = sorted({term for row in oracle.rows.values() for term in row})
    assert db.run('SELECT * FROM simsearch.idf ORDER BY term COLLATE "C"') == [
        ("docs", None, term, oracle.df(term), exactly(oracle.idf(term))) for term in terms
    ]


def test_the_indexes_view_counts_pending_rows_too(db, oracle):
    status = db.status()
    assert (status.state, status.rows) == ("ready", len(oracle.rows))
    assert status.pending > 0
    assert db.verify("docs") == []
