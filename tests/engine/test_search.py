"""search and similar_to on a corpus at rest, against brute force."""

from itertools import product

import pytest

from tests.engine.harness import SCORINGS, exactly
from tests.support.corpora import Zipf, counts
from tests.support.oracle import IDF, MEASURES, TF, assert_same_hits

ROWS = 2500


@pytest.fixture(scope="module")
def db(module_db):
    module_db.index([*Zipf(0).texts(ROWS - 2, copies=0.05), "", None], language="simple")
    return module_db


@pytest.fixture(scope="module")
def oracle(db):
    return db.oracle()


@pytest.mark.parametrize(("tf", "idf"), list(product(TF, IDF)))
def test_every_weighting_and_measure(db, tf, idf):
    zipf = Zipf(f"{tf} {idf}")
    with db.transaction(commit=False):
        db.run("CREATE TABLE sample (LIKE docs INCLUDING ALL); INSERT INTO sample TABLE docs LIMIT 600")
        db.create_index("sample", "sample", ["body"], language="simple", tf=tf, idf=idf)
        oracle = db.oracle(tf, idf, "TABLE sample")
        for scoring in SCORINGS:
            assert db.check_search(oracle, zipf.text(4) + " wa unheard", "sample", top=3, **scoring)
            db.check_similar(oracle, zipf.random.choice(oracle.keys), "sample", **scoring)


@pytest.mark.parametrize("scoring", SCORINGS, ids=str)
def test_top_and_min_score(db, oracle, scoring):
    query = Zipf(str(scoring)).text(12)
    everything = db.check_search(oracle, query, top=None, **scoring)
    for top in (1, 10, 200, ROWS + 1):
        assert db.search("docs", query, top=top, **scoring) == everything[:top]
    for threshold in (everything[0].score, everything[25].score, 0, everything[0].score + 1e-6):
        expected = [hit for hit in everything if hit.score >= threshold]
        assert db.search("docs", query, top=None, min_score=threshold, **scoring) == expected
        assert db.search("docs", query, min_score=threshold, **scoring) == expected[:10]


def test_every_row_is_found_where_its_ceiling_is_tightest(db):
    """A row matches its own text at 1, so nearly all terms are left out, and it holds every one of them."""
    missed = db.run("""
        SELECT id FROM docs
        WHERE id <= 400 AND id::text NOT IN (
            SELECT key FROM simsearch.search('docs', body, top => NULL, min_score => 0.999999)
        )""")
    assert missed == []


@pytest.mark.parametrize("share", [0.001, 0.1, 0.9])
def test_among(db, oracle, share):
    zipf = Zipf(share)
    for scoring in SCORINGS:
        among = zipf.random.sample(oracle.keys, round(share * ROWS))
        db.check_search(oracle, zipf.text(), among=among, **scoring)
        db.check_similar(oracle, among[0], among=among, **scoring)


def test_among_may_be_empty_or_hold_repeats_and_strangers(db):
    [best] = db.keys("wa wb", top=1)
    assert db.keys("wa wb", among=[]) == db.keys("wa wb", among=[None]) == []
    assert db.keys("wa wb", among=[best, best, None, "999999", "not a number"]) == [best]


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_the_ends_of_alpha(db, oracle, alpha):
    db.check_similar(oracle, 7, measure="dice", alpha=alpha)
    db.check_search(oracle, "wa wz wbb", measure="dice", alpha=alpha)


@pytest.mark.parametrize("measure", MEASURES)
def test_a_budget_gives_up_only_completeness(db, oracle, measure):
    query = Zipf(3).text(40)
    scores = dict(oracle.search(counts(query), measure, top=None))
    for budget in (1, 50, 1000):
        hits = db.search("docs", query, measure=measure, budget=budget)
        assert hits or budget < 1000
        assert_same_hits(hits, [(hit.key, scores[hit.key]) for hit in hits])
    assert_same_hits(db.search("docs", query, measure=measure, budget=10**8), scores.items())


def test_a_budget_still_finds_a_copy(db):
    text = db.value("SELECT body FROM docs WHERE length(body) > 200 ORDER BY id LIMIT 1")
    assert db.search("docs", text, budget=500)[0].score == 1


def test_the_default_is_the_top_ten_by_cosine(db, oracle):
    assert_same_hits(db.search("docs", "wa wq"), oracle.search({"wa": 1, "wq": 1}, top=None), 10)


@pytest.mark.parametrize("query", [None, "", " ?! ", "unheard", [None]], ids=repr)
def test_a_query_with_no_known_term_has_no_hits(db, query):
    assert db.search("docs", query) == []


def test_unknown_words_lengthen_the_query(db, oracle):
    text = db.value("SELECT body FROM docs WHERE id = 1")
    [hit] = db.check_search(oracle, text + "".join(f" new{n}" for n in range(300)), top=1)
    assert hit.score < 0.5


def test_scores_have_twelve_decimals(db):
    assert all(hit.score == round(hit.score, 12) for hit in db.search("docs", "wa wb wc", top=50))


def test_search_under_lateral_in_a_read_only_transaction(db, oracle):
    with db.transaction("REPEATABLE READ, READ ONLY"):
        rows = db.run("""
            SELECT docs.id, best.score, next.score AS next_score
            FROM docs,
                 LATERAL simsearch.search('docs', docs.body, top => 1) AS best,
                 LATERAL simsearch.similar_to('docs', docs.id::text, top => 1) AS next
            WHERE docs.id <= 12 ORDER BY docs.id""")
    assert rows == [(key, 1, exactly(oracle.similar_to(key)[0][1])) for key in range(1, 13)]


@pytest.mark.parametrize(
    "setting", ["extra_float_digits = -15", "search_path = ''", "standard_conforming_strings = off"]
)
def test_the_callers_settings_change_nothing(db, setting):
    statement = "SELECT key, float8send(score) AS score FROM simsearch.search('docs', 'Wa, wq wbb.')"
    expected = db.run(statement)
    with db.transaction():
        db.run(f"SET LOCAL {setting}")
        assert db.run(statement) == expected
