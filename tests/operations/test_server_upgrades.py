"""From PostgreSQL 17, which stems "added" to "ad", to 18, which stems it to "add"."""

import pytest

from tests.operations import notes
from tests.support import databases
from tests.support.clusters import Cluster, bin_folder

ENGLISH = """
    CREATE TABLE news (id int PRIMARY KEY, body text);
    INSERT INTO news VALUES (1, 'added salt'), (2, 'an ad');
    SELECT simsearch.create_index('news', 'news', '{body}');
"""
ADDED = "SELECT key FROM simsearch.search('news', 'added') ORDER BY key"


def dump_and_restore(old, new):
    new.run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", new.url, input=new.run("pg_dump", old.url))


def pg_upgrade(old, new):
    old.stop()
    new.stop()
    new.run("pg_checksums", "--disable", "--no-sync", new.data)
    # The two folders are one account's, so the new programs can read the old data.
    new.run("pg_upgrade", "-b", old.programs, "-d", old.data, "-D", new.data, "-U", "postgres", "--no-sync")
    new.start()


@pytest.mark.parametrize("upgrade", [dump_and_restore, pg_upgrade])
def test_a_changed_stemmer_asks_for_a_rebuild(upgrade):
    with Cluster(bin_folder(17)) as old, Cluster(bin_folder(18)) as new:
        databases.install(old.url)
        with notes.connect(old.url) as connection:
            connection.execute(ENGLISH)
            assert connection.execute(ADDED).fetchall() == [("1",), ("2",)]
            notes.create(connection)
            before = notes.search(connection)

        upgrade(old, new)

        with notes.connect(new.url) as connection:
            error = notes.refusal(connection, ADDED)
            assert error.sqlstate == "SS005"
            assert "rebuild" in str(error).lower()
            connection.execute("UPDATE news SET body = 'added sugar' WHERE id = 1")
            connection.execute("INSERT INTO news VALUES (3, 'adds')")
            connection.execute("SELECT simsearch.rebuild('news')")
            assert connection.execute(ADDED).fetchall() == [("1",), ("3",)]
            assert connection.execute("SELECT * FROM simsearch.verify('news')").fetchall() == []

            # An index with no stemmer has nothing to ask for.
            assert notes.search(connection) == before
            notes.assert_keeps_indexing(connection)
