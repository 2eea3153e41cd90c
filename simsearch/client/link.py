"""The way to the server: who owns the connection, who commits, and how a statement runs.

Statements use `$1` placeholders and are never prepared, and no setting outlives a transaction, so
everything works through a pooler in transaction mode.
"""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import count
from typing import Any, Literal

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from simsearch import errors

Connection = psycopg.Connection[Any]
Row = tuple[Any, ...]
Statement = str | sql.SQL | sql.Composed
Isolation = Literal["READ COMMITTED", "REPEATABLE READ"]

_CONNECT_SECONDS = 10
_STREAM_ROWS = 5000
_cursor_numbers = count()


class Link(ABC):
    @property
    @abstractmethod
    def commits(self) -> bool:
        """Whether `transaction` commits, rather than being a part of the caller's transaction."""

    @abstractmethod
    def _lease(self) -> AbstractContextManager[Connection]: ...

    def another(self) -> "Link | None":
        """A link to the same database that can work beside this one, if one can be had."""
        return None

    def close(self) -> None:  # noqa: B027
        """Close what the link opened."""

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        try:
            with self._lease() as connection:
                yield connection
        except psycopg.Error as error:
            raise errors.from_driver(error) from error
        except UnicodeEncodeError as error:
            raise errors.InvalidArgumentError(f"an argument is not valid text: {error.reason}") from error

    def fetch(self, statement: Statement, *parameters: object) -> list[Row]:
        """Run one statement and return its rows, if it has any."""
        with self.connection() as connection:
            cursor = psycopg.RawCursor(connection, row_factory=tuple_row)
            cursor.execute(statement, parameters, prepare=False)
            return cursor.fetchall() if cursor.rownumber is not None else []

    def value(self, statement: Statement, *parameters: object) -> Any:
        return self.fetch(statement, *parameters)[0][0]

    def stream(self, statement: Statement, *parameters: object) -> Iterator[Row]:
        """The rows of a query, a few thousand in memory at a time."""
        with self.snapshot() as link:
            for rows in (link._spooled_pages if link.commits else link._pages)(statement, parameters):
                yield from rows

    def _pages(self, statement: Statement, parameters: Sequence[object]) -> Iterator[list[Row]]:
        name = f"simsearch_{next(_cursor_numbers)}"
        with (
            self.connection() as connection,
            psycopg.RawServerCursor(connection, name, row_factory=tuple_row) as cursor,
        ):
            cursor.execute(statement, parameters)
            while rows := cursor.fetchmany(_STREAM_ROWS):
                yield rows

    def _spooled_pages(self, statement: Statement, parameters: Sequence[object]) -> Iterator[list[Row]]:
        """A cursor needs a transaction, and one left open would trap the caller's autocommit writes."""
        import marshal
        import tempfile

        with tempfile.TemporaryFile() as spool:
            pages = 0
            with self.transaction() as inner:
                for rows in inner._pages(statement, parameters):
                    marshal.dump(rows, spool)
                    pages += 1
            spool.seek(0)
            for _ in range(pages):
                yield marshal.load(spool)

    def copy(self, statement: Statement, rows: Iterator[Sequence[object]]) -> None:
        with self.connection() as connection, psycopg.Cursor(connection).copy(statement) as copy:
            for row in rows:
                copy.write_row(row)

    @contextmanager
    def transaction(self, isolation: Isolation = "READ COMMITTED") -> Iterator["Link"]:
        """All or nothing: a transaction of our own at `isolation`, or a savepoint in the caller's."""
        commits = self.commits
        with self.connection() as connection:
            inner = BorrowedLink(lambda: connection)
            if not connection.autocommit:
                # Begin the caller's transaction, or psycopg would take the block for its own and commit it.
                inner.fetch("SELECT")
            with connection.transaction():
                if commits:
                    inner.fetch(sql.SQL("SET TRANSACTION ISOLATION LEVEL {}").format(sql.SQL(isolation)))
                yield inner

    @contextmanager
    def snapshot(self) -> Iterator["Link"]:
        """A link for a long read, apart from this one so that the caller may write while iterating."""
        other = self.another()
        if other is None:
            yield self
            return
        try:
            with other.transaction("REPEATABLE READ") as inner:
                yield inner
        finally:
            other.close()


class BorrowedLink(Link):
    """The caller's connection, in whatever transaction it has open."""

    def __init__(self, current: Callable[[], Connection]) -> None:
        self._current = current

    @property
    def commits(self) -> bool:
        connection = self._current()
        return connection.autocommit and connection.info.transaction_status == TransactionStatus.IDLE

    def _lease(self) -> AbstractContextManager[Connection]:
        return nullcontext(self._current())


class UrlLink(Link):
    """A connection of our own. After the server has gone away, the next statement opens a new one."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._connection = self._open()

    @property
    def commits(self) -> bool:
        return True

    def another(self) -> Link:
        return UrlLink(self._url)

    def close(self) -> None:
        self._connection.close()

    def _lease(self) -> AbstractContextManager[Connection]:
        if self._connection.broken:
            self._connection = self._open()
        return nullcontext(self._connection)

    def _open(self) -> Connection:
        options: dict[str, Any] = {
            "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS),
            "fallback_application_name": "simsearch",
            **parse_url(self._url),
            "client_encoding": "UTF8",
        }
        try:
            return psycopg.connect(autocommit=True, prepare_threshold=None, **options)
        except psycopg.Error as error:
            raise errors.ConnectionFailedError(
                f"cannot connect to the database: {str(error).splitlines()[0]}",
                "Check the address, and that the server is running.",
            ) from error


def parse_url(url: str) -> dict[str, Any]:
    """The connection options in a libpq URL or string. SQLAlchemy's `+driver` is passed over."""
    try:
        return conninfo_to_dict(re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", url))
    except (psycopg.ProgrammingError, UnicodeError):
        # The driver's message quotes the URL, password and all.
        raise errors.InvalidArgumentError(
            "the database address is not a PostgreSQL URL",
            "Write it as postgresql://user:password@host:port/database.",
        ) from None
