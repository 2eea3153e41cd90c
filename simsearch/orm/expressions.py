"""The SQL functions as SQLAlchemy expressions. Each argument may be a Python value or a SQL expression."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Column, ColumnElement, SelectBase, Text, cast, event, func, literal, literal_column
from sqlalchemy.dialects.postgresql import ARRAY, array
from sqlalchemy.engine import Engine, ExceptionContext
from sqlalchemy.orm import Query
from sqlalchemy.sql.functions import Function
from sqlalchemy.types import TypeEngine

from simsearch.client.calls import storable
from simsearch.errors import Error, InvalidArgumentError, from_driver

Argument = ColumnElement[Any] | None


def call(function: str, index: str, arguments: Mapping[str, Argument]) -> Function[Any]:
    """simsearch.function(index, argument => value, …). None leaves an argument to its default."""
    named = [
        literal_column(f'"{name}"').op("=>")(value) for name, value in arguments.items() if value is not None
    ]
    return Function(function, cast(index, Text), *named, packagenames=("simsearch",))


def optional(value: object, kind: type[TypeEngine[Any]]) -> Argument:
    return None if value is None else cast(value, kind)


def text(value: object) -> ColumnElement[Any]:
    """A text, or a list with one for each column."""
    if isinstance(value, list | tuple):
        return cast(array([text(part) for part in value]), ARRAY(Text))
    return cast(value if _is_expression(value) else storable(value), Text)


def value_of(column: Column[Any], value: object) -> ColumnElement[Any]:
    """A key or tenant, as the text that it travels in."""
    return cast(value if _is_expression(value) else literal(value, column.type), Text)


def values_of(column: Column[Any], values: object) -> Argument:
    """Keys, from a one-column `select` or any collection, as text[]."""
    if values is None:
        return None
    if isinstance(values, SelectBase | Query):
        return cast(func.array(values.scalar_subquery()), ARRAY(Text))
    if _is_expression(values):
        return cast(values, ARRAY(Text))
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InvalidArgumentError("among takes a select or a list of keys", f"Write [{values!r}].")
    return cast(literal(list(values), ARRAY(column.type)), ARRAY(Text))


def _is_expression(value: object) -> bool:
    return isinstance(value, ColumnElement) or hasattr(value, "__clause_element__")


@event.listens_for(Engine, "handle_error")
def _translate(context: ExceptionContext) -> Error | None:
    """Raise our own SQLSTATEs as our own exceptions. Every other error is the application's, and is left."""
    sqlstate = getattr(context.original_exception, "sqlstate", None) or ""
    return from_driver(context.original_exception) if sqlstate.startswith("SS") else None
