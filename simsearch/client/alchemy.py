"""Links through a SQLAlchemy Engine, Connection or Session. Imported only when one is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
import sqlalchemy
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session, scoped_session

from simsearch import errors
from simsearch.client.link import BorrowedLink, Connection, Isolation, Link


def link_to(target: object) -> Link:
    if isinstance(target, sqlalchemy.Engine):
        return EngineLink(target)
    if isinstance(target, sqlalchemy.Connection | Session | scoped_session):
        return BorrowedLink(lambda: _join(target))
    raise errors.InvalidArgumentError(
        f"cannot connect through a {type(target).__module__}.{type(target).__name__}",
        "Pass a URL, a psycopg connection, or a SQLAlchemy Engine, Connection or Session. "
        "Async code uses SearchIndex.",
    )


class EngineLink(Link):
    """A connection from the pool for each statement or transaction."""

    def __init__(self, engine: sqlalchemy.Engine) -> None:
        self._engine = engine

    @property
    def commits(self) -> bool:
        return True

    def another(self) -> Link:
        return self

    @contextmanager
    def transaction(self, isolation: Isolation = "READ COMMITTED") -> Iterator[Link]:
        # The engine sets the level, because its listeners may run statements as a transaction begins.
        isolated = EngineLink(self._engine.execution_options(isolation_level=isolation))
        with isolated.connection() as connection:
            inner = BorrowedLink(lambda: connection)
            yield inner

    @contextmanager
    def _lease(self) -> Iterator[Connection]:
        with _translated(), self._engine.begin() as connection:
            yield _driver_of(connection)


def _join(target: sqlalchemy.Connection | Session | scoped_session[Any]) -> Connection:
    """The driver's connection, in a transaction that the caller's `commit` or `rollback` will end."""
    if isinstance(target, sqlalchemy.Connection):
        if not target.in_transaction():
            target.begin()
        return _driver_of(target)
    if target.autoflush:
        target.flush()
    with _translated():
        return _driver_of(target.connection())


def _driver_of(connection: sqlalchemy.Connection) -> Connection:
    driver = connection.connection.driver_connection
    if not isinstance(driver, psycopg.Connection):
        raise errors.InvalidArgumentError(
            f"connect() needs synchronous psycopg, and this engine uses {connection.dialect.driver}",
            "Make the engine with a postgresql+psycopg:// URL, or use SearchIndex.",
        )
    return driver


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        raise errors.from_driver(error) from error
