"""The tables that hold the texts given to `add`: one per index, named after it."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from psycopg import sql

from simsearch.client.link import Link
from simsearch.client.results import StoredText
from simsearch.errors import InvalidArgumentError

SCHEMA = "simsearch_texts"
COLUMNS = ["title", "text"]

_MAX_NAME_BYTES = 63
_PAGE_KEYS = 10_000

_CREATE = sql.SQL("""
CREATE TABLE {table} (
    key text COLLATE "C" CONSTRAINT {mark} PRIMARY KEY,
    title text,
    text text NOT NULL,
    fields jsonb NOT NULL DEFAULT '{{}}'
)""")

# The text is compared by its digest, so that an unchanged one never travels. The digest is not stored: an
# edit made in SQL would leave it wrong. OFFSET keeps the join a lookup per key, whatever the statistics say.
_DIFFERING = sql.SQL("""
SELECT given.position::int - 1, stored.key IS NULL
FROM jsonb_array_elements($1::jsonb) WITH ORDINALITY AS given (record, position)
LEFT JOIN LATERAL (SELECT * FROM {} WHERE key = given.record ->> 0 OFFSET 0) AS stored ON true
WHERE (stored.title, encode(sha256(convert_to(stored.text, 'UTF8')), 'hex'), stored.fields)
      IS DISTINCT FROM (given.record ->> 1, given.record ->> 2, (given.record ->> 3)::jsonb)
""")

_REPLACE = sql.SQL("""
UPDATE {} AS stored
SET title = given.record ->> 1, text = given.record ->> 2, fields = (given.record ->> 3)::jsonb
FROM jsonb_array_elements($1::jsonb) AS given (record)
WHERE stored.key = given.record ->> 0
""")

_MARKS = """
SELECT relation.relname, primary_key.conname
FROM pg_catalog.pg_class AS relation
JOIN pg_catalog.pg_namespace AS namespace ON namespace.oid = relation.relnamespace
JOIN pg_catalog.pg_constraint AS primary_key ON primary_key.conrelid = relation.oid AND contype = 'p'
WHERE namespace.nspname = $1
"""

_EMPTY_SCHEMA = """
SELECT FROM pg_catalog.pg_namespace AS namespace
WHERE nspname = $1 AND NOT EXISTS (
    SELECT FROM pg_catalog.pg_depend
    WHERE refclassid = 'pg_catalog.pg_namespace'::regclass AND refobjid = namespace.oid
)
"""


class Record(NamedTuple):
    """A document as it is written, with its other fields as JSON."""

    key: str
    title: str | None
    text: str
    fields: str


def table(name: str) -> sql.Identifier:
    return sql.Identifier(SCHEMA, name)


def mark(name: str) -> str:
    """The name of the table's primary key. It tells our tables from any that a user puts beside them."""
    return "key_" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]


def names(link: Link) -> list[str]:
    """The names under which texts are stored, whether or not their index still exists."""
    return sorted(name for name, constraint in link.fetch(_MARKS, SCHEMA) if constraint == mark(name))


def create(link: Link, name: str) -> None:
    """Make the table, unless an earlier index of that name left it."""
    if not 0 < len(name.encode()) <= _MAX_NAME_BYTES:
        raise InvalidArgumentError(f"an index name must have 1 to {_MAX_NAME_BYTES} bytes")
    if name in names(link):
        return
    # CREATE SCHEMA IF NOT EXISTS would ask for the privilege even when the schema is there.
    if link.value("SELECT pg_catalog.to_regnamespace($1) IS NULL", SCHEMA):
        link.fetch(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(SCHEMA)))
    link.fetch(_CREATE.format(table=table(name), mark=sql.Identifier(mark(name))))


def drop(link: Link, name: str) -> None:
    link.fetch(sql.SQL("DROP TABLE {}").format(table(name)))


def count(link: Link, name: str) -> int:
    return int(link.value(sql.SQL("SELECT count(*) FROM {}").format(table(name))))


def write(link: Link, name: str, records: Sequence[Record]) -> tuple[int, int]:
    """Store the records that differ from what is there. Returns how many were added and replaced."""
    summaries = [
        (key, title, hashlib.sha256(text.encode()).hexdigest(), fields)
        for key, title, text, fields in records
    ]
    differing = link.fetch(_DIFFERING.format(table(name)), json.dumps(summaries))
    new = [records[position] for position, is_new in differing if is_new]
    changed = [records[position] for position, is_new in differing if not is_new]
    if new:
        link.copy(sql.SQL("COPY {} (key, title, text, fields) FROM STDIN").format(table(name)), iter(new))
    if changed:
        link.fetch(_REPLACE.format(table(name)), json.dumps(changed))
    return len(new), len(changed)


def remove(link: Link, name: str, keys: list[str]) -> set[str]:
    statement = sql.SQL("DELETE FROM {} WHERE key = ANY($1::text[]) RETURNING key").format(table(name))
    return {key for (key,) in link.fetch(statement, keys)}


def key_pages(link: Link, name: str) -> Iterator[list[str]]:
    """Every key, a page at a time, with no transaction held between pages."""
    first = sql.SQL("SELECT key FROM {} ORDER BY key LIMIT $1").format(table(name))
    later = sql.SQL("SELECT key FROM {} WHERE key > $2 ORDER BY key LIMIT $1").format(table(name))
    rows = link.fetch(first, _PAGE_KEYS)
    while rows:
        yield [key for (key,) in rows]
        rows = link.fetch(later, _PAGE_KEYS, rows[-1][0])


def read(link: Link, name: str) -> Iterator[StoredText]:
    statement = sql.SQL("SELECT key, title, text, fields FROM {} ORDER BY key").format(table(name))
    return (StoredText(*row) for row in link.stream(statement))


def drop_empty_schema(link: Link) -> None:
    if link.fetch(_EMPTY_SCHEMA, SCHEMA):
        link.fetch(sql.SQL("DROP SCHEMA {}").format(sql.Identifier(SCHEMA)))
