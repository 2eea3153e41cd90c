"""Joins simsearch to Alembic's autogenerate, so that a host's env.py needs no change.

Every `import alembic` loads this module while Alembic is only half imported, so the rest has to wait until it
is called for. The entry point is named alembic.autogenerate.simsearch because only such names are on by
default, and without the plugin `include_schemas` would propose to drop our tables.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alembic.runtime.plugins import Plugin


def setup(plugin: "Plugin") -> None:
    from alembic.util import DispatchPriority

    add = plugin.add_autogenerate_comparator
    add(_deferred("hide_our_schemas"), "schema", qualifier="postgresql", priority=DispatchPriority.FIRST)
    add(_deferred("compare"), "autogenerate", qualifier="postgresql", priority=DispatchPriority.LAST)


def _deferred(name: str) -> Callable[..., Any]:
    def comparator(*arguments: object) -> Any:
        from alembic.util import PriorityDispatchResult

        from simsearch.orm.alembic import autogenerate

        getattr(autogenerate, name)(*arguments)
        return PriorityDispatchResult.CONTINUE

    return comparator
