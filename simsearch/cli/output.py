"""Prints rows as a table, JSON or CSV. Whatever a user's text holds, it is shown and never obeyed."""

import csv
import io
import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any

import click

from simsearch.cli.progress import above_the_bar

Row = Sequence[Any]

# Control characters, line separators, and the marks that reorder a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
# A table is streamed, so its columns are as wide as its first rows need.
_ROWS_MEASURED = 200


def printable(text: str, keep: str = "") -> str:
    """The text with each unsafe character, but those in `keep`, written as its escape."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def on_terminal() -> bool:
    return sys.stdout.isatty()


def in_colour() -> bool:
    return on_terminal() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def bold(text: str) -> str:
    return click.style(text, bold=True) if in_colour() else text


def tell(message: str) -> None:
    """A line on stderr."""
    with above_the_bar():
        click.echo(printable(message, keep="\n"), err=True)


def remark(message: str) -> None:
    """A line that only a person at a terminal needs."""
    if on_terminal():
        tell(message)


def show(columns: Sequence[str], rows: Iterable[Row], output_format: str) -> bool:
    """Print rows as they come. Returns whether there were any."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if output_format == "table" else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    # A query that fails does so at its first row, before anything is printed.
    remaining = iter(rows)
    first = list(islice(remaining, 1))
    rows = chain(first, remaining)

    if output_format == "json":
        lines = _json_lines(columns, rows)
    elif output_format == "csv":
        lines = _csv_lines(columns, rows)
    elif on_terminal():
        lines = table_lines(columns, rows)
    else:
        lines = ("\t".join(map(_table_cell, row)) for row in rows)

    if on_terminal():
        for line in lines:
            with above_the_bar():
                print(line, flush=True)
    else:
        sys.stdout.writelines(line + "\n" for line in lines)
    return bool(first)


def _json_lines(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    line = "["
    for number, row in enumerate(rows):
        if number:
            yield line + ","
            line = " "
        line += _UNSAFE.sub(
            _json_escape, json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False)
        )
    yield line + "]"


def _csv_lines(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    # `writerow` returns whatever the file's `write` does.
    writer = csv.writer(SimpleNamespace(write=str), lineterminator="\n")
    return (writer.writerow(map(_csv_cell, row)).removesuffix("\n") for row in chain([columns], rows))


def _json_escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    # A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first.
    guard = "'" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else ""
    return guard + printable(value.replace("\r\n", "\n"), keep="\t\n")


def _table_cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.4f}" if value == 0 or abs(value) >= 1e-4 else f"{value:.0e}"
        case list():
            return ",".join(map(_table_cell, value))
        case dict():
            return printable(json.dumps(value, ensure_ascii=False))
    return printable(str(value))


def table_lines(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """A header and one aligned line for each row; nothing if there are no rows."""
    remaining = iter(rows)
    first = list(islice(remaining, _ROWS_MEASURED))
    if not first:
        return
    by_column = list(zip(*first, strict=True))
    widths = [
        max(_width(_table_cell(value)) for value in (name, *values))
        for name, values in zip(columns, by_column, strict=True)
    ]
    numeric = [any(type(value) in (int, float) for value in values) for values in by_column]

    def line(row: Row) -> str:
        cells = []
        for cell, width, to_the_right in zip(map(_table_cell, row), widths, numeric, strict=True):
            padding = " " * (width - _width(cell))
            cells.append(padding + cell if to_the_right else cell + padding)
        return "  ".join(cells).rstrip()

    yield bold(line(columns))
    yield from map(line, chain(first, remaining))


def _width(text: str) -> int:
    """How many cells of a terminal the text fills."""
    return sum(
        0 if unicodedata.combining(letter) else 2 if unicodedata.east_asian_width(letter) in "WF" else 1
        for letter in text
    )
