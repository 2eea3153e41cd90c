"""Writes batches of records, each in one transaction, over one connection or several."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from queue import SimpleQueue
from typing import NamedTuple

import psycopg

from simsearch.client import texts
from simsearch.client.link import Connection, Isolation, Link
from simsearch.errors import DatabaseError

Batch = list[texts.Record]

# Another command wrote some of the same keys at the same moment. The next try sees its rows.
_RACES = (
    psycopg.errors.UniqueViolation,
    psycopg.errors.SerializationFailure,
    psycopg.errors.DeadlockDetected,
)
_TRIES = 10


class Written(NamedTuple):
    added: int
    replaced: int
    unchanged: int


class Writer:
    def __init__(self, link: Link, name: str, isolation: Isolation) -> None:
        self._link = link
        self._name = name
        self._isolation = isolation
        self._busy: set[Connection] = set()

    def write(self, batches: Iterable[Batch], jobs: int) -> Generator[Written, None, None]:
        """With `jobs`, that many other connections write while this thread reads the next batch."""
        with ExitStack() as stack:
            others = (self._link.another() for _ in range(jobs))
            links = [stack.enter_context(closing(other)) for other in others if other]
            if links:
                yield from self._side_by_side(links, batches)
            else:
                yield from (self._write_batch(self._link, batch) for batch in batches)

    def _side_by_side(self, links: list[Link], batches: Iterable[Batch]) -> Iterator[Written]:
        idle: SimpleQueue[Link] = SimpleQueue()
        for link in links:
            idle.put(link)

        def write(batch: Batch) -> Written:
            link = idle.get()
            try:
                return self._write_batch(link, batch)
            finally:
                idle.put(link)

        running: deque[Future[Written]] = deque()
        with ThreadPoolExecutor(len(links)) as pool:
            try:
                for batch in batches:
                    running.append(pool.submit(write, batch))
                    while len(running) > len(links) or (running and running[0].done()):
                        yield running.popleft().result()
                while running:
                    yield running.popleft().result()
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                self._cancel()
                raise

    def _write_batch(self, link: Link, batch: Batch) -> Written:
        for _ in range(_TRIES - 1):
            try:
                return self._try_batch(link, batch)
            except DatabaseError as error:
                if not isinstance(error.__cause__, _RACES):
                    raise
        return self._try_batch(link, batch)

    def _try_batch(self, link: Link, batch: Batch) -> Written:
        with ExitStack() as stack:
            inner = stack.enter_context(link.transaction(self._isolation))
            connection = stack.enter_context(inner.connection())
            self._busy.add(connection)
            stack.callback(self._busy.discard, connection)
            added, replaced = texts.write(inner, self._name, batch)
        return Written(added, replaced, len(batch) - added - replaced)

    def _cancel(self) -> None:
        for connection in self._busy.copy():
            with suppress(psycopg.Error):
                connection.cancel_safe(timeout=5)
