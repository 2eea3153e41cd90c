"""The filters for pairs never understate what two documents share, and do rule most of it out."""

from collections import Counter, defaultdict
from itertools import permutations
from math import log10, sqrt

import pytest

from tests.support.corpora import Zipf

TEXTS = [*Zipf(3, vocabulary=3000).texts(100, copies=0.2), "wa", "wa " * 500 + "wb"]
OUTLINES = """
    CREATE TEMP TABLE outlined AS
    SELECT key::int, outline.*
    FROM indexes, take_snapshot(indexes, '') AS seen, statistics_of(seen),
         outlines(seen, dfs, idfs, squares, 0) AS outline
    JOIN documents ON number = document
"""


@pytest.fixture(scope="module")
def db(module_db):
    module_db.index(TEXTS, language="simple")
    module_db.run("SET search_path = simsearch_private")
    module_db.run(OUTLINES)
    return module_db


@pytest.fixture(scope="module")
def masses():
    """By key and word."""
    df = Counter(word for text in TEXTS for word in set(text.split()))
    found = {}
    for key, text in enumerate(TEXTS, 1):
        squares = {w: (n * log10((len(TEXTS) + 1) / df[w])) ** 2 for w, n in Counter(text.split()).items()}
        found[key] = {word: square / sum(squares.values()) for word, square in squares.items()}
    return found


def test_sketches(db, masses):
    bounds = db.run(
        "SELECT a.key AS a, b.key AS b, most_shared(a.total, a.unit, a.sketch, b.sketch) "
        "FROM outlined AS a, outlined AS b WHERE a.key <> b.key"
    )
    shared = {
        (a, b): sum(mass for word, mass in masses[a].items() if word in masses[b])
        for a, b in permutations(masses, 2)
    }
    slacks = sorted(bound - shared[a, b] for a, b, bound in bounds)
    assert slacks[0] >= 0
    assert slacks[len(slacks) // 2] < 0.15


def test_prefix_entries(db, masses):
    prefixes = defaultdict(list)
    for row in db.run(
        "SELECT key, term, rest, prefix_weight(entry) AS weight, entry < prefix_limit(rest) AS is_reached "
        "FROM outlined, unnest(ids, masses, rests) WITH ORDINALITY AS prefix (term_id, mass, rest, place), "
        "prefix_entry(document, mass, rest) AS entry, terms WHERE id = term_id ORDER BY key, place"
    ):
        prefixes[row.key].append(row)
    assert len(prefixes) == len(TEXTS)
    for key, prefix in prefixes.items():
        for place, row in enumerate(prefix):
            assert row.is_reached
            assert 0 <= row.rest - sum(masses[key][later.term] for later in prefix[place:]) < 1e-8
            assert -1e-12 <= row.weight - sqrt(masses[key][row.term]) < 1e-4
