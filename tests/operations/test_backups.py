"""pg_dump and pg_restore."""

import pytest

from tests.operations import notes
from tests.support.databases import database_name

tables = pytest.mark.parametrize(
    "table", [notes.TABLE, notes.PARTITIONED_TABLE], ids=["plain", "partitioned"]
)


@pytest.fixture
def original(cluster_database, table):
    """An index with pending changes, on a table with one column dropped and another renamed."""
    url = cluster_database()
    with notes.connect(url) as connection:
        notes.create(connection, table.replace("(id int", "(gone int, id int"))
        connection.execute("ALTER TABLE notes DROP gone")
        connection.execute("ALTER TABLE notes RENAME body TO text")
        connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        connection.execute("UPDATE notes SET text = 'otter wa' WHERE id < 5; DELETE FROM notes WHERE id = 9")
        connection.execute("COMMIT")
        assert notes.status(connection, "pending") > 0
    return url


def psql(cluster, url, script):
    cluster.run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", url, input=script)


def assert_same_index(original, restored):
    with notes.connect(original) as before, notes.connect(restored) as after:
        assert notes.search(after) == notes.search(before) != []
        after.execute("ALTER TABLE notes RENAME text TO body")
        notes.assert_keeps_indexing(after)
        after.execute("SELECT simsearch.create_index('second', 'notes', '{body}')")
        notes.assert_exact(after)


@tables
def test_a_plain_dump(cluster, cluster_database, original):
    restored = cluster_database(installed=False)
    psql(cluster, restored, cluster.run("pg_dump", original))
    assert_same_index(original, restored)


@tables
def test_a_parallel_restore(cluster, cluster_database, original):
    restored = cluster_database(installed=False)
    archive = database_name(original)
    cluster.run("pg_dump", "--format=directory", "--jobs=2", "--file", archive, original)
    cluster.run("pg_restore", "--jobs=4", "--exit-on-error", "--dbname", restored, archive)
    assert_same_index(original, restored)


@pytest.mark.parametrize("table", [notes.TABLE], ids=["plain"])
def test_a_restore_over_the_original(cluster, original):
    with notes.connect(original) as connection:
        before = notes.search(connection)
        archive = cluster.run("pg_dump", "--format=custom", original)
        connection.execute("DELETE FROM notes")
        cluster.run("pg_restore", "--clean", "--if-exists", "-1", "--dbname", original, input=archive)
        assert notes.search(connection) == before


@tables
@pytest.mark.parametrize("options", [[], ["--disable-triggers"]], ids=["triggers fire", "triggers disabled"])
def test_the_schema_and_then_the_data(cluster, cluster_database, original, options):
    restored = cluster_database(installed=False)
    psql(cluster, restored, cluster.run("pg_dump", "--schema-only", original))
    psql(cluster, restored, cluster.run("pg_dump", "--data-only", *options, original))
    with notes.connect(restored) as connection:
        connection.execute("ALTER TABLE notes RENAME text TO body")
        notes.assert_never_wrong(connection)
        notes.assert_rebuild_mends(connection)


@tables
def test_the_tables_data_into_an_index_of_its_own(cluster, cluster_database, original, table):
    restored = cluster_database()
    with notes.connect(restored) as connection:
        connection.execute(table)
        notes.create_index(connection)
        connection.execute("ALTER TABLE notes RENAME body TO text")
    psql(cluster, restored, cluster.run("pg_dump", "--data-only", "--schema=public", original))
    assert_same_index(original, restored)


def test_a_restore_without_privileges_needs_two_grants(cluster, cluster_database):
    original, restored = cluster_database(), cluster_database(installed=False)
    with notes.connect(original) as connection:
        notes.create(connection)
    psql(cluster, restored, cluster.run("pg_dump", "--no-acl", "--no-owner", original))
    with notes.connect(restored) as connection:
        connection.execute("""
            GRANT USAGE ON SCHEMA simsearch TO PUBLIC;
            GRANT SELECT ON ALL TABLES IN SCHEMA simsearch TO PUBLIC;
            GRANT ALL ON notes TO pg_monitor;
            SET ROLE pg_monitor
        """)
        notes.assert_keeps_indexing(connection)
        assert notes.status(connection, "state") == "ready"


def test_a_stale_index_is_still_stale_after_a_restore(cluster, cluster_database):
    original, restored = cluster_database(), cluster_database(installed=False)
    with notes.connect(original) as connection:
        notes.create(connection, notes.PARTITIONED_TABLE)
        connection.execute("DROP TABLE low")
    psql(cluster, restored, cluster.run("pg_dump", original))
    with notes.connect(restored) as connection:
        notes.assert_asks_for_rebuild(connection)
        notes.assert_rebuild_mends(connection)


def test_a_half_filled_index_and_a_dropped_table(cluster, cluster_database):
    original, restored = cluster_database(), cluster_database(installed=False)
    with notes.connect(original) as connection:
        notes.create(connection, populate=False)
        connection.execute("SELECT simsearch.populate_step('notes', 20)")
        connection.execute("CREATE TABLE gone (id int PRIMARY KEY, body text)")
        connection.execute("SELECT simsearch.create_index('gone', 'gone', '{body}')")
        connection.execute("DROP TABLE gone")
    psql(cluster, restored, cluster.run("pg_dump", original))
    with notes.connect(restored) as connection:
        connection.execute("CALL simsearch.populate('notes')")
        notes.assert_keeps_indexing(connection)
        assert connection.execute("SELECT name FROM simsearch.indexes").fetchall() == [("notes",)]
