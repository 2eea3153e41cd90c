"""The passage of each hit that best shows why it matched. SQL's `highlight` says which words match."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from psycopg import sql

from simsearch.client.calls import call
from simsearch.client.catalog import Source
from simsearch.client.link import Link
from simsearch.client.results import Excerpt

WIDTH = 160
_LEAD = 30
# A long document is searched a piece at a time, and only as far as its first piece with a match.
_PIECE = 10_000
_DOCUMENTS_AT_ONCE = 50
# The marks are control characters, which are taken out of a document first.
_START, _END = "\x02", "\x03"
_BLANKS = re.compile(r"[\s\x02\x03]+")


def read_texts(
    link: Link, source: Source, columns: list[str], keys: list[str], tenant: str | None
) -> dict[str, tuple[str, str | None]]:
    """The text in `columns`, and the tenant, of each of these rows."""
    tenant_column = sql.Identifier(source.tenant) if source.tenant else sql.NULL
    statement = sql.SQL(
        "SELECT {key}::text, concat_ws(' ', {}), {}::text FROM {} WHERE {key} = ANY($1)"
    ).format(
        sql.SQL(", ").join(map(sql.Identifier, columns)),
        tenant_column,
        source.table,
        key=sql.Identifier(source.key),
    )
    if source.tenant and tenant is not None:
        rows = link.fetch(statement + sql.SQL(" AND {} = $2").format(tenant_column), keys, tenant)
    else:
        rows = link.fetch(statement, keys)
    return {key: (text, row_tenant) for key, text, row_tenant in rows}


def excerpts(
    link: Link, name: str, source: Source, keys: list[str], query: str, tenant: str | None
) -> Iterator[Excerpt]:
    """One excerpt for each key, in order."""
    # A stored text's title comes with its hit.
    columns = ["text"] if source.stored else source.columns
    # The query is analysed for each piece, and a word need be in it only once.
    query = " ".join(dict.fromkeys(query.split()))
    for start in range(0, len(keys), _DOCUMENTS_AT_ONCE):
        batch = keys[start : start + _DOCUMENTS_AT_ONCE]
        found = read_texts(link, source, columns, batch, tenant)
        marked = _mark(link, name, [found[key][0] if key in found else "" for key in batch], query)
        yield from map(best_passage, marked)


def _mark(link: Link, name: str, documents: list[str], query: str) -> list[str]:
    """For each document, its first piece that holds a match, marked; failing that, its first piece."""
    highlight, parameters = call(
        "highlight",
        {"name": name, "query": query, "start_mark": _START, "end_mark": _END, "escape": False},
        document="piece",
    )
    statement = sql.SQL(
        "SELECT {} FROM unnest({}::text[]) WITH ORDINALITY AS pieces (piece, position) ORDER BY position"
    ).format(sql.SQL(highlight), sql.SQL(f"${len(parameters) + 1}"))

    best = [""] * len(documents)
    unmatched = dict(enumerate(map(_pieces, documents)))
    while pieces := {number: piece for number, rest in unmatched.items() if (piece := next(rest, None))}:
        rows = link.fetch(statement, *parameters, list(pieces.values()))
        for number, (marked,) in zip(pieces, rows, strict=True):
            if _START in marked:
                best[number] = "… " + marked if best[number] else marked
                del unmatched[number]
            elif not best[number]:
                best[number] = marked
    return best


def _pieces(document: str) -> Iterator[str]:
    start = 0
    while start < len(document):
        # End at a space if one is near, so as to cut no word.
        end = max(document.find(" ", start + _PIECE, start + 2 * _PIECE), start + _PIECE)
        yield _BLANKS.sub(" ", document[start:end]).strip() or " "
        start = end


def best_passage(marked: str) -> Excerpt:
    """The window of a marked text with the most distinct matching words, cut between words."""
    text, marks = "", []
    for number, part in enumerate(re.split(f"[{_START}{_END}]", marked)):
        if number % 2:
            marks.append((len(text), len(text) + len(part)))
        text += part

    start = max(0, min(_densest(text, marks) - _LEAD, len(text) - WIDTH))
    end = min(start + WIDTH, len(text))
    if start:
        start = text.find(" ", start - 1, start + _LEAD) + 1 or start
    if end < len(text):
        end = space if (space := text.rfind(" ", end - _LEAD, end + 1)) > 0 else end

    opening = "… " if start else ""
    shift = len(opening) - start
    return Excerpt(
        opening + text[start:end] + (" …" if end < len(text) else ""),
        tuple((max(a, start) + shift, min(b, end) + shift) for a, b in marks if a < end and b > start),
    )


def _densest(text: str, marks: list[tuple[int, int]]) -> int:
    """Where the first run of marks with the most distinct words begins."""
    ends = [end for _, end in marks]

    def variety(first: int) -> int:
        last = bisect_right(ends, marks[first][0] + WIDTH - _LEAD)
        return len({text[start:end].casefold() for start, end in marks[first:last]})

    return marks[max(range(len(marks)), key=variety)][0] if marks else 0
