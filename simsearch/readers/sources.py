"""Reads paths: files, folders and standard input."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from simsearch.errors import InputError
from simsearch.readers import formats
from simsearch.readers.model import FORMATS, Document, Problem, ReadOptions, UnreadableError
from simsearch.readers.records import not_a_record, to_documents
from simsearch.readers.streams import open_bytes
from simsearch.readers.values import as_json, as_text, content_key, make_document

StrPath = str | os.PathLike[str]

# Hidden files, Office's lock files, and what macOS adds to a zip archive.
_LITTER = (".", "~$", "__MACOSX")
_UNKNOWN_TYPE = f"not a type that simsearch reads ({', '.join(FORMATS)})"


def read_paths(paths: Iterable[StrPath], options: ReadOptions) -> Iterator[Document | Problem]:
    """Every document in the files and folders, in a stable order. "-" is standard input.

    Bad input is yielded as a `Problem`, and reading goes on. Only a missing extra is raised.
    """
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = _path(given)
        try:
            if path is None or path.is_fifo() or path.is_char_device():
                yield from _read_file(path, None, options)
            elif path.is_dir():
                yield from _read_folder(path, options)
            elif _format(path, options) or not path.exists():
                yield from _read_file(path, path.name, options)
            else:
                yield Problem(_origin(path), _UNKNOWN_TYPE)
        except OSError as error:
            yield Problem(_origin(path), error.strerror or str(error))


def read_text(path: StrPath, options: ReadOptions) -> str:
    """The title and text of one file, as a query. A file of unknown type is taken for plain text."""
    file = _path(path)
    kind = _format(file, options)
    try:
        if kind == "xlsx":
            raise UnreadableError("a workbook holds records, not one text")
        with open_bytes(file) as stream:
            return as_text([part for part in formats.title_and_text(stream, kind, options.encoding) if part])
    except UnreadableError as error:
        raise InputError(str(error.problem(_origin(file)))) from error


def read_table(path: StrPath, options: ReadOptions) -> Iterator[dict[str, Any]]:
    """The rows of a CSV, TSV, xlsx or JSON file, whatever their fields. The first bad one is an error."""
    file = _path(path)
    kind = _format(file, options)
    try:
        if kind in ("html", "pdf", "docx"):
            raise UnreadableError("not a table; use CSV, TSV, xlsx, JSON or JSON Lines")
        with open_bytes(file) as stream:
            for record in formats.records(stream, kind, options.encoding, _origin(file), None):
                if isinstance(record, Problem):
                    if not record.skipped:
                        raise InputError(str(record))
                elif isinstance(record[1], dict):
                    yield as_json(record[1])
                else:
                    raise InputError(str(not_a_record(*record)))
    except UnreadableError as error:
        raise InputError(str(error.problem(_origin(file)))) from error


def _read_folder(root: Path, options: ReadOptions) -> Iterator[Document | Problem]:
    pending = [root]
    while pending:
        path = pending.pop()
        try:
            if path.is_dir():
                if path.is_symlink() and path is not root:
                    yield Problem(_origin(path), "a link to a folder is not followed", skipped=True)
                else:
                    children = (child for child in path.iterdir() if not child.name.startswith(_LITTER))
                    pending.extend(sorted(children, reverse=True))
            elif _format(path, options) and (path.is_file() or not path.exists()):
                yield from _read_file(path, path.relative_to(root).as_posix(), options)
            else:
                yield Problem(_origin(path), _UNKNOWN_TYPE, skipped=True)
        except OSError as error:
            yield Problem(_origin(path), error.strerror or str(error))


def _read_file(path: Path | None, key: str | None, options: ReadOptions) -> Iterator[Document | Problem]:
    """`key` serves if the file is one document. A pipe has none."""
    origin = _origin(path)
    kind = _format(path, options)
    try:
        with open_bytes(path) as stream:
            if kind in formats.ONE_DOCUMENT:
                title, text = formats.title_and_text(stream, kind, options.encoding)
                yield make_document(key or content_key(text), text, title, {}, origin)
            else:
                records = formats.records(stream, kind, options.encoding, origin, options)
                yield from to_documents(records, origin, options)
    except UnreadableError as error:
        yield error.problem(origin)


def _path(given: StrPath) -> Path | None:
    if given == "":  # an unset shell variable, which Path would take for the current folder
        raise InputError("a path is empty")
    return None if os.fspath(given) == "-" else Path(given)


def _format(path: Path | None, options: ReadOptions) -> str | None:
    return options.format or (formats.format_of(path) if path else None)


def _origin(path: Path | None) -> str:
    return os.fsencode(path).decode(errors="backslashreplace") if path else "standard input"
