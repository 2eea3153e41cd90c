"""`add`: from documents to an index's own table, in batches, writing only what changed."""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any

from simsearch import errors, readers
from simsearch.client import catalog, language, lifecycle, settings, texts
from simsearch.client.link import Link
from simsearch.client.results import AddReport, IncompleteError, Progress
from simsearch.client.writers import Batch, Writer
from simsearch.readers import Document, Problem

BATCH_DOCUMENTS = 10_000
BATCH_CHARACTERS = 8_000_000
MAX_JOBS = 64
_KEY_CACHE_KILOBYTES = 32_000
_PROBLEMS_NAMED = 5
_DISK_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")


class Files:
    """Files and folders to add; "-" is standard input. `format` overrides their extensions."""

    def __init__(
        self, *paths: str | os.PathLike[str], encoding: str = "utf-8", format: str | None = None
    ) -> None:
        self.paths = [os.fspath(path) for path in paths]
        self.encoding = encoding
        self.format = format


Documents = Files | Iterable[str | Mapping[str, Any] | Document]


def read(documents: Documents, key: str | None, text: str | Sequence[str]) -> Iterator[Document | Problem]:
    fields = (text,) if isinstance(text, str) else tuple(text)
    if isinstance(documents, Files):
        options = readers.ReadOptions(key, fields, documents.encoding, documents.format)
        return readers.read_paths(documents.paths, options)
    if not isinstance(documents, Iterable) or isinstance(documents, str | bytes):
        raise errors.InvalidArgumentError(
            f"add takes a list of documents, not a {type(documents).__name__}",
            "Write [text] for one text, or simsearch.Files(path) for a file or folder.",
        )
    return readers.read_items(documents, readers.ReadOptions(key, fields))


class SeenKeys:
    """Each key of a run and where it was read, in a temporary file so that memory stays level."""

    def __init__(self) -> None:
        self._store = sqlite3.connect("")
        self._store.execute(f"PRAGMA cache_size = -{_KEY_CACHE_KILOBYTES}")
        self._store.execute("CREATE TABLE seen (key TEXT PRIMARY KEY, origin BLOB) WITHOUT ROWID")
        self._store.execute("CREATE TABLE spared (key BLOB PRIMARY KEY, origin BLOB) WITHOUT ROWID")

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._store.close()
        if isinstance(error, sqlite3.OperationalError) and error.sqlite_errorname.startswith(_DISK_FAULTS):
            raise errors.Error(
                f"cannot write a temporary file: {error}", "Free some space, or set TMPDIR to another folder."
            ) from error

    def claim(self, key: str, origin: str) -> str | None:
        """Note the key. If it was seen before, return where."""
        if self._store.execute(
            "INSERT OR IGNORE INTO seen VALUES (?, ?)", (key, os.fsencode(origin))
        ).rowcount:
            return None
        return os.fsdecode(self._store.execute("SELECT origin FROM seen WHERE key = ?", (key,)).fetchone()[0])

    def __contains__(self, key: str) -> bool:
        return self._store.execute("SELECT 1 FROM seen WHERE key = ?", (key,)).fetchone() is not None

    def spare(self, keys: Iterable[str], origin: str) -> None:
        """Note the keys that skipped input may hold."""
        rows = ((key.encode(errors="replace"), os.fsencode(origin)) for key in keys)
        self._store.executemany("INSERT OR IGNORE INTO spared VALUES (?, ?)", rows)

    def spared_by(self, key: str) -> str | None:
        row = self._store.execute("SELECT origin FROM spared WHERE key = ?", (key.encode(),)).fetchone()
        return os.fsdecode(row[0]) if row else None


