"""What is packed into a posting never understates the truth.

Ceilings have slack, so a field that is a little too low loses a hit only now and then. Here it fails at once.
"""

from collections import defaultdict
from math import sqrt

import pytest

from tests.support.corpora import Zipf

MEAN_LENGTH = 50
ENTRIES = """
    SELECT number, postings.term AS id, bound, length,
           coalesce(counts[array_position(terms, postings.term)], 1) AS n,
           impact_of(entry, 0) / 4096 AS impact, plainness_of(stamp_of(entry)) AS plainness,
           saturation_of(entry, %s) AS saturation
    FROM postings CROSS JOIN unnest(entries) AS entry JOIN documents ON number = number_of(entry)
"""


@pytest.fixture(scope="module")
def entries(module_db):
    """Among them, those of rows so plain or so long that a field overflows."""
    extremes = ["wa", "wa wb", "wb wc wd", "wa " * 9000 + "wz"]
    module_db.index([*Zipf(5, vocabulary=3000).texts(500), *extremes], language="simple")
    module_db.run("SET search_path = simsearch_private")
    return module_db.run(ENTRIES, MEAN_LENGTH)


@pytest.fixture(scope="module")
def plainness(entries):
    """Each document's, unrounded."""
    squares = defaultdict(float)
    for entry in entries:
        squares[entry.number] += (entry.n / entry.bound) ** 2 / (entry.id + 1000)
    return {number: sqrt(square) for number, square in squares.items()}


def test_impact(entries):
    assert any(entry.n / entry.bound > 2 for entry in entries)
    assert [entry for entry in entries if entry.impact < entry.n / entry.bound] == []


def test_plainness(entries, plainness):
    assert min(plainness.values()) < (31 / 128) ** 2 < max(plainness.values())
    assert [entry for entry in entries if entry.plainness < plainness[entry.number]] == []


def test_saturation(entries):
    def truth(entry):
        return 2.2 * entry.n / (entry.n + 1.2 * (0.25 + 0.75 * entry.length / MEAN_LENGTH))

    assert [entry for entry in entries if entry.saturation < truth(entry) - 1e-12] == []


def test_reach_times_plainness_covers_the_terms_left_out(module_db, entries, plainness):
    ids, idfs = [1, 2, 3, 40, 900], [0.1, 0.3, 0.4, 1.2, 2.5]
    terms = module_db.run(
        "SELECT * FROM query_terms(ROW('cosine', 0.5, 5, %s::int[], '{490,250,200,30,2}', %s::float8[], "
        "%s::float8[])::query) ORDER BY hidden",
        ids,
        idfs,
        idfs,
    )
    assert [term.id for term in terms] == ids
    added, ratios = defaultdict(float), []
    for term in terms:
        for entry in entries:
            if entry.id == term.id:
                added[entry.number] += term.unit * 4096 * entry.n / entry.bound
                ratios.append(added[entry.number] / (term.reach * plainness[entry.number]))
    # The row of one word meets the limit exactly.
    assert max(ratios) == pytest.approx(1)
