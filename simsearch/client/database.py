"""`connect`, and the `Database` that it returns."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack

import psycopg

from simsearch import embedded
from simsearch.client import catalog, lifecycle, settings, texts
from simsearch.client.calls import as_texts
from simsearch.client.index import Index
from simsearch.client.link import BorrowedLink, Link, UrlLink
from simsearch.client.results import Progress, Status, no_progress
from simsearch.errors import InvalidArgumentError

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine
    from sqlalchemy.orm import Session


def connect(
    target: "str | psycopg.Connection[Any] | Engine | Connection | Session | None" = None,
) -> "Database":
    """Reach a database: the one given, else `$SIMSEARCH_DB`, else the embedded server.

    With a URL or an Engine, each call commits. With a connection or Session, calls run in its
    transaction, which is never committed here.
    """
    if target is None or isinstance(target, str):
        return Database(UrlLink(named_url(target) or embedded.url()))
    if isinstance(target, psycopg.Connection):
        return Database(BorrowedLink(lambda: target))

    from simsearch.client.alchemy import link_to

    return Database(link_to(target))


def named_url(url: str | None) -> str | None:
    """The URL given, else the one in the environment."""
    if url is not None and not url.strip():
        # An unset variable in a script. Neither the embedded server nor libpq's default was meant.
        raise InvalidArgumentError("the database address is empty")
    return url or os.environ.get("SIMSEARCH_DB")


class Database:
    """The indexes of one database. As a context manager it closes any connection that it opened."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection, unless it is the caller's."""
        self._link.close()

    def index(self, name: str) -> Index:
        """A handle on an index. It need not exist yet: `add` makes it."""
        return Index(self._link, name)

    def indexes(self) -> list[Status]:
        """The status of every index, by name."""
        return catalog.statuses(self._link)

    def create_index(
        self,
        name: str,
        table: str | None = None,
        columns: Sequence[str] | None = None,
        *,
        key: str | None = None,
        tenant: str | None = None,
        populate: bool = True,
        **options: Unpack[settings.Settings],
    ) -> Index:
        """Make an index in one transaction: over `table`, or else over a table of its own for `add`."""
        values = settings.given(options)
        if table is not None:
            values |= _source(table, columns, key, tenant) | {"populate": populate}
        elif columns or key or tenant or not populate:
            raise InvalidArgumentError("columns, key, tenant and populate are for an index over a table")
        lifecycle.create(self._link, name, values)
        return self.index(name)

    def attach(
        self,
        name: str,
        table: str,
        columns: Sequence[str],
        *,
        key: str | None = None,
        tenant: str | None = None,
        wait: float = lifecycle.WAIT_SECONDS,
        progress: Progress = no_progress,
        **options: Unpack[settings.Settings],
    ) -> Index:
        """Index a table that is in use, blocking its writers only for a moment. A second call resumes."""
        values = _source(table, columns, key, tenant) | settings.given(options)
        lifecycle.attach(self._link, name, values, wait, progress)
        return self.index(name)

    def stored_texts(self) -> list[str]:
        """The names under which `add` has stored texts, those of dropped indexes included."""
        return texts.names(self._link)

    def install(self) -> None:
        """Create or upgrade the schema. Whatever makes an index does this by itself."""
        lifecycle.install(self._link)

    def uninstall(self, *, delete_texts: bool = False) -> None:
        """Remove the schema and every index, and only on request the texts that `add` stored."""
        lifecycle.uninstall(self._link, delete_texts)


def _source(table: str, columns: Sequence[str] | None, key: str | None, tenant: str | None) -> dict[str, Any]:
    if not columns:
        raise InvalidArgumentError("an index over a table needs the columns that hold its text")
    values = {"source": table, "columns": as_texts(columns, "columns"), "key": key, "tenant": tenant}
    return {name: value for name, value in values.items() if value is not None}
