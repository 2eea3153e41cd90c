"""Reads paths: files, folders and standard input."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from simsearch.errors import InputError
from simsearch.readers import formats
from simsearch.readers.model import FORMATS, Document, Problem, ReadOptions, UnreadableError
from simsearch.readers.records import to_documents
from simsearch.readers.streams import open_bytes
from simsearch.readers.tables import Row, filled
from simsearch.readers.values import as_text, content_key, make_document, storable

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
        results = _read_path(path, options)
        # An empty folder may be a drive that is not mounted, and an empty table an export that failed.
        yield next(results, Problem(_origin(path), "it holds no document", skipped=True))
        yield from results


def read_text(path: StrPath, options: ReadOptions) -> str:
    """The title and text of one file, as a query. A file of unknown type is taken for plain text."""
    file = _path(path)
    kind = _format(file, options)
    try:
        if kind == "xlsx":
            raise UnreadableError("a workbook holds records, not one text")
        with open_bytes(file) as stream:
            title, text, _ = formats.contents(stream, kind, options.encoding)
            return as_text([part for part in (title, text) if part])
    except UnreadableError as error:
        raise InputError(str(error.problem(_origin(file)))) from error


def read_rows(path: StrPath, encoding: str = "utf-8") -> Iterator[Row]:
    """Each row's origin and filled cells, from a small table that need have no header.

    Cells may be separated by spaces too, and lines that begin with # are comments. A bad row is an error.
    """
    file = _path(path)
    kind = _format(file, ReadOptions(encoding=encoding))
    try:
        with open_bytes(file) as stream:
            for row in formats.rows(stream, kind, _origin(file), encoding):
                if isinstance(row, Problem):
                    raise InputError(str(row))
                origin, cells = row
                if filled(cells) and not cells[0].startswith("#"):
                    words = cells[0].split() if len(cells) == 1 else cells
                    yield origin, [storable(word).strip() for word in words if word.strip()]
    except UnreadableError as error:
        raise InputError(str(error.problem(_origin(file)))) from error


def _read_path(path: Path | None, options: ReadOptions) -> Iterator[Document | Problem]:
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
                yield Problem(_origin(path), _UNKNOWN_TYPE, skipped=True, keys=_keys_in(path, root, options))
        except OSError as error:
            yield Problem(_origin(path), error.strerror or str(error))


def _keys_in(path: Path, root: Path, options: ReadOptions) -> Iterator[str]:
    """The keys that a file of unknown type gave, if a run was once told its format."""
    yield path.relative_to(root).as_posix()
    results = _read_file(path, None, options)
    if path.is_file() and isinstance(first := next(results, None), Document):
        for result in chain([first], results):
            if isinstance(result, Document):
                yield result.key
            elif result.keys is None:
                raise UnreadableError(result.message)
            else:
                yield from result.keys


def _read_file(path: Path | None, key: str | None, options: ReadOptions) -> Iterator[Document | Problem]:
    """`key` serves if the file is one document. A pipe has none."""
    origin = _origin(path)
    kind = _format(path, options)
    try:
        with open_bytes(path) as stream:
            if kind in formats.ONE_DOCUMENT:
                title, text, omission = formats.contents(stream, kind, options.encoding)
                yield make_document(key or content_key(text), text, title, {}, origin)
                if omission:
                    yield Problem(origin, omission, skipped=True, keys=())
            else:
                records = formats.records(stream, kind, origin, options)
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
