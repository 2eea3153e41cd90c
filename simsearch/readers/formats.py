"""Which reader serves which file."""

import io
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path

from simsearch.readers import limits
from simsearch.readers.delimited import delimited_rows
from simsearch.readers.excel import excel_records, excel_rows
from simsearch.readers.json_records import json_lines, json_values
from simsearch.readers.model import FORMATS, Contents, Problem, ReadOptions, Record, UnreadableError
from simsearch.readers.pdf import pdf_contents
from simsearch.readers.streams import read_bytes, read_pieces, read_whole
from simsearch.readers.tables import Row, table_records
from simsearch.readers.webpage import webpage_text
from simsearch.readers.word import word_text

ONE_DOCUMENT = ("txt", "md", "html", "pdf", "docx")
_ALIASES = {"text": "txt", "markdown": "md", "htm": "html", "xhtml": "html", "tab": "tsv", "ndjson": "jsonl"}


def format_of(path: Path) -> str | None:
    extension = Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    return extension if extension in FORMATS else _ALIASES.get(extension)


def contents(stream: io.BufferedReader, kind: str | None, encoding: str) -> Contents:
    match kind:
        case "pdf":
            return pdf_contents(read_bytes(stream, limits.BINARY))
        case "docx":
            return Contents(None, word_text(read_bytes(stream, limits.BINARY)))
        case "html":
            return Contents(*webpage_text(read_whole(stream, encoding, limits.MARKUP)))
        case _:
            return Contents(None, read_whole(stream, encoding, limits.DOCUMENT))


def records(
    stream: io.BufferedReader, kind: str | None, source: str, options: ReadOptions
) -> Iterator[Record | Problem]:
    """With no `kind`, the text is JSON or CSV."""
    if kind == "xlsx":
        return excel_records(read_bytes(stream, limits.BINARY), source, options)
    opening, pieces = _first_line(read_pieces(stream, options.encoding))
    if kind in ("json", "jsonl") or (kind is None and opening[:1] in ("{", "[")):
        if kind == "json" or opening.startswith("[") or opening == "{":
            return json_values(pieces, source)
        return json_lines(pieces, source)
    return table_records(delimited_rows(pieces, source, kind, options), options)


def rows(stream: io.BufferedReader, kind: str | None, source: str, encoding: str) -> Iterator[Row | Problem]:
    if kind == "xlsx":
        return excel_rows(read_bytes(stream, limits.BINARY), source)
    if kind in ("html", "pdf", "docx", "json", "jsonl"):
        raise UnreadableError("not a table; use CSV, TSV or xlsx")
    return delimited_rows(read_pieces(stream, encoding), source, kind)


def _first_line(pieces: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The first line that is not blank, and the text with that line still in it."""
    for blank_lines, piece in enumerate(pieces):
        if piece.strip():
            return piece.strip(), chain(repeat("\n", blank_lines), [piece], pieces)
    raise UnreadableError("it is empty")
