"""Each test gets databases of its own on a throwaway embedded server.

SIMSEARCH_TEST_DB   a superuser's URL on a server to use instead; the tests make and drop databases and roles
SIMSEARCH_TEST_BIN  the bin folder for tests that start clusters of their own (tests/support/clusters.py)
SIMSEARCH_DATA      the folder of public corpora; tests that read it are skipped without it
"""

import os
import signal
from pathlib import Path

import psycopg
import pytest
from psycopg import sql

from simsearch import embedded
from simsearch.embedded.server import Server
from tests.support import databases


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_database(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SIMSEARCH_DB", raising=False)
        patch.setenv("SIMSEARCH_HOME", str(tmp_path_factory.mktemp("home")))
        yield
        embedded.stop()


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    """A superuser's URL, for making databases. Each xdist worker has an embedded server to itself."""
    if url := os.environ.get("SIMSEARCH_TEST_DB"):
        yield url
        return
    server = Server(tmp_path_factory.mktemp("server"))
    url = server.url()
    # The open connection keeps the server from stopping as idle.
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("ALTER SYSTEM SET fsync = off")
        connection.execute("SELECT pg_reload_conf()")
        yield url
    server.stop()


@pytest.fixture(scope="session")
def template(server_url):
    """The name of a database that has simsearch installed."""
    with databases.new_database(server_url) as url:
        databases.install(url)
        yield databases.database_name(url)


@pytest.fixture
def database_url(server_url, template, new_role):
    """A fresh database with simsearch installed."""
    with databases.new_database(server_url, f"TEMPLATE {template}") as url:
        yield url


@pytest.fixture
def empty_database_url(server_url, new_role):
    """A fresh database with nothing installed."""
    with databases.new_database(server_url) as url:
        yield url


@pytest.fixture
def connection(database_url):
    with psycopg.connect(database_url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def new_role(server_url):
    """Makes a `databases.Role` at each call. The database fixtures depend on this one so as to go first."""
    roles = []

    def make():
        roles.append(databases.Role(server_url))
        return roles[-1]

    yield make
    for role in roles:
        databases.execute(server_url, sql.SQL("DROP ROLE {}").format(sql.Identifier(role.name)))


@pytest.fixture(scope="session")
def data():
    return Path(os.environ.get("SIMSEARCH_DATA") or pytest.skip("SIMSEARCH_DATA is not set")).resolve()
