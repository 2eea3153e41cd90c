"""Brute force: every score, straight from the published formulas. It shares no code with the engine.

    oracle = Oracle({"a": {"gold": 2}, "b": {"gold": 1, "truck": 1}})
    assert_same_hits(rows_from_sql, oracle.search({"gold": 1}, top=None), top=10)

Keys come back as text, as they do from SQL.
"""

import math
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

TOLERANCE = 1e-9

TF = {
    "relative": lambda n, length: n / length,
    "raw": lambda n, length: n,
    "log": lambda n, length: 1 + np.log(n),
    "binary": lambda n, length: np.ones_like(n),
}
IDF = {
    "padded": lambda rows, df: np.log10((rows + 1) / df),
    "plain": lambda rows, df: np.log10(rows / df),
    "plus_one": lambda rows, df: np.log10(rows / (1 + df)),
    "smooth": lambda rows, df: np.log((1 + rows) / (1 + df)) + 1,
    "none": lambda rows, df: np.ones_like(df),
}
VECTOR_MEASURES = {
    "cosine": lambda p, a, b, alpha: p / np.sqrt(a * b),
    "jaccard": lambda p, a, b, alpha: p / (a + b - p),
    "dice": lambda p, a, b, alpha: p / (alpha * a + (1 - alpha) * b),
    "overlap": lambda p, a, b, alpha: p / np.minimum(a, b),
    "overlap_max": lambda p, a, b, alpha: p / np.maximum(a, b),
}
MEASURES = (*VECTOR_MEASURES, "bm25")


class Oracle:
    """One corpus. `rows` is {key: {term: n}}, with the empty rows too."""

    def __init__(self, rows, tf="relative", idf="padded"):
        self.rows = {str(key): counts for key, counts in rows.items()}
        self.keys = list(self.rows)
        self._tf, self._idf = TF[tf], IDF[idf]
        self._size = max(len(rows), 1)

        self._columns = {}
        columns = [self._columns.setdefault(t, len(self._columns)) for row in rows.values() for t in row]
        n = np.array([n for row in rows.values() for n in row.values()], dtype=float)
        columns = np.array(columns, dtype=int)
        owners = np.repeat(np.arange(len(rows)), np.array([len(row) for row in rows.values()], dtype=int))
        lengths = np.bincount(owners, n, len(rows))
        self._df = np.bincount(columns, minlength=len(self._columns)).astype(float)
        self._mean_length = lengths.sum() / self._size

        weights = self._tf(n, lengths[owners]) * self._idf_at(self._df)[columns]
        shape = len(rows), len(self._columns)
        self._weights = sparse.csr_array((weights, (owners, columns)), shape)
        self._saturated = sparse.csr_array((self._saturate(n, lengths[owners]), (owners, columns)), shape)
        self._squared_norms = np.bincount(owners, weights**2, len(rows))

    def df(self, term):
        return int(self._df[self._columns[term]]) if term in self._columns else 0

    def idf(self, term):
        return float(self._idf_at(np.float64(max(self.df(term), 1))))

    def weights(self, counts):
        """{term: tf × idf} of a text."""
        length = sum(counts.values())
        return {term: float(self._tf(np.float64(n), length)) * self.idf(term) for term, n in counts.items()}

    def norms(self):
        return dict(zip(self.keys, np.sqrt(self._squared_norms).tolist(), strict=True))

    def search(self, counts, measure="cosine", top=10, min_score=None, among=None, alpha=None):
        """[(key, score)], best first."""
        if measure == "bm25":
            products = self._saturated @ self._dense({t: n * self._bm25_idf(t) for t, n in counts.items()})
            found = np.flatnonzero(products)
            scores = products[found]
        else:
            query = self.weights(counts)
            products = self._weights @ self._dense(query)
            found = np.flatnonzero(products)
            scores = _score(measure, products[found], _squared_norm(query), self._squared_norms[found], alpha)

        hits = [(self.keys[row], score) for row, score in zip(found, scores.round(12).tolist(), strict=True)]
        if among is not None:
            allowed = set(map(str, among))
            hits = [hit for hit in hits if hit[0] in allowed]
        if min_score is not None:
            hits = [hit for hit in hits if hit[1] >= min_score]
        return sorted(hits, key=_best_first)[:top]

    def similar_to(self, key, measure="cosine", top=10, min_score=None, among=None, alpha=None):
        hits = self.search(self.rows[str(key)], measure, None, min_score, among, alpha)
        return [hit for hit in hits if hit[0] != str(key)][:top]

    def similarity(self, first, second, measure="cosine", alpha=None):
        """The score of two texts' counts under this corpus's statistics; 0 if they share no term."""
        shared = first.keys() & second.keys()
        if not shared:
            return 0.0
        if measure == "bm25":
            length = sum(second.values())
            return sum(first[t] * self._bm25_idf(t) * self._saturate(second[t], length) for t in shared)
        a, b = self.weights(first), self.weights(second)
        product = sum(a[term] * b[term] for term in shared)
        return float(_score(measure, product, _squared_norm(a), _squared_norm(b), alpha))

    def pairs(self, min_score=0.8, measure="cosine", among=None):
        """[(key_a, key_b, score)], best first, with key_a before key_b in the order of `rows`."""
        products = sparse.triu(self._weights @ self._weights.T, 1, "coo")
        a, b = products.row, products.col
        scores = _score(measure, products.data, self._squared_norms[a], self._squared_norms[b]).round(12)
        kept = scores >= min_score
        if among is not None:
            allowed = np.isin(self.keys, [str(key) for key in among])
            kept &= allowed[a] | allowed[b]
        pairs = zip(a[kept], b[kept], scores[kept].tolist(), strict=True)
        return sorted(((self.keys[a], self.keys[b], score) for a, b, score in pairs), key=lambda p: -p[2])

    def groups(self, min_score=0.8, measure="cosine", among=None, key_type=str):
        """{key: (representative, size)}. `key_type` gives the order in which the smallest key is found."""
        position = {key: row for row, key in enumerate(self.keys)}
        links = sparse.lil_array((len(self.keys), len(self.keys)))
        for a, b, _ in self.pairs(min_score, measure, among):
            links[position[a], position[b]] = 1
        members = {}
        for key, label in zip(self.keys, connected_components(links, directed=False)[1], strict=True):
            members.setdefault(label, []).append(key)
        groups = [(min(keys, key=key_type), keys) for keys in members.values() if len(keys) > 1]
        return {key: (smallest, len(keys)) for smallest, keys in groups for key in keys}

    def _idf_at(self, df):
        return np.maximum(self._idf(self._size, df), 1e-6)

    def _bm25_idf(self, term):
        df = max(self.df(term), 1)
        return math.log(1 + (self._size - df + 0.5) / (df + 0.5))

    def _saturate(self, n, length):
        return 2.2 * n / (n + 1.2 * (0.25 + 0.75 * length / self._mean_length))

    def _dense(self, weights):
        vector = np.zeros(len(self._columns))
        for term in weights.keys() & self._columns.keys():
            vector[self._columns[term]] = weights[term]
        return vector


