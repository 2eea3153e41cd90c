"""Writes that shrink the norms of rows which they never touch.

The engine passes over a row when a stored bound on its norm says that it cannot reach the top. Here a few
"sleepers" hold the word `probe` beside a heavy word, and so rank last for it, behind hundreds of decoys.
Then the heavy word loses its idf, and the sleepers must come first.
"""

from contextlib import nullcontext

import pytest

from tests.engine.harness import SCORINGS
from tests.support.corpora import Zipf, word

SLEEPERS, DECOYS, ROWS = 3, 400, 1500


def spread_by_insert(db):
    for first, last in [(1, 2), (3, 12), (13, 100), (101, 6000)]:
        yield f"INSERT INTO docs SELECT -n, 'heavy' FROM generate_series({first}, {last}) AS n"


def spread_by_update(db):
    for last in (DECOYS + 10, DECOYS + 100, ROWS):
        yield f"UPDATE docs SET body = 'heavy' WHERE id > {DECOYS} AND id <= {last}"


def shrink_the_corpus(db):
    """The rows that go never held the heavy word, so only N tells that its idf has fallen."""
    db.run("INSERT INTO docs SELECT -n, 'heavy' FROM generate_series(1, 1500) AS n")
    db.run(f"INSERT INTO docs SELECT {ROWS} + n FROM generate_series(1, 6000) AS n")
    db.rebuild("docs")
    for first in (6000, 3000, ROWS, DECOYS):
        yield f"DELETE FROM docs WHERE id > {first}"


@pytest.mark.parametrize("change", [spread_by_insert, spread_by_update, shrink_the_corpus])
@pytest.mark.parametrize("writes", ["folded", "pending", "uncommitted"])
def test_sleepers_rise_to_the_top(db, change, writes):
    zipf = Zipf(11)
    sleepers = ["probe" + " heavy" * 8] * SLEEPERS
    decoys = [f"probe {word(number % 40)}" for number in range(DECOYS - SLEEPERS)]
    db.index([*sleepers, *decoys, *(zipf.text(4) for _ in range(ROWS - DECOYS))], language="simple")
    assert "1" not in db.keys("probe", top=100)

    statements = list(change(db))
    with db.transaction() if writes == "uncommitted" else nullcontext():
        for statement in statements:
            with db.transaction("REPEATABLE READ") if writes == "pending" else nullcontext():
                db.run(statement)
            oracle = db.oracle()
            db.check_search(oracle, "probe", top=SLEEPERS)
        for scoring in SCORINGS:
            db.check_search(oracle, "probe", top=SLEEPERS, **scoring)
        assert db.keys("probe", top=SLEEPERS) == ["1", "2", "3"]
    db.maintain("docs")
    assert db.keys("probe", top=SLEEPERS) == ["1", "2", "3"]


@pytest.mark.parametrize("idf", ["padded", "plain", "plus_one", "smooth"])
def test_a_word_spreads_one_row_at_a_time_until_every_row_has_it(db, idf):
    decoys = [f"probe {word(number % 5)}" for number in range(20)]
    db.index(["probe heavy heavy heavy", "heavy", *decoys, *["other"] * 8], language="simple", idf=idf)
    for key in range(30, 2, -1):
        db.run("UPDATE docs SET body = body || ' heavy' WHERE id = %s", key)
        oracle = db.oracle(idf=idf)
        db.check_search(oracle, "probe", top=1)
        db.check_search(oracle, "probe heavy", top=1, measure="overlap")


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ"])
def test_bm25_follows_the_mean_length(db, isolation):
    """Short rows win while the mean is low, and rows that repeat the word once it is high."""
    db.index(["probe " * 4 + "filler " * 60] * 3 + ["probe"] * 600, language="simple")
    assert "1" not in db.keys("probe", measure="bm25", top=100)
    with db.transaction(isolation):
        db.insert([(0, "long " * 100_000)])
    assert db.check_search(db.oracle(), "probe", measure="bm25", top=3)[0].key == "1"
    with db.transaction(isolation):
        db.run("DELETE FROM docs WHERE id = 0")
    assert db.check_search(db.oracle(), "probe", measure="bm25", top=3)[0].key != "1"