class Ingestion:
    """One run of `add`."""

    def __init__(
        self,
        link: Link,
        name: str,
        sync: bool,
        progress: Progress,
        on_problem: Callable[[Problem], None] | None,
    ) -> None:
        self._link = link
        self._name = name
        self._sync = sync
        self._progress = progress
        self._on_problem = on_problem
        self._report = AddReport()
        self._seen = SeenKeys()
        self._first_failures: list[Problem] = []
        # The first input whose keys cannot be told. Any document that was not seen may be in it.
        self._unread: Problem | None = None

    def run(self, results: Iterable[Document | Problem], values: dict[str, Any], jobs: int) -> AddReport:
        with self._seen:
            if not 1 <= jobs <= MAX_JOBS:
                raise errors.InvalidArgumentError(f"jobs must be from 1 to {MAX_JOBS}, not {jobs}")
            exists = catalog.exists(self._link, self._name)
            if exists:
                self._check_index(values)

            # A new index waits for its first documents, so that a mistyped path leaves nothing behind.
            self._progress("Adding", 0, None)
            batches = self._batches(results)
            first = list(islice(batches, 2))
            if not first:
                return self._finish_with_nothing(exists)
            if not exists:
                self._create_index(values)
            notice = self._language_notice(first[0])
            self._write(chain(_drain(first), batches), jobs if len(first) > 1 else 0)
            if notice and (self._report.added or self._report.replaced):
                self._report.notices.append(notice)

            if self._sync:
                self._remove_unseen()
            return self._finish()

    def _check_index(self, values: dict[str, Any]) -> None:
        catalog.require_stored(self._link, self._name)
        settings.check(self._link, self._name, values)

    def _create_index(self, values: dict[str, Any]) -> None:
        if not lifecycle.create(self._link, self._name, values, if_missing=True):
            self._check_index(values)
        elif kept := texts.count(self._link, self._name):
            self._report.notices.append(f"the index includes {kept:,} texts that an earlier one left")

    def _language_notice(self, batch: Batch) -> str | None:
        sample = [record.text or record.title or "" for record in batch]
        return language.notice(self._link, catalog.language(self._link, self._name), sample)

    def _batches(self, results: Iterable[Document | Problem]) -> Iterator[Batch]:
        batch: Batch = []
        characters = 0
        for result in results:
            if isinstance(result, Problem):
                self._note(result)
                self._spare(result)
            elif (first := self._seen.claim(result.key, result.origin)) is not None:
                self._note(Problem(result.origin, f'left out: {first} has the same key, "{result.key}"'))
            else:
                fields = json.dumps(result.fields) if result.fields else "{}"
                batch.append(texts.Record(result.key, result.title, result.text, fields))
                characters += len(result.text) + len(result.title or "") + len(fields)
                if len(batch) >= BATCH_DOCUMENTS or characters >= BATCH_CHARACTERS:
                    yield batch
                    batch, characters = [], 0
        if batch:
            yield batch

    def _note(self, problem: Problem) -> None:
        if problem.skipped:
            self._report.skipped += 1
        else:
            self._report.failed += 1
            if len(self._first_failures) < _PROBLEMS_NAMED:
                self._first_failures.append(problem)
        if self._on_problem:
            self._on_problem(problem)

    def _spare(self, problem: Problem) -> None:
        """A document is not gone just because its input was not read."""
        if not self._sync or self._unread:
            return
        if not problem.skipped or problem.keys is None:
            self._unread = problem
            return
        try:
            self._seen.spare(problem.keys, problem.origin)
        except errors.InputError:
            self._unread = problem

    def _write(self, batches: Iterable[Batch], jobs: int) -> None:
        """At REPEATABLE READ a write is analysed but not folded in; one `maintain` then folds them all."""
        report = self._report
        writer = Writer(self._link, self._name, "REPEATABLE READ" if jobs else "READ COMMITTED")
        with closing(writer.write(batches, jobs)) as results:
            for added, replaced, unchanged in results:
                report.added += added
                report.replaced += replaced
                report.unchanged += unchanged
                self._progress("Adding", report.added + report.replaced + report.unchanged, None)
        # Asking the index, not this run, also finishes the work of a run that was interrupted.
        if jobs and self._link.commits and catalog.status(self._link, self._name).pending:
            self._progress("Indexing", 0, None)
            lifecycle.maintain(self._link, self._name)

    def _remove_unseen(self) -> None:
        if self._unread and not self._unread.skipped:
            raise self._incomplete("nothing was removed, because some input could not be read")
        kept: Counter[str] = Counter()
        for page in texts.key_pages(self._link, self._name):
            unseen = {key: self._seen.spared_by(key) for key in page if key not in self._seen}
            kept.update(filter(None, unseen.values()))
            if gone := [key for key, origin in unseen.items() if origin is None]:
                if self._unread:
                    raise self._incomplete(f"nothing was removed, because of {self._unread}")
                with self._link.transaction() as inner:
                    self._report.removed += len(texts.remove(inner, self._name, gone))
                self._progress("Removing", self._report.removed, None)
        if kept:
            named = "; ".join(islice(kept, _PROBLEMS_NAMED))
            self._report.notices.append(f"kept {kept.total():,} whose keys are in skipped input: {named}")

    def _finish_with_nothing(self, exists: bool) -> AddReport:
        if not exists:
            raise self._incomplete(f'found no document, so index "{self._name}" was not made')
        if self._sync:
            raise self._incomplete("found no document, so nothing was removed")
        return self._finish()

    def _finish(self) -> AddReport:
        if self._report.failed:
            raise self._incomplete("some input was left out")
        return self._report

    def _incomplete(self, message: str) -> IncompleteError:
        if not self._on_problem:
            message += "".join(f"\n  {problem}" for problem in self._first_failures)
        return IncompleteError(message, report=self._report)


def _drain(batches: list[Batch]) -> Iterator[Batch]:
    """The list's batches, each forgotten as soon as it is handed over."""
    while batches:
        yield batches.pop(0)
