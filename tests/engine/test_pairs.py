"""pairs and groups against brute force."""

import pytest

from tests.engine.harness import seeds
from tests.support.corpora import Zipf
from tests.support.oracle import IDF, TF, VECTOR_MEASURES, assert_same_pairs


def check(db, oracle, min_score, **arguments):
    pairs = db.pairs("docs", min_score, **arguments)
    assert_same_pairs(pairs, oracle.pairs(min_score - 1e-6, **arguments), min_score)
    return pairs


@pytest.fixture
def oracle(db):
    db.index([*Zipf(7).texts(300, copies=0.25), "", None], language="simple")
    return db.oracle()


@pytest.mark.parametrize("measure", VECTOR_MEASURES)
def test_each_measure_at_several_thresholds(db, oracle, measure):
    for min_score in (0.15, 0.5, 0.8, 1):
        assert check(db, oracle, min_score, measure=measure)


def test_overlap_above_one(db, oracle):
    assert check(db, oracle, 1.2, measure="overlap")


def test_the_default_is_cosine_from_point_eight(db, oracle):
    assert_same_pairs(db.pairs("docs"), oracle.pairs(0.79), 0.8)


def test_min_score_is_inclusive(db, oracle):
    for pair in sorted(db.pairs("docs", 0.5), key=lambda pair: pair.score)[:40:8]:
        assert pair in db.pairs("docs", pair.score)


@pytest.mark.parametrize("measure", VECTOR_MEASURES)
def test_among_holds_at_least_one_side(db, oracle, measure):
    for among in (oracle.keys[-30:], oracle.keys[::2], [*oracle.keys[:20], "1", "9999"]):
        assert check(db, oracle, 0.5, measure=measure, among=among)
    assert db.pairs("docs", 0.5, measure=measure, among=[]) == []


@pytest.mark.parametrize("among", [None, [str(key) for key in range(200, 300)]], ids=["all", "among"])
def test_the_parts_together_give_every_pair_once(db, oracle, among):
    parts = [db.pairs("docs", 0.5, among=among, part=part, parts=3) for part in (1, 2, 3)]
    assert sum(map(bool, parts)) > 1
    assert_same_pairs([pair for part in parts for pair in part], oracle.pairs(0.49, among=among), 0.5)


def test_a_corpus_that_is_joined_in_several_slices(db):
    """A row shares all its words with its mirror image, and none with another."""
    rows = 4000
    texts = [" ".join(f"w{min(row, rows - 1 - row)}x{word}" for word in range(160)) for row in range(rows)]
    db.index(texts, language="simple")
    assert sorted((int(a), int(b), score) for a, b, score in db.pairs("docs", 0.1)) == [
        (key, rows + 1 - key, 1) for key in range(1, rows // 2 + 1)
    ]


@pytest.mark.parametrize("seed", seeds(5))
def test_after_writes_folded_and_pending(db, seed):
    tf, idf = list(TF)[seed % len(TF)], list(IDF)[seed % len(IDF)]
    zipf = Zipf(seed, vocabulary=1000)
    texts = zipf.texts(300, copies=0.3)
    db.index(texts[:150], language="simple", tf=tf, idf=idf)
    db.insert(enumerate(texts[150:280], 151))
    db.run("DELETE FROM docs WHERE mod(id, 7) = 0")
    with db.transaction("REPEATABLE READ"):
        db.insert(enumerate(texts[280:], 281))
        db.run("UPDATE docs SET body = body || ' burst' WHERE mod(id, 5) = 0")
        db.run("DELETE FROM docs WHERE mod(id, 11) = 0")
    oracle = db.oracle(tf, idf)
    for measure in VECTOR_MEASURES:
        assert check(db, oracle, zipf.random.uniform(0.3, 0.95), measure=measure)


@pytest.mark.parametrize("measure", VECTOR_MEASURES)
def test_groups(db, oracle, measure):
    for among in (None, oracle.keys[-80:]):
        rows = db.groups("docs", 0.6, measure=measure, among=among)
        expected = oracle.groups(0.6, measure, among, key_type=int)
        assert sorted(rows) == sorted((key, *group) for key, group in expected.items())


def test_a_long_chain_is_one_group(db):
    links = list(range(9, 209))
    Zipf(0).random.shuffle(links)
    db.index({key: f"w{place} w{place + 1}" for place, key in enumerate(links)}, "int", idf="none")
    assert sorted(db.groups("docs", 0.5)) == sorted((str(key), "9", 200) for key in links)
