"""Exact, always: after any history of writes, every measure and weighting equals brute force."""

from itertools import product

import pytest

from tests.engine.harness import seeds
from tests.engine.history import History
from tests.support.oracle import IDF, TF

WEIGHTINGS = list(product(TF, IDF))
INDEXES, ROWS, STEPS = 2, 2000, 12


@pytest.mark.parametrize("seed", seeds(5))
def test_a_random_history(db, seed):
    # In strides of 7, the first five seeds meet each tf and each idf, and the first ten all 20 pairings.
    weightings = [WEIGHTINGS[7 * (seed * INDEXES + n + seed // 10) % len(WEIGHTINGS)] for n in range(INDEXES)]
    history = History(db, seed, weightings, ROWS)
    history.start(0 if seed % 4 == 3 else ROWS)
    for _ in range(STEPS):
        history.step()
    history.check_everything()
    assert history.hits_compared
