"""kill -9, of the server and of a client."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import psycopg
import pytest

from tests.operations import notes
from tests.support.clusters import wait_until

# Runs its arguments, says so, and waits to be killed.
CLIENT = """
import sys, psycopg
connection = psycopg.connect(sys.argv[1], autocommit=True)
for statement in sys.argv[2:]:
    connection.execute(statement)
print("working", flush=True)
sys.stdin.read()
"""
STEP = "SELECT simsearch.populate_step('notes', 20)"


def kill_client_after(url, *statements):
    command = [sys.executable, "-c", CLIENT, url, *statements]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        assert client.stdout.readline() == b"working\n"
        client.kill()


def write_until_cut_off(url, level, first_key, committed):
    with suppress(psycopg.OperationalError), notes.connect(url) as connection:
        connection.execute(f"SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL {level}")
        for key in count(first_key):
            connection.execute("INSERT INTO notes VALUES (%s, 1, %s)", [key, f"otter wa new{key % 50}"])
            committed.append(key)


@pytest.mark.parametrize("populating", [False, True])
def test_the_server_is_killed_in_mid_write(cluster, cluster_database, populating):
    url = cluster_database()
    unfinished = notes.connect(url)
    notes.create(unfinished, populate=not populating)
    if populating:
        unfinished.execute(STEP)

    committed = []
    with ThreadPoolExecutor() as threads:
        writers = [
            threads.submit(write_until_cut_off, url, level, 100_000 * number, committed)
            for number, level in enumerate([*notes.LEVELS, "READ COMMITTED"], 1)
        ]
        try:
            unfinished.execute("BEGIN; UPDATE notes SET body = 'lost' WHERE id < 30")
            wait_until(lambda: len(committed) > 100 or any(writer.done() for writer in writers))
        finally:
            cluster.crash()
            unfinished.close()
    cluster.start()
    for writer in writers:
        writer.result()

    with notes.connect(url) as connection:
        if populating:
            connection.execute("CALL simsearch.populate('notes')")
        assert set(notes.found(connection, "otter")) >= set(committed)
        assert notes.found(connection, "lost") == []
        notes.assert_exact(connection)
        notes.assert_keeps_indexing(connection)


def test_attach_takes_up_a_build_whose_client_was_killed(database_url, connection):
    notes.create(connection, populate=False)
    kill_client_after(database_url, STEP, "BEGIN", STEP)
    connection.execute("UPDATE notes SET body = 'otter' WHERE id IN (10, 30, 50)")
    assert notes.status(connection, "state") == "populating"

    attach = ["attach", "notes", "notes", "--columns", "body", "--language", "simple"]
    subprocess.run([sys.executable, "-m", "simsearch", "--db", database_url, *attach], check=True)
    assert notes.found(connection, "otter") == [10, 30, 50]
    notes.assert_keeps_indexing(connection)


def test_a_killed_build_leaves_nothing_and_a_killed_rebuild_the_old_index(database_url, connection):
    connection.execute(notes.TABLE)
    notes.fill(connection)
    kill_client_after(database_url, "BEGIN", "SELECT simsearch.create_index('notes', 'notes', '{body}')")
    connection.execute("INSERT INTO notes VALUES (101, 1, 'otter')")
    assert connection.execute("SELECT name FROM simsearch.indexes").fetchall() == []

    notes.create_index(connection)
    kill_client_after(database_url, "BEGIN", "SELECT simsearch.rebuild('notes', tf => 'binary')")
    notes.assert_keeps_indexing(connection)
