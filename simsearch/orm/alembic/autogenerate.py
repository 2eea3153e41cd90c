"""Compare the declared indexes with the database's, and keep Alembic away from our own tables."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from alembic.autogenerate import renderers
from alembic.autogenerate.api import AutogenContext
from alembic.operations import ops
from sqlalchemy import Table, Text, func, select

from simsearch import schema
from simsearch.orm import definition
from simsearch.orm.alembic.operations import Create, Drop, Install, Nothing, Operation, Rebuild
from simsearch.orm.definition import Definition
from simsearch.schema import State


def hide_our_schemas(context: AutogenContext, upgrade: ops.UpgradeOps, schemas: set[str | None]) -> None:
    """Under include_schemas, Alembic would propose to drop every table in them."""
    schemas -= set(schema.SCHEMAS) - {table.schema for table in _tables(context)}


def compare(context: AutogenContext, upgrade: ops.UpgradeOps) -> None:
    """Drop indexes before the tables change, and build them after."""
    assert context.connection is not None
    declared: dict[str, Definition] = {}
    # An index that came from SQL or the command line is not the migrations' to drop.
    managed = set(_created_by_migrations(context))
    for table in _tables(context):
        for name, index in definition.declared_on(table).items():
            if context.run_object_filters(table, table.name, "table", False, None):
                declared[name] = _as_reflected(context, index)
                managed.add(name)
            else:
                managed.discard(name)
    if not managed:
        return

    state = schema.state(context.connection)
    found = [] if state is State.MISSING else definition.reflect(context.connection)
    existing = {index.name: _as_reflected(context, index) for index in found if index.name in managed}
    altered = set(_altered_columns(upgrade))
    for name, old in list(existing.items()):
        if name not in declared or not _can_rebuild(old, declared[name], altered):
            upgrade.ops.insert(0, Drop(name, existing.pop(name)))
    if declared and state in (State.MISSING, State.OUTDATED):
        upgrade.ops.insert(0, Install(is_upgrade=state is State.OUTDATED))
    for name, new in declared.items():
        if name not in existing:
            upgrade.ops.append(Create(new))
        elif new.settings != existing[name].settings:
            upgrade.ops.append(Rebuild(name, new.settings, previous=existing[name].settings))


@renderers.dispatch_for(Operation)
def _render(context: AutogenContext, operation: Operation) -> str:
    context.imports.add("import simsearch.orm.alembic  # noqa: F401")
    return f"{context.opts['alembic_module_prefix'] or ''}{operation.render()}"


@renderers.dispatch_for(Nothing)
def _render_nothing(context: AutogenContext, operation: Nothing) -> str:
    return "pass  # simsearch is never downgraded"


def _tables(context: AutogenContext) -> list[Table]:
    return list(context.table_key_to_table.values())


def _as_reflected(context: AutogenContext, index: Definition) -> Definition:
    """Spell the names of the schema and the lexicon in one way."""
    assert context.connection is not None
    if index.schema == context.connection.dialect.default_schema_name:
        index = index._replace(schema=None)
    if lexicon := index.settings.lexicon:
        name = context.connection.scalar(select(func.to_regclass(lexicon).cast(Text)))
        index = index._replace(settings=replace(index.settings, lexicon=name or lexicon))
    return index


def _can_rebuild(old: Definition, new: Definition, altered: set[tuple[str | None, str, str]]) -> bool:
    """PostgreSQL refuses to drop or retype a column while an index's triggers name it."""
    used = {(old.schema, old.table, column) for column in (old.key, old.tenant, *old.settings.columns)}
    return old._replace(settings=new.settings) == new and not used & altered


def _altered_columns(container: ops.OpContainer) -> Iterator[tuple[str | None, str, str]]:
    for operation in container.ops:
        if isinstance(operation, ops.OpContainer):
            yield from _altered_columns(operation)
        elif isinstance(operation, ops.DropColumnOp) or (
            isinstance(operation, ops.AlterColumnOp) and operation.modify_type is not None
        ):
            yield operation.schema, operation.table_name, operation.column_name


def _created_by_migrations(context: AutogenContext) -> Iterator[str]:
    scripts = context.migration_context.script
    for revision in scripts.walk_revisions() if scripts else ():
        # Migrations that were shipped without their source cannot be read.
        source = Path(revision.path).read_bytes() if revision.path.endswith(".py") else b""
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Call(ast.Attribute(attr="create_search_index"), [ast.Constant(str(name)), *_]):
                    yield name
