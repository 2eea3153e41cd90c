"""`SearchIndex`. Its queries do no I/O: they are parts of statements, for any session, sync or async."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Double,
    Integer,
    Select,
    SQLColumnExpression,
    Table,
    Text,
    cast,
    column,
    event,
    inspect,
    select,
    type_coerce,
)
from sqlalchemy.sql.selectable import LateralFromClause
from sqlalchemy.types import TypeEngine

from simsearch import schema
from simsearch.errors import InvalidArgumentError
from simsearch.orm import definition, expressions
from simsearch.orm.definition import Definition, Settings
from simsearch.orm.expressions import Argument, optional

Attribute = SQLColumnExpression[Any]
QueryText = str | Attribute | Sequence[str | Attribute | None] | None
Keys = Select[Any] | Attribute | Iterable[Any] | None


class SearchIndex:
    """An index on text columns of one model or table. `create_all` and Alembic's autogenerate pick it up.

    `key` defaults to the primary key, less the tenant. `lexicon` is a model or table of words and lemmas.
    The other arguments, here and in the queries, are those of the SQL functions.
    """

    def __init__(
        self,
        name: str,
        *columns: Attribute,
        key: Attribute | None = None,
        tenant: Attribute | None = None,
        weights: Sequence[int] | None = None,
        language: str = Settings.language,
        stop_words: Sequence[str] | None = None,
        lexicon: Table | type[Any] | None = None,
        tf: str = Settings.tf,
        idf: str = Settings.idf,
    ) -> None:
        self.name = name
        tables = {_column(part).table for part in (*columns, key, tenant) if part is not None}
        if not columns or len(tables) != 1:
            raise InvalidArgumentError(f'index "{name}" needs one or more columns, all of one table')
        [self.table] = tables
        self._tenant = None if tenant is None else _column(tenant)
        self._key = self._primary_key() if key is None else _column(key)
        words: Table | None = getattr(lexicon, "__table__", lexicon)  # type: ignore[arg-type]
        if words is not None:
            self.table.add_is_dependent_on(words)
        self._definition = Definition(
            name=name,
            table=str(self.table.name),
            schema=self.table.schema and str(self.table.schema),
            key=str(self._key.name),
            tenant=None if self._tenant is None else str(self._tenant.name),
            settings=Settings(
                [_column(part).name for part in columns],
                weights=weights,
                language=language,
                stop_words=stop_words,
                lexicon=None if words is None else definition.sql_name(words.name, words.schema),
                tf=tf,
                idf=idf,
            ),
        )
        if any(name in definition.declared_on(table) for table in self.table.metadata.tables.values()):
            raise InvalidArgumentError(f'index "{name}" is declared twice')
        definition.declare(self.table, self._definition)
        event.listen(self.table, "after_create", lambda _table, connection, **_: self.create(connection))
        event.listen(self.table, "before_drop", lambda _table, connection, **_: self.drop(connection))

    def create(self, connection: Connection) -> None:
        """Install simsearch if need be, and build the index. Other kinds of database are passed over."""
        if connection.dialect.name == "postgresql":
            schema.install(connection)
            placed = self._definition._replace(schema=connection.schema_for_object(self.table))
            for statement in definition.create(placed):
                schema.execute(connection, statement)

    def drop(self, connection: Connection) -> None:
        """Drop the index, if it is there."""
        if connection.dialect.name == "postgresql" and schema.state(connection) is not schema.State.MISSING:
            schema.execute(connection, definition.drop(self.name, if_exists=True))

    def search(
        self,
        query: QueryText,
        *,
        measure: str | None = None,
        top: int | None = 10,
        min_score: float | None = None,
        among: Keys = None,
        tenant: object = None,
        alpha: float | None = None,
        budget: int | None = None,
    ) -> LateralFromClause:
        """(key, score, rank) of the rows most like a text, or like one text for each column."""
        scope = self._scope(measure, min_score, among, tenant)
        return self._hits("search", {"query": expressions.text(query), **scope}, top, alpha, budget)

    def similar_to(
        self,
        key: object,
        *,
        measure: str | None = None,
        top: int | None = 10,
        min_score: float | None = None,
        among: Keys = None,
        tenant: object = None,
        alpha: float | None = None,
        budget: int | None = None,
    ) -> LateralFromClause:
        """(key, score, rank) of the rows most like a stored one, which is left out."""
        scope = self._scope(measure, min_score, among, tenant)
        return self._hits(
            "similar_to", {"key": expressions.value_of(self._key, key), **scope}, top, alpha, budget
        )

    def pairs(
        self,
        *,
        min_score: float | None = None,
        measure: str | None = None,
        among: Keys = None,
        tenant: object = None,
    ) -> LateralFromClause:
        """(key_a, key_b, score) of every pair of near-duplicates."""
        key = self._key.type
        scope = self._scope(measure, min_score, among, tenant)
        return self._rows("pairs", scope, key_a=key, key_b=key, score=Double())

    def groups(
        self,
        *,
        min_score: float | None = None,
        measure: str | None = None,
        among: Keys = None,
        tenant: object = None,
    ) -> LateralFromClause:
        """(key, representative, size) of every row in a group of near-duplicates."""
        key = self._key.type
        scope = self._scope(measure, min_score, among, tenant)
        return self._rows("groups", scope, key=key, representative=key, size=BigInteger())

    def highlight(self, document: str | Attribute, query: str | Attribute) -> ColumnElement[str]:
        """The document as HTML, with <mark> around the words that match the query."""
        arguments = {"document": expressions.text(document), "query": expressions.text(query)}
        return type_coerce(expressions.call("highlight", self.name, arguments), Text)

    def _primary_key(self) -> Column[Any]:
        tenant_name = None if self._tenant is None else self._tenant.name
        candidates = [part for part in self.table.primary_key if part.name != tenant_name]
        if len(candidates) != 1:
            raise InvalidArgumentError(
                f'table "{self.table.name}" has no one-column primary key', "Name a unique column with key=."
            )
        return candidates[0]

    def _scope(
        self, measure: str | None, min_score: float | None, among: Keys, tenant: object
    ) -> dict[str, Argument]:
        scope = {
            "measure": optional(measure, Text),
            "min_score": optional(min_score, Double),
            "among": expressions.values_of(self._key, among),
        }
        if tenant is not None:
            if self._tenant is None:
                raise InvalidArgumentError(f'index "{self.name}" has no tenant column')
            scope["tenant"] = expressions.value_of(self._tenant, tenant)
        return scope

    def _hits(
        self,
        function: str,
        arguments: dict[str, Argument],
        top: int | None,
        alpha: float | None,
        budget: int | None,
    ) -> LateralFromClause:
        limits = {
            "top": cast(top, Integer),
            "alpha": optional(alpha, Double),
            "budget": optional(budget, Integer),
        }
        return self._rows(function, arguments | limits, key=self._key.type, score=Double(), rank=Integer())

    def _rows(
        self, function: str, arguments: Mapping[str, Argument], **columns: TypeEngine[Any]
    ) -> LateralFromClause:
        """A subquery keeps `among` from correlating by accident; LATERAL admits outer columns."""
        rows = expressions.call(function, self.name, arguments).table_valued(*map(column, columns))
        return select(*(cast(rows.c[name], kind).label(name) for name, kind in columns.items())).lateral()


def _column(attribute: Attribute) -> Column[Any]:
    element = getattr(inspect(attribute, raiseerr=False), "expression", None)
    if not isinstance(element, Column) or not isinstance(element.table, Table):
        raise InvalidArgumentError(
            f"{attribute!r} is not a column of a table",
            "Declare the index after the model, with attributes such as Article.body.",
        )
    return element
