"""A row's other fields: their values, and `where`, which turns values into the keys that `among` takes."""

import json
import re
from collections.abc import Mapping
from typing import Any

from psycopg import sql

from simsearch.client.catalog import Source
from simsearch.client.link import Link
from simsearch.errors import InvalidArgumentError

Where = Mapping[str, object]

_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?")


def keys_where(link: Link, source: Source, where: Where, tenant: str | None) -> list[str]:
    """The keys of the rows in which each named field, or column, has one of its wanted values."""
    conditions: list[sql.Composable] = [sql.SQL("true")]
    parameters: list[object] = []

    def parameter(value: object) -> sql.SQL:
        parameters.append(value)
        return sql.SQL(f"${len(parameters)}")

    known = _stored_fields(link, source) if where and source.stored else []
    for field, wanted in where.items():
        values = [_spelling(value) for value in _alternatives(wanted)]
        if source.stored:
            # `@>` is equality for a scalar field, and membership for a list.
            forms = parameter([form for value in values for form in _json_forms(value)])
            holds = sql.SQL("fields -> {}::text @> ANY({}::jsonb[])")
            spellings = [holds.format(parameter(name), forms) for name in _named(field, known)]
            conditions.append(sql.SQL("({})").format(sql.SQL(" OR ").join(spellings)))
        else:
            conditions.append(sql.SQL("{} = ANY({})").format(sql.Identifier(field), parameter(values)))
    if source.tenant and tenant is not None:
        conditions.append(sql.SQL("{} = {}").format(sql.Identifier(source.tenant), parameter(tenant)))

    statement = sql.SQL("SELECT {}::text FROM {} WHERE {}").format(
        sql.Identifier(source.key), source.table, sql.SQL(" AND ").join(conditions)
    )
    return [key for (key,) in link.fetch(statement, *parameters)]


def values_of(link: Link, source: Source, field: str, tenant: str | None) -> dict[str, Any]:
    """The value of a field, or column, in each row that has one."""
    value: sql.Composable = sql.SQL("to_jsonb({})").format(sql.Identifier(field))
    parameters: list[object] = []
    if source.stored:
        value = sql.SQL("(SELECT value FROM jsonb_each(fields) AS field WHERE field.key = ANY($1) LIMIT 1)")
        parameters.append(_named(field, _stored_fields(link, source)))
    statement = sql.SQL("SELECT {}::text, {} FROM {}").format(sql.Identifier(source.key), value, source.table)
    if source.tenant and tenant is not None:
        statement += sql.SQL(" WHERE {} = $1").format(sql.Identifier(source.tenant))
        parameters.append(tenant)
    return {key: found for key, found in link.fetch(statement, *parameters) if found is not None}


def _alternatives(wanted: object) -> list[object]:
    return list(wanted) if isinstance(wanted, list | tuple | set | frozenset) else [wanted]


def _spelling(value: object) -> str:
    if value is None:
        raise InvalidArgumentError(
            "where cannot match None", "Select the keys in SQL and pass them as among."
        )
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _json_forms(value: str) -> list[str]:
    """1987 is a string when it came from CSV and a number when it came from JSON. Both match."""
    return [json.dumps(value), value] if _JSON_LITERAL.fullmatch(value) else [json.dumps(value)]


def _stored_fields(link: Link, source: Source) -> list[str]:
    statement = sql.SQL("SELECT DISTINCT jsonb_object_keys(fields) FROM {}").format(source.table)
    return sorted(field for (field,) in link.fetch(statement))


def _named(wanted: str, known: list[str]) -> list[str]:
    """The field, under each spelling that it has. A misspelt one must not look like a search with no hits."""
    from simsearch.readers.layout import fold

    if fields := [field for field in known if fold(field) == fold(wanted)]:
        return fields
    raise InvalidArgumentError(
        f'no document has a field named "{wanted}"',
        f"The fields here: {', '.join(known[:50])}." if known else "These documents have no other fields.",
    )
