"""What an index is made from, as plain values, and the statements that make it so.

The statements hold their values as quoted literals, so that an offline migration can print them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, fields
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from psycopg import sql
from sqlalchemy import Connection, Table, text

from simsearch.client.calls import as_texts

_REFLECT = text("""
    SELECT index.name, source.relname, namespace.nspname, index.key, index.tenant,
           json_build_object('columns', index.columns, 'weights', index.weights, 'language', index.language,
                             'stop_words', index.stop_words, 'lexicon', index.lexicon,
                             'tf', index.tf, 'idf', index.idf)
    FROM simsearch.indexes AS index
    JOIN pg_catalog.pg_class AS source ON source.oid = index.source
    JOIN pg_catalog.pg_namespace AS namespace ON namespace.oid = source.relnamespace
    ORDER BY index.name
""")

# A statement that waits for a table lock makes every later writer wait behind it. So wait only briefly.
# Autovacuum gives way only after a second, so it is first met with a weaker lock that holds up no writer.
_WITHOUT_QUEUEING = sql.SQL("""
BEGIN
    WHILE {wanted} LOOP
        BEGIN
            SET LOCAL lock_timeout = '3s';
            EXECUTE coalesce('LOCK TABLE ' || {table} || ' IN SHARE UPDATE EXCLUSIVE MODE', '');
            SET LOCAL lock_timeout = '100ms';
            PERFORM {call};
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM pg_catalog.pg_sleep(0.5);
        END;
    END LOOP;
END
""")
_NOT_BEGUN = sql.SQL("NOT EXISTS (SELECT FROM simsearch.indexes WHERE name = {} AND state = 'populating')")
_SOURCE_OF = sql.SQL("(SELECT source::text FROM simsearch.indexes WHERE name = {})")


@dataclass
class Settings:
    """What a rebuild can change. `lexicon` is a table's name as it is written in SQL."""

    columns: Sequence[str]
    _: KW_ONLY
    weights: Sequence[int] | None = None
    language: str = "english"
    stop_words: Sequence[str] | None = None
    lexicon: str | None = None
    tf: str = "relative"
    idf: str = "padded"

    def __post_init__(self) -> None:
        """Spell equal settings alike."""
        self.columns = as_texts(self.columns, "columns")
        if self.stop_words is not None:
            self.stop_words = sorted(set(as_texts(self.stop_words, "stop_words")))
        if self.weights is not None:
            is_default = list(self.weights) == [1] * len(self.columns)
            self.weights = None if is_default else list(self.weights)

    def chosen(self) -> dict[str, Any]:
        """The keyword arguments that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self) if field.kw_only)
        return {field.name: value for field, value in values if value != field.default}


class Definition(NamedTuple):
    name: str
    table: str
    schema: str | None
    key: str | None
    tenant: str | None
    settings: Settings


# Not in Table.info, which Alembic would print into the host's migrations.
_declarations: WeakKeyDictionary[Table, dict[str, Definition]] = WeakKeyDictionary()


def create(index: Definition, concurrently: bool = False) -> list[str]:
    """With `concurrently`, statements for autocommit, which take up an interrupted build if run again."""
    place = {"source": sql_name(index.table, index.schema), "key": index.key, "tenant": index.tenant}
    arguments = place | asdict(index.settings)
    return _build("create_index", index.name, arguments, concurrently, _NOT_BEGUN.format(index.name))


def rebuild(name: str, settings: Settings, concurrently: bool = False) -> list[str]:
    arguments = asdict(settings)
    reset = [setting for setting, value in arguments.items() if value is None]
    return _build("rebuild", name, {**arguments, "reset": reset}, concurrently, sql.SQL("true"))


def drop(name: str, if_exists: bool = False) -> str:
    return _statement("SELECT {}", _call("drop_index", name, if_exists=if_exists))


def reflect(connection: Connection) -> list[Definition]:
    """The indexes that a database has."""
    rows = connection.execute(_REFLECT)
    return [
        Definition(name, table, schema, key, tenant, Settings(**settings))
        for name, table, schema, key, tenant, settings in rows
    ]


def declared_on(table: Table) -> dict[str, Definition]:
    """The definitions that a table carries, by name."""
    return _declarations.get(table, {})


def declare(table: Table, definition: Definition) -> None:
    _declarations[table] = {**declared_on(table), definition.name: definition}


def sql_name(table: str, schema: str | None) -> str:
    return sql.Identifier(*filter(None, (schema, table))).as_string()


def _build(
    function: str, name: str, arguments: Mapping[str, object], concurrently: bool, wanted: sql.Composable
) -> list[str]:
    call = _call(function, name, **arguments, populate=not concurrently)
    if not concurrently:
        return [_statement("SELECT {}", call)]
    table = arguments.get("source", _SOURCE_OF.format(name))
    start = _WITHOUT_QUEUEING.format(wanted=wanted, table=table, call=call).as_string()
    return [_statement("DO {}", start), _statement("CALL {}", _call("populate", name))]


def _call(function: str, name: str, **arguments: object) -> sql.Composed:
    named = [
        sql.SQL("{} => {}").format(sql.Identifier(argument), value)
        for argument, value in arguments.items()
        if value is not None
    ]
    return sql.SQL("simsearch.{}({})").format(
        sql.Identifier(function), sql.SQL(", ").join([sql.Literal(name), *named])
    )


def _statement(template: str, value: object) -> str:
    return sql.SQL(template).format(value).as_string() + ";"
