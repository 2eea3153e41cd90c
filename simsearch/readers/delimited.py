"""Rows from CSV and TSV text."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from simsearch.readers import limits
from simsearch.readers.model import Problem, ReadOptions
from simsearch.readers.streams import whole_lines
from simsearch.readers.tables import HEAD, Row, is_header, usual_width

_SEP_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t ]*[\r\n]*', re.IGNORECASE)
_LONG_ROW = "the row (is a quote left open?)"
_SAMPLED = 10_000  # characters of each line that the choice of a separator looks at


def delimited_rows(
    pieces: Iterator[str], source: str, kind: str | None, options: ReadOptions | None = None
) -> Iterator[Row | Problem]:
    """With `options`, the separator is the one under which their fields appear as a header."""
    # The csv module's limit is global, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT))
    lines = whole_lines(pieces)
    head = _head(lines)
    if head and (declared := _SEP_LINE.fullmatch(head[0])):
        separator, head[0] = declared[1], "\n"
    else:
        usual = "\t" if kind == "tsv" else ","
        separator = _choose_separator([line[:_SAMPLED] for line in head], options, usual)
    return _rows(chain(head, lines), source, separator)


def _head(lines: Iterator[str]) -> list[str]:
    head = []
    size = 0
    for line in islice(lines, 4 * HEAD):
        head.append(line)
        size += len(line)
        if size > limits.DOCUMENT:
            break
    return head


def _choose_separator(sample: list[str], options: ReadOptions | None, usual: str) -> str:
    """The one under which a header appears, or else the one that splits most rows alike, into most cells."""
    tables = {
        separator: list(csv.reader(sample, delimiter=separator, skipinitialspace=True))
        for separator in (usual, ",", ";", "\t", "|")
    }
    for separator, rows in tables.items():
        if options and any(is_header(row, options) for row in rows):
            return separator
    return max(tables, key=lambda separator: usual_width([len(row) for row in tables[separator]])[::-1])


def _rows(lines: Iterable[str], source: str, separator: str) -> Iterator[Row | Problem]:
    held: list[str] = []  # the lines of the row being read
    first = 1

    def feed() -> Iterator[str]:
        size = 0
        for line in lines:
            size = len(line) + (size if held else 0)
            if size > limits.DOCUMENT:
                raise limits.exceeded(_LONG_ROW, limits.DOCUMENT, "characters", first)
            if len(held) == limits.ROW_LINES:
                raise limits.exceeded(_LONG_ROW, limits.ROW_LINES, "lines", first)
            held.append(line)
            yield line

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=separator != " ", strict=True)
    while True:
        origin = f"{source}, line {first}"
        try:
            yield origin, next(reader)
        except StopIteration:
            return
        except csv.Error:
            if separator == "\t":
                # Spreadsheets quote tab-separated cells, but most programs write quotes as they come.
                for number, line in enumerate(held, first):
                    yield f"{source}, line {number}", line.rstrip("\r\n").split("\t")
            else:
                lost = f" (read as far as line {first + len(held) - 1})" if len(held) > 1 else ""
                yield Problem(origin, f'a quote is left open, or one inside a cell is not written ""{lost}')
        first += len(held)
        held.clear()
