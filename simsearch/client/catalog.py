"""What a database says of its indexes and tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import psycopg
from psycopg import sql

from simsearch import errors
from simsearch.client import texts
from simsearch.client.link import Link
from simsearch.client.results import Status

_HOW_TO_MAKE = "Make it with add or attach."
_MISSING = (psycopg.errors.InvalidSchemaName, psycopg.errors.UndefinedTable)

_STATUS = sql.SQL(
    'SELECT {} FROM simsearch.indexes WHERE $1::text IS NULL OR name = $1 ORDER BY name COLLATE "C"'
).format(sql.SQL(", ").join(map(sql.Identifier, Status._fields)))

_SOURCE = """
SELECT format('%I.%I', namespace.nspname, relation.relname), index.key, index.columns, index.tenant,
       namespace.nspname = $2 AND relation.relname = index.name
           AND EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = relation.oid AND conname = $3)
FROM simsearch.indexes AS index
JOIN pg_catalog.pg_class AS relation ON relation.oid = index.source
JOIN pg_catalog.pg_namespace AS namespace ON namespace.oid = relation.relnamespace
WHERE index.name = $1
"""


class Source(NamedTuple):
    """The table that an index follows. `stored` is true of the table that holds the index's own texts."""

    table: sql.SQL
    key: str
    columns: list[str]
    tenant: str | None
    stored: bool


def installed(link: Link) -> bool:
    return bool(link.value("SELECT pg_catalog.to_regclass('simsearch.indexes') IS NOT NULL"))


def exists(link: Link, name: str) -> bool:
    return installed(link) and bool(link.fetch("SELECT FROM simsearch.indexes WHERE name = $1", name))


def statuses(link: Link) -> list[Status]:
    return [Status(*row) for row in link.fetch(_STATUS, None)] if installed(link) else []


def status(link: Link, name: str) -> Status:
    with assuming_installed(name):
        rows = link.fetch(_STATUS, name)
    if not rows:
        raise unknown_index(link, name)
    return Status(*rows[0])


def source(link: Link, name: str) -> Source:
    with assuming_installed(name):
        rows = link.fetch(_SOURCE, name, texts.SCHEMA, texts.mark(name))
    if not rows:
        raise errors.StaleIndexError(
            f'the table of index "{status(link, name).name}" is gone', "Drop the index."
        )
    table, key, columns, tenant, stored = rows[0]
    return Source(sql.SQL(table), key, columns, tenant, stored)


def table_of(link: Link, name: str) -> str | None:
    """The name of the index's table, if both exist."""
    rows = link.fetch(_SOURCE, name, texts.SCHEMA, texts.mark(name)) if installed(link) else []
    return rows[0][0] if rows else None


def table_name(link: Link, table: str) -> str:
    """A table's name as the server quotes it, from a name written as in SQL."""
    name: str | None = link.value("SELECT pg_catalog.to_regclass($1)::text", table)
    if name is None:
        raise errors.InvalidArgumentError(
            f"table {table} does not exist", 'Write its name as in SQL: articles, or shop."Order Notes".'
        )
    return name


def same_table(link: Link, table: str, other: str) -> bool:
    return bool(
        link.value("SELECT $1::regclass = pg_catalog.to_regclass($2)", table_name(link, table), other)
    )


def estimated_rows(link: Link, table: str) -> int | None:
    rows: int = link.value(
        "SELECT reltuples::bigint FROM pg_catalog.pg_class WHERE oid = $1::regclass", table
    )
    return rows if rows > 0 else None


def unknown_index(link: Link, name: str) -> errors.UnknownIndexError:
    rows = link.fetch("SELECT name FROM simsearch.indexes ORDER BY 1 LIMIT 20") if installed(link) else []
    hint = f"The indexes here: {', '.join(row[0] for row in rows)}." if rows else _HOW_TO_MAKE
    return errors.UnknownIndexError(f'there is no index named "{name}"', hint)


@contextmanager
def assuming_installed(name: str) -> Iterator[None]:
    """Around a statement that names only our own objects: if they are missing, so is the index."""
    try:
        yield
    except errors.DatabaseError as error:
        cause = error.__cause__
        # An error with a context arose inside a function, and means something else.
        if isinstance(cause, _MISSING) and cause.diag.context is None:
            raise errors.UnknownIndexError(f'there is no index named "{name}"', _HOW_TO_MAKE) from error
        raise


def require(link: Link, name: str) -> None:
    if not exists(link, name):
        raise unknown_index(link, name)


def require_stored(link: Link, name: str) -> None:
    found = source(link, name)
    if not found.stored:
        raise errors.UnsupportedError(
            f'index "{name}" follows the table {found.table.as_string()} and stores no texts of its own',
            "Read and write that table; the index keeps up.",
        )


def language(link: Link, name: str) -> str:
    return str(link.value("SELECT language FROM simsearch.indexes WHERE name = $1", name))
