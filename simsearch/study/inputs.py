"""Queries, judgements and ratings from files."""

import math
from collections.abc import Iterable

from simsearch import readers
from simsearch.errors import InputError
from simsearch.readers.sources import StrPath
from simsearch.readers.tables import Row


def read_queries(path: StrPath, encoding: str = "utf-8") -> dict[str, str]:
    """Each query's text by its id, from anything that `add` reads."""
    queries: dict[str, str] = {}
    for query in readers.read_paths([path], readers.ReadOptions(encoding=encoding)):
        if isinstance(query, readers.Problem):
            if not query.skipped:
                raise InputError(str(query), "A query is a record with the fields id and text.")
        elif query.key in queries:
            raise InputError(f'{query.origin}: a second query has the id "{query.key}"')
        else:
            queries[query.key] = "\n\n".join(filter(None, [query.title, query.text]))
    return queries


def read_judgements(path: StrPath, encoding: str = "utf-8") -> list[tuple[str, str, float]]:
    """Rows of a query's id, a key and a grade. TREC's qrels, whose second column is unused, are read too."""
    rows = (
        (origin, [cells[0], *cells[2:]] if len(cells) == 4 else cells)
        for origin, cells in readers.read_rows(path, encoding)
    )
    return _numbered_pairs(rows, "a query's id, a key and a grade")


def read_ratings(path: StrPath, encoding: str = "utf-8") -> list[tuple[str, str, float]]:
    """Rows of two keys and a rating."""
    return _numbered_pairs(readers.read_rows(path, encoding), "two keys and a rating")


def _numbered_pairs(rows: Iterable[Row], expected: str) -> list[tuple[str, str, float]]:
    """A first row with no number at its end is the header."""
    pairs = []
    for position, (origin, cells) in enumerate(rows):
        if len(cells) != 3:
            raise InputError(f"{origin}: expected 3 cells, {expected}, and found {len(cells)}")
        if (number := _number(cells[2])) is not None:
            pairs.append((cells[0], cells[1], number))
        elif position:
            raise InputError(f"{origin}: expected {expected}, but {cells[2][:40]!r} is not a number")
    return pairs


def _number(cell: str) -> float | None:
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
