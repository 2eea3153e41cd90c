"""Install, upgrade and remove the SQL side of simsearch, in the caller's transaction.

Each of these is one SQL statement that makes its own checks, so psql, a host's Alembic and any driver all do
the same. SQLAlchemy and Alembic are imported only to render or run it, never to check a database's state.
"""

import hashlib
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simsearch.errors import from_driver
from simsearch.version import __version__

if TYPE_CHECKING:
    import psycopg
    from sqlalchemy import Connection

SCHEMAS = ("simsearch", "simsearch_private", "simsearch_texts")

_RELEASE = [int(part) for part in __version__.split(".")]
_ADVISORY_LOCK = int.from_bytes(b"simsrch")


def _resource(name: str) -> Path:
    """A wheel has these folders inside the package, and a checkout beside it."""
    package = Path(__file__).parent
    packaged = package / f"_{name}"
    return packaged if packaged.is_dir() else package.parent / name


SQL_FOLDER = _resource("sql")
MIGRATIONS_FOLDER = _resource("migrations")


class State(Enum):
    MISSING = "missing"
    OUTDATED = "outdated"
    CURRENT = "current"
    NEWER = "newer"


def state(connection: "psycopg.Connection[Any] | Connection") -> State:
    """How the database's schema stands to this release. Needs no privilege, and writes nothing."""
    if not _fetch(
        connection, "SELECT 1 WHERE pg_catalog.to_regclass('simsearch.alembic_version') IS NOT NULL"
    ):
        return State.MISSING
    record = _fetch(connection, "SELECT version_num, release, code_digest FROM simsearch.alembic_version")
    revision, release, code_digest = record or ("", [], "")
    head = _head(MIGRATIONS_FOLDER)
    if revision > head or release > _RELEASE:
        return State.NEWER
    return State.CURRENT if (revision, code_digest) == (head, _code_digest(SQL_FOLDER)) else State.OUTDATED


def install(connection: "Connection") -> None:
    """Create or upgrade the schema. Does nothing, and needs no privilege, if it is current."""
    execute(connection, script())


def uninstall(connection: "Connection", *, delete_texts: bool = False) -> None:
    """Remove the schema and every index. The texts that `add` stored stay, unless `delete_texts` is set."""
    execute(connection, uninstall_script(delete_texts=delete_texts))


def script() -> str:
    """What `install` runs."""
    from alembic.script import ScriptDirectory

    revisions = reversed(list(ScriptDirectory(MIGRATIONS_FOLDER).walk_revisions()))
    migrations = [
        f"IF installed_revision < {_literal(revision.revision)} THEN\n"
        f"{_step(f'Revision {revision.revision}: {revision.doc}', _render(revision.module))}\n"
        "END IF;"
        for revision in revisions
    ]
    code = [_step(path.name, path.read_text(encoding="utf-8")) for path in _code_files(SQL_FOLDER)]
    return _fill(
        "install.sql",
        revision=_head(MIGRATIONS_FOLDER),
        release=_RELEASE,
        code_digest=_code_digest(SQL_FOLDER),
        steps="\n\n".join(migrations + code),
    )


def uninstall_script(*, delete_texts: bool = False) -> str:
    """What `uninstall` runs."""
    return _fill("uninstall.sql", delete_texts=delete_texts)


def execute(connection: "Connection", statement: str) -> None:
    """Run a statement to the letter: neither % nor : marks a parameter."""
    from sqlalchemy.exc import DBAPIError

    try:
        connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
    except DBAPIError as error:
        # SQLAlchemy's exception would quote the whole script.
        raise from_driver(error) from None


def _fetch(connection: "psycopg.Connection[Any] | Connection", query: str) -> Any:
    import psycopg

    if isinstance(connection, psycopg.Connection):
        return psycopg.Cursor(connection, row_factory=psycopg.rows.tuple_row).execute(query).fetchone()
    return connection.exec_driver_sql(query).first()


def _fill(template: str, steps: str = "", **values: object) -> str:
    literals = {name: _literal(value) for name, value in values.items()}
    text = (MIGRATIONS_FOLDER / template).read_text(encoding="utf-8")
    return text.format(steps=steps, lock=_ADVISORY_LOCK, **literals)


def _literal(value: object) -> str:
    from psycopg.sql import Literal

    return Literal(value).as_string()


def _step(title: str, statements: str) -> str:
    return f"-- {title}\nEXECUTE $simsearch_step$\n{statements.strip()}\n$simsearch_step$;"


def _render(revision: Any) -> str:
    from io import StringIO

    from alembic.operations import Operations
    from alembic.runtime.migration import MigrationContext

    output = StringIO()
    context = MigrationContext.configure(
        dialect_name="postgresql",
        dialect_opts={"paramstyle": "named"},
        opts={"as_sql": True, "literal_binds": True, "output_buffer": output},
    )
    revision.upgrade(Operations(context))
    return output.getvalue()


def _head(migrations: Path) -> str:
    return max(path.name.partition("_")[0] for path in migrations.glob("versions/[0-9]*.py"))


def _code_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.sql") if path.name != "00_tables.sql")


def _code_digest(folder: Path) -> str:
    # Read as text, so that a checkout with other line ends has the same digest.
    code = "".join(path.read_text(encoding="utf-8") for path in _code_files(folder))
    return hashlib.sha256(code.encode()).hexdigest()
