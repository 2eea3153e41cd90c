"""Exact, always: after any history of writes, every measure and weighting equals brute force."""

from itertools import product

import pytest

from tests.engine.harness import seeds
from tests.engine.history import History
from tests.support.oracle import IDF, TF

WEIGHTINGS = list(product(TF, IDF))
INDEXES, ROWS, STEPS = 4, 2000, 12


@pytest.mark.parametrize("seed", seeds(5))
def test_a_random_history(db, seed):
    # 7 is coprime to the 20 weightings, so seeds 0 to 4 cover them all, as do 5 to 9 and so on.
    weightings = [WEIGHTINGS[7 * (seed * INDEXES + n + seed // 5) % len(WEIGHTINGS)] for n in range(INDEXES)]
    history = History(db, seed, weightings, ROWS)
    history.start(0 if seed % 4 == 3 else ROWS)
    for _ in range(STEPS):
        history.step()
    history.check_everything()
    assert history.hits_compared
