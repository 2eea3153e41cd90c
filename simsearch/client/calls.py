"""Calls of the SQL functions, built from their arguments' names. Values travel only as parameters."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from psycopg import sql

from simsearch.errors import InvalidArgumentError

# Every other argument is text, or an array of text when a list is given.
_TYPES = {
    "alpha": "float8",
    "batch_size": "int",
    "budget": "int",
    "escape": "boolean",
    "if_exists": "boolean",
    "lexicon": "regclass",
    "min_score": "float8",
    "part": "int",
    "parts": "int",
    "populate": "boolean",
    "source": "regclass",
    "top": "int",
    "weights": "int[]",
}
# None leaves an argument to its default, except where NULL has a meaning of its own.
_NULLABLE = ("top", "query", "a", "b", "document")


def call(function: str, arguments: Mapping[str, object], **columns: str) -> tuple[str, list[Any]]:
    """The text `simsearch.function(name => $1::text, …)` and its parameters.

    `columns` gives the arguments that come from the enclosing query, as SQL.
    """
    given = {name: value for name, value in arguments.items() if value is not None or name in _NULLABLE}
    signature = tuple((name, isinstance(value, list)) for name, value in given.items())
    return _text_of(function, signature, tuple(columns.items())), list(given.values())


def select(function: str, arguments: Mapping[str, object]) -> tuple[Any, ...]:
    """A query for the function's rows, followed by its parameters: ready for `Link.fetch(*…)`."""
    text, parameters = call(function, arguments)
    return ("SELECT * FROM " + text, *parameters)


@cache
def _text_of(
    function: str, signature: tuple[tuple[str, bool], ...], columns: tuple[tuple[str, str], ...]
) -> str:
    values = [
        (name, f"${number}::{_TYPES.get(name, 'text[]' if is_list else 'text')}")
        for number, (name, is_list) in enumerate(signature, 1)
    ]
    named = (
        sql.SQL("{} => {}").format(sql.Identifier(name), sql.SQL(value))
        for name, value in (*values, *columns)
    )
    return sql.SQL("simsearch.{}({})").format(sql.Identifier(function), sql.SQL(", ").join(named)).as_string()


def storable(text: Any) -> Any:
    """A text, or one per column, with U+0000, which PostgreSQL cannot hold, read as a separator."""
    if isinstance(text, str):
        return text.replace("\0", " ")
    if text is None:
        return None
    if not isinstance(text, list | tuple):
        raise InvalidArgumentError(f"a text must be a str, not {type(text).__name__}")
    return [storable(part) for part in text]


def as_text(value: object) -> str | None:
    """A key or tenant as it travels."""
    return None if value is None else str(value)


def as_texts(values: Iterable[object], argument: str) -> list[str]:
    """Keys, names or words as they travel. A lone str would be taken letter by letter, so it is refused."""
    if isinstance(values, str | bytes):
        raise InvalidArgumentError(f"{argument} takes a list, not one string", f"Write [{values!r}].")
    return [str(value) for value in values]
