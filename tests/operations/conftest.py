from contextlib import ExitStack

import pytest

from tests.operations.notes import connect
from tests.support import databases
from tests.support.clusters import Cluster


@pytest.fixture
def session(database_url):
    """Opens another connection at each call. In one thread a lock wait never ends, so it is an error."""
    with ExitStack() as stack:

        def open_session(level=None):
            connection = connect(database_url)
            stack.callback(connection.close)
            connection.execute("SET lock_timeout = '5s'")
            if level:
                connection.execute(f"BEGIN ISOLATION LEVEL {level}")
                connection.execute("SELECT 'takes the snapshot'")
            return connection

        yield open_session


@pytest.fixture(scope="session")
def cluster():
    """A server that tests may crash, replicate and dump with its own programs."""
    with Cluster(wal_level="logical", max_prepared_transactions=2) as cluster:
        databases.execute(cluster.url, "CREATE DATABASE installed")
        databases.install(databases.url_with(cluster.url, dbname="installed"))
        yield cluster


@pytest.fixture
def cluster_database(cluster):
    """Makes a database on `cluster` at each call, and returns its URL."""
    with ExitStack() as stack:

        def make(installed=True):
            template = "installed" if installed else "template0"
            return stack.enter_context(databases.new_database(cluster.url, f"TEMPLATE {template}"))

        yield make
