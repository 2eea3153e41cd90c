"""The worked examples of Bakiev and Mussabayev."""

import math

import pytest

from tests.engine.harness import PAPER, exactly
from tests.support.corpora import counts, word
from tests.support.oracle import Oracle

QUERY = "gold silver truck"
STOP_LIST = "a an and are as at be by for from has he in is it its of on that the to was were will with"


@pytest.mark.parametrize(
    "settings", [{}, {"tf": "raw", "language": "simple"}, {"stop_words": STOP_LIST.split()}], ids=str
)
def test_the_ranking(db, settings):
    db.index(PAPER, idf="plain", **settings)
    hits = [(hit.key, round(hit.score, 4), hit.rank) for hit in db.search("docs", QUERY)]
    assert hits == [("D2", 0.8248, 1), ("D3", 0.3272, 2), ("D1", 0.0801, 3)]


def test_the_table_of_weights(db):
    db.index(PAPER, tf="raw", idf="plain", language="simple")
    weights = {(row.key, row.term): row.weight for row in db.run("SELECT * FROM simsearch.postings")}
    assert round(weights["D1", "gold"], 4) == 0.1761
    assert round(weights["D2", "silver"], 4) == 0.9542
    norms = [math.hypot(*(row.weight for row in db.keywords("docs", key, top=None))) for key in PAPER]
    assert norms == pytest.approx([0.7192, 1.0955, 0.3522], abs=1e-4)


def test_three_words_in_a_hundred_held_by_one_row_in_ten_thousand(db):
    text = " ".join(["cat"] * 3 + [word(number) for number in range(97)])
    db.index([text] + [None] * 9999, idf="plain", language="simple")
    heaviest = db.keywords("docs", "1")[0]
    assert heaviest == ("cat", 3, 1, exactly(4), exactly(0.12))


def test_the_oracle_agrees_with_the_paper():
    oracle = Oracle({key: counts(text.lower()) for key, text in PAPER.items()}, idf="plain")
    hits = [(key, round(score, 4)) for key, score in oracle.search(counts(QUERY))]
    assert hits == [("D2", 0.8248), ("D3", 0.3272), ("D1", 0.0801)]
