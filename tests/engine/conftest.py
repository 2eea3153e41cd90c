"""One database serves many tests here, which spares each the compiling of the engine's functions."""

from contextlib import contextmanager

import psycopg
import pytest

from tests.engine.harness import Session
from tests.support import databases


@contextmanager
def _session(server_url, template):
    with (
        databases.new_database(server_url, f"TEMPLATE {template}") as url,
        psycopg.connect(url, autocommit=True) as connection,
    ):
        connection.execute("SET synchronous_commit = off")
        yield Session(connection)


@pytest.fixture(scope="package")
def _reused(server_url, template):
    with _session(server_url, template) as session:
        yield session


@pytest.fixture
def db(_reused):
    """A session on a database with no table and no index."""
    yield _reused
    _reused.run("ROLLBACK; DISCARD TEMP; RESET ALL; SET synchronous_commit = off")
    _reused.run(
        "SELECT simsearch.drop_index(name) FROM unnest(ARRAY(SELECT name FROM simsearch.indexes)) name"
    )
    _reused.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public")


@pytest.fixture(scope="module")
def module_db(server_url, template):
    """For a module that builds something once, and then only reads it."""
    with _session(server_url, template) as session:
        yield session
