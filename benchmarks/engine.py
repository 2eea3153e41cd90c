"""The statements that put simsearch to work. In every database, the table and its index are named docs."""

from collections.abc import Iterable
from time import perf_counter
from typing import NamedTuple

from benchmarks.corpus import Document
from benchmarks.memory import Peak, watch_backend
from benchmarks.oracle import TOP, Hits
from benchmarks.server import Connection, Scratch, value

Row = tuple[int, Document]

_TYPES = {"measure": "text", "alpha": "float8", "among": "text[]", "budget": "int", "tenant": "text"}


class Build(NamedTuple):
    seconds: float
    size: int
    memory: Peak


def create_table(connection: Connection, rows: Iterable[Row], table: str = "docs") -> None:
    connection.execute(f"CREATE TABLE {table} (id bigint PRIMARY KEY, title text, text text)")
    copy(connection, rows, table)


def copy(connection: Connection, rows: Iterable[Row], table: str = "docs") -> None:
    with connection.cursor().copy(f"COPY {table} (id, title, text) FROM STDIN") as stream:
        for key, document in rows:
            stream.write_row((key, *document))


def insert(connection: Connection, row: Row, table: str = "docs") -> None:
    key, document = row
    connection.execute(f"INSERT INTO {table} (id, title, text) VALUES (%s, %s, %s)", (key, *document))


def create_index(scratch: Scratch, table: str = "docs", tenant: str | None = None) -> Build:
    scratch.settle()
    with scratch.new_connection() as connection, watch_backend(connection) as memory:
        start = perf_counter()
        connection.execute(
            "SELECT simsearch.create_index('docs', %s::regclass, '{title,text}', tenant => %s)",
            (table, tenant),
        )
        seconds = perf_counter() - start
    scratch.settle()
    return Build(seconds, value(scratch.connection, "SELECT size FROM simsearch.indexes"), memory)


def drop_index(connection: Connection) -> None:
    connection.execute("SELECT simsearch.drop_index('docs')")


def index_rows(scratch: Scratch, rows: Iterable[Row]) -> Build:
    create_table(scratch.connection, rows)
    return create_index(scratch)


def search(connection: Connection, text: str, **options: object) -> Hits:
    return _rank(connection, "search", text, options)


def similar_to(connection: Connection, key: int, **options: object) -> Hits:
    return _rank(connection, "similar_to", str(key), options)


def _rank(connection: Connection, function: str, subject: str, options: dict[str, object]) -> Hits:
    named = "".join(f", {name} => %s::{_TYPES[name]}" for name in options)
    statement = f"SELECT key, score FROM simsearch.{function}('docs', %s::text, top => {TOP}{named})"
    return connection.execute(statement, (subject, *options.values())).fetchall()


def count_terms(connection: Connection, text: str) -> dict[str, float]:
    return dict(connection.execute("SELECT term, n::float8 FROM simsearch.terms('docs', %s::text)", (text,)))
