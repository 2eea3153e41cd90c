"""An index's weights as a SciPy sparse matrix."""

from array import array
from collections.abc import Iterable
from typing import Any, NamedTuple

from simsearch.client.results import Posting
from simsearch.errors import MissingExtraError


class Matrix(NamedTuple):
    """`weights[i, j]` is the weight of `terms[j]` in the row `keys[i]`, in a `scipy.sparse.csr_array`."""

    weights: Any
    keys: list[str]
    terms: list[str]


def build(keys: list[str], terms: list[str], postings: Iterable[Posting]) -> Matrix:
    try:
        from scipy.sparse import csr_array  # type: ignore[import-untyped, unused-ignore]
    except ImportError:
        raise MissingExtraError("A sparse matrix", "study") from None

    row_of = {key: row for row, key in enumerate(keys)}
    column_of = {term: column for column, term in enumerate(terms)}
    rows, columns, weights = array("i"), array("i"), array("d")
    for posting in postings:
        # In the caller's READ COMMITTED transaction, a row can arrive after the keys were read.
        rows.append(row_of.setdefault(posting.key, len(row_of)))
        columns.append(column_of.setdefault(posting.term, len(column_of)))
        weights.append(posting.weight)
    shape = (len(row_of), len(column_of))
    return Matrix(csr_array((weights, (rows, columns)), shape=shape), list(row_of), list(column_of))