def close(a, b):
    """Equal to 1e-9. That is relative above 1, where overlap can reach sizes with no ninth decimal."""
    return math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def assert_same_hits(actual, all_hits, top=10, min_score=None):
    """`actual` is [(key, score)] or [(key, score, rank)]; `all_hits` is the oracle's answer with top=None.

    Scores within the tolerance of the cut may fall on either side of it. To be as fair about `min_score`,
    give it here and not to the oracle.
    """
    hits = [(str(row[0]), row[1]) for row in actual]
    for rank, row in enumerate(actual, 1):
        assert len(row) < 3 or row[2] == rank, f"{row} is in place {rank}"
    for before, after in pairwise(hits):
        assert _best_first(before) < _best_first(after), f"{before} comes before {after}"
    assert top is None or len(hits) <= top, f"{len(hits)} hits for a top {top}"
    if top != 0:
        cut = hits[-1][1] if len(hits) == top else min_score
        _assert_same_scores(hits, dict(all_hits), min_score, cut)


def assert_same_pairs(actual, all_pairs, min_score=None):
    """Both are [(key_a, key_b, score)], in any order and either way round.

    To be fair at the threshold, ask the oracle for a slightly lower one and give the true one here.
    """
    found = [(tuple(sorted((str(a), str(b)))), score) for a, b, score in actual]
    expected = {tuple(sorted((a, b))): score for a, b, score in all_pairs}
    _assert_same_scores(found, expected, min_score, min_score)


def _assert_same_scores(found, expected, min_score, cut):
    """All that was found is right and found once, and nothing that is clearly above the cut is missing."""
    seen = set()
    for key, score in found:
        assert key not in seen, f"{key} is there twice"
        assert key in expected, f"{key} is no hit, yet scored {score}"
        assert close(score, expected[key]), f"{key} scored {score}, not {expected[key]}"
        assert min_score is None or score >= min_score, f"{key} scored {score}, under {min_score}"
        seen.add(key)
    for key, score in expected.items():
        if key not in seen:
            assert cut is not None, f"{key} is missing, with {score}"
            assert score < cut or close(score, cut), f"{key} is missing, with {score} above the cut at {cut}"


def _score(measure, p, a, b, alpha=None):
    return VECTOR_MEASURES[measure](p, a, b, 0.5 if alpha is None else alpha)


def _squared_norm(weights):
    return math.fsum(weight**2 for weight in weights.values())


def _best_first(hit):
    # Python orders text by code point, as the "C" collation does in UTF-8.
    return -hit[1], hit[0]
