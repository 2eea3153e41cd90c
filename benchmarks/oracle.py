"""Brute force in SciPy, for the default weighting. Only the term counts come from simsearch."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]

from benchmarks.server import Connection

TOP = 10
TOLERANCE = 1e-9

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Hits = Sequence[tuple[Any, ...]]
"""(key, score), best first."""

_COUNTS = """
COPY (
    SELECT term, count(*), string_agg(key, ' '), string_agg(n::text, ' ')
    FROM simsearch.postings
    GROUP BY term
) TO STDOUT
"""


class MismatchError(Exception):
    """An answer is not what brute force gives."""


@dataclass(frozen=True, eq=False)
class Query:
    key: int
    """The document that it was taken from."""
    text: str
    columns: Integers
    counts: Floats
    unknown_counts: Floats
    """Of terms that have no column."""


def read_counts(connection: Connection, documents: int) -> tuple[sparse.csr_array, dict[str, int]]:
    """A matrix of counts with a row for each key, and each term's column."""
    with connection.transaction():
        connection.execute("SET LOCAL work_mem = '1GB'")
        with connection.cursor().copy(_COUNTS) as stream:
            terms, sizes, keys, counts = zip(*sorted(stream.rows()), strict=True)
    matrix = sparse.csc_array(
        (
            np.fromstring(" ".join(counts), sep=" "),
            np.fromstring(" ".join(keys), dtype=np.int32, sep=" "),
            np.cumsum([0, *map(int, sizes)], dtype=np.int32),
        ),
        shape=(documents, len(terms)),
    )
    return matrix.tocsr(), {term: column for column, term in enumerate(terms)}


class Oracle:
    """Scores every row of a matrix of counts. A row's number is its key."""

    def __init__(self, counts: sparse.csr_array) -> None:
        self.counts = counts
        self._by_term = counts.tocsc()
        self._squares = counts.power(2)
        self._holds = counts.sign()
        self._lengths: Floats = counts.sum(axis=1)
        self._divisors = np.maximum(self._lengths, 1)
        self._count(np.ones(counts.shape[0], dtype=bool))

    def only(self, keys: Sequence[int] | Integers) -> Self:
        """The oracle of a corpus that has just these rows."""
        present = np.zeros_like(self._present)
        present[slice(keys.start, keys.stop, keys.step) if isinstance(keys, range) else keys] = True
        other = copy.copy(self)
        other._count(present)
        return other

    def _count(self, present: Mask) -> None:
        self._present = present
        self._rows = int(present.sum())
        self._df: Floats = np.maximum(present @ self._holds, 1)
        self._idf = self._idf_of(self._df)
        self._norms2: Floats = (self._squares @ self._idf**2) / self._divisors**2
        self._latest: tuple[Query, Floats] | None = None

    def _idf_of(self, df: Floats) -> Floats:
        return np.maximum(np.log10((self._rows + 1) / df), 1e-6)

    def _weigh(self, query: Query) -> tuple[Floats, float]:
        """The weights of the query's columns, and its squared norm."""
        length = query.counts.sum() + query.unknown_counts.sum()
        weights = query.counts / length * self._idf[query.columns]
        unknown = query.unknown_counts / length * self._idf_of(np.ones(1))
        return weights, float(weights @ weights + unknown @ unknown)

    def unit_vectors(self) -> sparse.csr_array:
        vectors = self.counts.copy()
        norms = np.sqrt(self._norms2) * self._divisors
        vectors.data *= self._idf[vectors.indices] / np.repeat(norms, np.diff(vectors.indptr))
        return vectors

    def unit_vector(self, query: Query) -> sparse.csr_array:
        weights, norm2 = self._weigh(query)
        entries = (weights / np.sqrt(norm2), query.columns, np.array([0, len(weights)], dtype=np.int32))
        return sparse.csr_array(entries, shape=(1, self.counts.shape[1]))

    def scores(self, query: Query, measure: str = "cosine", alpha: float = 0.5) -> Floats:
        """Each key's score, which is 0 for a row that is absent or shares no term."""
        if measure == "bm25":
            return self._bm25(query) * self._present
        weights, a = self._weigh(query)
        if self._latest is None or self._latest[0] is not query:
            sums = self._by_term[:, query.columns] @ (weights * self._idf[query.columns])
            self._latest = query, sums / self._divisors * self._present
        p, b = self._latest[1], self._norms2
        match measure:
            case "cosine":
                divisor = np.sqrt(a * b)
            case "jaccard":
                divisor = a + b - p
            case "dice":
                divisor = alpha * a + (1 - alpha) * b
            case "overlap":
                divisor = np.minimum(a, b)
            case "overlap_max":
                divisor = np.maximum(a, b)
            case _:
                raise ValueError(f"unknown measure {measure!r}")
        scores: Floats = np.divide(p, divisor, out=np.zeros_like(p), where=p > 0)
        return scores

    def _bm25(self, query: Query) -> Floats:
        df = self._df[query.columns]
        postings = self._by_term[:, query.columns]
        relative_lengths = self._lengths[postings.indices] / self._lengths[self._present].mean()
        postings.data = 2.2 * postings.data / (postings.data + 1.2 * (0.25 + 0.75 * relative_lengths))
        scores: Floats = postings @ (query.counts * np.log(1 + (self._rows - df + 0.5) / (df + 0.5)))
        return scores


def best_keys(scores: Floats) -> Integers:
    keys = np.flatnonzero(scores)
    if len(keys) > TOP:
        keys = keys[np.argpartition(scores[keys], -TOP)[-TOP:]]
    return keys[np.argsort(-scores[keys])]


def check_scores(hits: Hits, scores: Floats, tolerance: float = TOLERANCE) -> None:
    """Each hit is another row, and has its true score."""
    keys = [int(key) for key, _ in hits]
    if len(set(keys)) < len(keys) or not _agree(hits, scores[keys], tolerance):
        raise MismatchError(f"got {list(hits)}, but those rows score {scores[keys].tolist()}")


def check_top(hits: Hits, scores: Floats, tolerance: float = TOLERANCE) -> None:
    """The hits are the best rows, in order. Any of several rows with one score will do."""
    check_scores(hits, scores, tolerance)
    best = best_keys(scores)
    if not _agree(hits, scores[best], tolerance):
        expected = list(zip(best.tolist(), scores[best].tolist(), strict=True))
        raise MismatchError(f"got {list(hits)}, expected {expected}")


def recall(hits: Hits, scores: Floats) -> float:
    best = scores[best_keys(scores)]
    return sum(score >= best[-1] - TOLERANCE for _, score in hits) / len(best) if len(best) else 1.0


def _agree(hits: Hits, expected: Floats, tolerance: float) -> bool:
    found = [score for _, score in hits]
    return len(found) == len(expected) and np.allclose(found, expected, rtol=0, atol=tolerance)
