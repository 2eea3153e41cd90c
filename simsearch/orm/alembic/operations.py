"""The `op.…` operations. Each turns into statements, which are run, or printed under --sql."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

from alembic.operations import MigrateOperation, Operations
from alembic.operations.ops import OpContainer

from simsearch import schema
from simsearch.orm import definition
from simsearch.orm.definition import Definition, Settings

_Previous = TypeVar("_Previous")


class Operation(MigrateOperation):
    concurrently = False

    def statements(self) -> list[str]:
        raise NotImplementedError

    def render(self) -> str:
        """The call that stands for this operation in a migration, without `op.`."""
        raise NotImplementedError

    def to_diff_tuple(self) -> tuple[Any, ...]:
        return ("simsearch", self.render())


@Operations.register_operation("install_simsearch")
@dataclass
class Install(Operation):
    is_upgrade: bool = False

    @classmethod
    def install_simsearch(cls, operations: Operations) -> None:
        """Install simsearch, or bring it up to the package's release."""
        operations.invoke(cls())

    def statements(self) -> list[str]:
        return [schema.script()]

    def render(self) -> str:
        return "install_simsearch()"

    def reverse(self) -> MigrateOperation:
        return Nothing() if self.is_upgrade else Uninstall()


class Nothing(OpContainer):
    """The reverse of an upgrade of simsearch, which is never downgraded."""

    def reverse(self) -> MigrateOperation:
        return Install(is_upgrade=True)


@Operations.register_operation("uninstall_simsearch")
class Uninstall(Operation):
    @classmethod
    def uninstall_simsearch(cls, operations: Operations) -> None:
        """Remove simsearch and every index. Stored texts stay."""
        operations.invoke(cls())

    def statements(self) -> list[str]:
        return [schema.uninstall_script()]

    def render(self) -> str:
        return "uninstall_simsearch()"

    def reverse(self) -> MigrateOperation:
        return Install()


@Operations.register_operation("create_search_index")
@dataclass
class Create(Operation):
    index: Definition
    concurrently: bool = False

    @classmethod
    def create_search_index(
        cls,
        operations: Operations,
        name: str,
        table: str,
        columns: Sequence[str],
        *,
        schema: str | None = None,
        key: str | None = None,
        tenant: str | None = None,
        concurrently: bool = False,
        **settings: Any,
    ) -> None:
        """Build an index. With `concurrently`, commit the migration so far and let writers go on."""
        operations.invoke(
            cls(Definition(name, table, schema, key, tenant, Settings(columns, **settings)), concurrently)
        )

    def statements(self) -> list[str]:
        return definition.create(self.index, self.concurrently)

    def render(self) -> str:
        index = self.index
        place = {"schema": index.schema, "key": index.key, "tenant": index.tenant}
        return _render(
            "create_search_index", [index.name, index.table], place, index.settings, self.concurrently
        )

    def reverse(self) -> MigrateOperation:
        return Drop(self.index.name, self.index)


@Operations.register_operation("rebuild_search_index")
@dataclass
class Rebuild(Operation):
    name: str
    settings: Settings
    concurrently: bool = False
    previous: Settings | None = None

    @classmethod
    def rebuild_search_index(
        cls,
        operations: Operations,
        name: str,
        columns: Sequence[str],
        *,
        concurrently: bool = False,
        **settings: Any,
    ) -> None:
        """Build an index again with these settings. Those left out go back to their defaults."""
        operations.invoke(cls(name, Settings(columns, **settings), concurrently))

    def statements(self) -> list[str]:
        return definition.rebuild(self.name, self.settings, self.concurrently)

    def render(self) -> str:
        return _render("rebuild_search_index", [self.name], {}, self.settings, self.concurrently)

    def reverse(self) -> MigrateOperation:
        return Rebuild(self.name, _known(self.previous), self.concurrently, self.settings)


@Operations.register_operation("drop_search_index")
@dataclass
class Drop(Operation):
    name: str
    previous: Definition | None = None

    @classmethod
    def drop_search_index(cls, operations: Operations, name: str) -> None:
        """Drop an index. Its table stays."""
        operations.invoke(cls(name))

    def statements(self) -> list[str]:
        return [definition.drop(self.name)]

    def render(self) -> str:
        return f"drop_search_index({self.name!r})"

    def reverse(self) -> MigrateOperation:
        return Create(_known(self.previous))


@Operations.implementation_for(Operation)
def _run(operations: Operations, operation: Operation) -> None:
    context = operations.get_context()
    with context.autocommit_block() if operation.concurrently else nullcontext():
        for statement in operation.statements():
            if context.as_sql:
                context.impl.static_output(statement)
            else:
                schema.execute(operations.get_bind(), statement)


def _render(
    function: str, names: list[str], place: dict[str, str | None], settings: Settings, concurrently: bool
) -> str:
    options = {**place, **settings.chosen(), "concurrently": concurrently}
    arguments = [repr(value) for value in (*names, settings.columns)]
    arguments += [f"{name}={value!r}" for name, value in options.items() if value is not None]
    return f"{function}({', '.join(arguments)})"


def _known(previous: _Previous | None) -> _Previous:
    if previous is None:
        raise ValueError("only an autogenerated operation knows what it replaces")
    return previous
