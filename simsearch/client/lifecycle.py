"""Making, refilling and removing indexes, and the schema that they live in."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from psycopg import sql

from simsearch import errors, schema
from simsearch.client import catalog, settings, texts
from simsearch.client.calls import as_texts, select
from simsearch.client.link import Link
from simsearch.client.results import Progress

WAIT_SECONDS = 60.0
# While we queue for a table's lock, its writers queue behind us. This is the longest that they do.
_LOCK_TIMEOUT = "200ms"
_LONGEST_PAUSE_SECONDS = 2.0
_SET_LOCK_TIMEOUT = "SELECT pg_catalog.set_config('lock_timeout', $1, true)"
# Held while a new index is made, so that two commands that start at once make it once.
_CREATION_LOCK = "SELECT pg_advisory_xact_lock(hashtextextended('simsearch creation', 0))"


def install(link: Link) -> None:
    with link.transaction() as inner:
        with inner.connection() as connection:
            state = schema.state(connection)
        # Rendering the script takes longer than most commands do.
        if state is not schema.State.CURRENT:
            inner.fetch(schema.script())


def uninstall(link: Link, delete_texts: bool) -> None:
    with link.transaction() as inner:
        inner.fetch(schema.uninstall_script())
        if delete_texts:
            for name in texts.names(inner):
                texts.drop(inner, name)
        texts.drop_empty_schema(inner)


def create(link: Link, name: str, values: dict[str, Any], *, if_missing: bool = False) -> bool:
    """Make an index, over a table of its own unless `values` names a source. False if it was there."""
    with link.transaction() as inner:
        install(inner)
        if "source" in values:
            values = {**values, "source": catalog.table_name(inner, values["source"])}
        else:
            inner.fetch(_CREATION_LOCK)
            if if_missing and catalog.exists(inner, name):
                return False
            texts.create(inner, name)
            values = {**values, "source": texts.table(name).as_string(), "columns": texts.COLUMNS}
        _configure(inner, "create_index", name, values)
    return True


def _configure(link: Link, function: str, name: str, values: dict[str, Any]) -> None:
    with settings.as_arguments(link, values) as arguments:
        link.fetch(*select(function, {"name": name, **arguments}))


def attach(link: Link, name: str, values: dict[str, Any], wait: float, progress: Progress) -> None:
    """Create the triggers in a moment, then fill the index while writers go on. A second run resumes."""
    _require_commits(link, "attach", "create_index")
    table = catalog.table_name(link, values["source"])
    if catalog.exists(link, name):
        settings.check(link, name, {**values, "source": table})
    else:
        _when_lock_is_free(
            link, table, wait, progress, lambda inner: create(inner, name, {**values, "populate": False})
        )
    populate(link, name, progress)


def rebuild(
    link: Link,
    name: str,
    values: dict[str, Any],
    reset: Iterable[str],
    live: bool,
    wait: float,
    progress: Progress,
) -> None:
    if live:
        _require_commits(link, "a live rebuild", "live=False")
    arguments = {**values, "reset": as_texts(reset, "reset") or None, "populate": not live}

    def work(inner: Link) -> None:
        progress("Rebuilding", 0, None)
        _configure(inner, "rebuild", name, arguments)

    _when_lock_is_free(link, catalog.source(link, name).table.as_string(), wait, progress, work)
    if live:
        populate(link, name, progress)


def populate(link: Link, name: str, progress: Progress) -> None:
    total = catalog.estimated_rows(link, catalog.source(link, name).table.as_string())
    done = 0
    while True:
        progress("Indexing", done, total and max(total, done))
        with link.transaction() as inner:
            rows = inner.value(*select("populate_step", {"name": name}))
        if not rows:
            return
        done += rows


def maintain(link: Link, name: str) -> None:
    with link.transaction() as inner, catalog.assuming_installed(name):
        inner.fetch(*select("maintain", {"name": name}))


def drop(link: Link, name: str, delete_texts: bool, if_exists: bool, wait: float, progress: Progress) -> int:
    """Returns how many texts are still stored under the name."""

    def work(inner: Link) -> None:
        has_index, has_texts = catalog.exists(inner, name), name in texts.names(inner)
        if has_index:
            inner.fetch(*select("drop_index", {"name": name}))
        elif not (if_exists or (has_texts and delete_texts)):
            raise catalog.unknown_index(inner, name)
        if has_texts and delete_texts:
            texts.drop(inner, name)

    _when_lock_is_free(link, catalog.table_of(link, name), wait, progress, work)
    return texts.count(link, name) if name in texts.names(link) else 0


def _require_commits(link: Link, action: str, alternative: str) -> None:
    if not link.commits:
        raise errors.UnsupportedError(
            f"{action} commits as it goes, so it cannot run inside your transaction",
            f"Connect with a URL, an Engine or an autocommit connection, or use {alternative}.",
        )


def _when_lock_is_free(
    link: Link, table: str | None, wait: float, progress: Progress, work: Callable[[Link], object]
) -> None:
    """Do work that locks a table, stepping out of the queue whenever an open transaction is in the way."""
    if not link.commits:
        # The caller's transaction has its own lock_timeout.
        with link.transaction() as inner:
            work(inner)
        return

    deadline, pause = time.monotonic() + wait, 0.1
    while True:
        try:
            with link.transaction() as inner:
                _displace_autovacuum(inner, table)
                inner.fetch(_SET_LOCK_TIMEOUT, _LOCK_TIMEOUT)
                work(inner)
            return
        except errors.LockTimeoutError as error:
            if time.monotonic() + pause > deadline:
                raise errors.LockTimeoutError(
                    f"an open transaction kept the table locked for {wait:g} seconds; nothing was changed",
                    "Find it in pg_stat_activity, or wait longer.",
                ) from error
        progress("Waiting for open transactions", 0, None)
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def _displace_autovacuum(link: Link, table: str | None) -> None:
    """Autovacuum gives way only to one who waits for over a second. This wait holds up no writer."""
    if table and link.value("SELECT pg_catalog.has_table_privilege($1::text, 'UPDATE, DELETE')", table):
        link.fetch(_SET_LOCK_TIMEOUT, "3s")
        link.fetch(sql.SQL("LOCK TABLE {} IN SHARE UPDATE EXCLUSIVE MODE").format(sql.SQL(table)))
