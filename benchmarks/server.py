"""Scratch databases on the server under test."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import psycopg
from psycopg import sql
from psycopg.adapt import Dumper
from psycopg.conninfo import make_conninfo
from psycopg.pq import Format

import simsearch

Connection = psycopg.Connection[tuple[Any, ...]]

_NO_WORKERS = ("max_parallel_workers_per_gather", "max_parallel_maintenance_workers")


class Encoded(bytes):
    """A parameter that is already in its type's binary form, so that no encoding is timed."""


class _EncodedDumper(Dumper):
    format = Format.BINARY

    def dump(self, obj: Encoded) -> bytes:
        return obj


def connect(url: str) -> Connection:
    """Each statement commits, and none is prepared."""
    connection = psycopg.connect(url, autocommit=True, prepare_threshold=None)
    connection.adapters.register_dumper(Encoded, _EncodedDumper)
    return connection


def value(connection: Connection, statement: str, *parameters: object) -> Any:
    return connection.execute(statement, parameters or None).fetchall()[0][0]


class Scratch:
    """A new database with simsearch installed. Closing it drops it.

    Each index gets its own, so that none is slowed by another's rows or tidied by another's VACUUM.
    """

    def __init__(self, server_url: str) -> None:
        name = f"simsearch_benchmark_{secrets.token_hex(6)}"
        self.url = make_conninfo(server_url, dbname=name)

        def administer(statement: str) -> None:
            with connect(server_url) as connection:
                connection.execute(sql.SQL(statement).format(sql.Identifier(name)))

        with ExitStack() as stack:
            administer("CREATE DATABASE {} TEMPLATE template0 ENCODING 'UTF8'")
            stack.callback(administer, "DROP DATABASE {} WITH (FORCE)")
            for setting in _NO_WORKERS:
                administer(f"ALTER DATABASE {{}} SET {setting} = 0")
            with simsearch.connect(self.url) as database:
                database.install()
            self.connection = stack.enter_context(closing(connect(self.url)))
            self._cleanup = stack.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    @contextmanager
    def new_connection(self) -> Iterator[Connection]:
        with closing(connect(self.url)) as connection:
            yield connection

    def settle(self) -> None:
        """Do now what autovacuum and the checkpointer would do in the middle of a measurement."""
        self.connection.execute("VACUUM (ANALYZE)")
        with suppress(psycopg.errors.InsufficientPrivilege):
            self.connection.execute("CHECKPOINT")
