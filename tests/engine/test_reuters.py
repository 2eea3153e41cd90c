"""Real text: the first stories of Reuters-21578, a tenth of them written after the build."""

import random

import pytest
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer

from tests.engine.harness import SCORINGS
from tests.support import corpora
from tests.support.oracle import VECTOR_MEASURES, Oracle, assert_same_hits, assert_same_pairs


@pytest.fixture(scope="module")
def db(module_db, data):
    corpora.load(module_db.connection, data / "reuters", "stories", limit=3000)
    module_db.run("CREATE TABLE docs (LIKE stories INCLUDING ALL)")
    module_db.run("INSERT INTO docs SELECT * FROM stories WHERE id::int <= 2700")
    module_db.create_index("docs", "docs", ["title", "body"])
    module_db.create_index("scikit", "docs", ["title", "body"], tf="raw", idf="smooth")
    for last in (2701, 2702, 2710, 2995):
        module_db.run(
            "INSERT INTO docs SELECT * FROM stories WHERE id::int <= %s ON CONFLICT DO NOTHING", last
        )
    with module_db.transaction("REPEATABLE READ"):
        module_db.run("INSERT INTO docs TABLE stories ON CONFLICT DO NOTHING")
    return module_db


@pytest.fixture(scope="module")
def oracle(db):
    return Oracle(db.stored_counts())


def test_similar_to_equals_scikit_learn(db, oracle):
    matrix = TfidfTransformer().fit_transform(DictVectorizer().fit_transform(oracle.rows.values()))
    for row in random.Random(0).sample(range(len(oracle.keys)), 30):
        scores = (matrix @ matrix[[row]].T).toarray().ravel()
        key = oracle.keys[row]
        expected = [hit for hit in zip(oracle.keys, scores, strict=True) if hit[1] and hit[0] != key]
        assert_same_hits(db.similar_to("scikit", key), expected)


@pytest.mark.parametrize("scoring", SCORINGS, ids=str)
def test_similar_to_equals_brute_force(db, oracle, scoring):
    for key in random.Random(str(scoring)).sample(oracle.keys, 5):
        db.check_similar(oracle, key, **scoring)


@pytest.mark.parametrize("measure", VECTOR_MEASURES)
def test_pairs_equal_brute_force(db, oracle, measure):
    # Overlap runs a search for each row, which for all 3,000 would take longer than any other test.
    among = oracle.keys[::15] if measure == "overlap" else None
    expected = oracle.pairs(0.59, measure, among)
    for min_score in (0.6, 0.8, 0.95):
        assert_same_pairs(db.pairs("docs", min_score, measure=measure, among=among), expected, min_score)
