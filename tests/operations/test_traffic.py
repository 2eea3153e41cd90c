"""Eight writers at every isolation level, beside readers that compare with brute force."""

import psycopg
import pytest

from tests.operations import notes
from tests.operations.traffic import Traffic, report_lock_waits

ROWS = range(1, Traffic.KEYS + 1)

layouts = pytest.mark.parametrize(
    ("table", "tenants"),
    [(notes.TABLE, False), (notes.TABLE, True), (notes.PARTITIONED_TABLE, False)],
    ids=["plain", "tenants", "partitioned"],
)


def test_a_wait_for_another_writer_would_be_noticed(connection, session):
    connection.execute(notes.TABLE)
    session("READ COMMITTED").execute("INSERT INTO notes VALUES (1)")
    waits = []
    report_lock_waits(connection, waits)
    with pytest.raises(psycopg.errors.LockNotAvailable):
        connection.execute("SET lock_timeout = '300ms'; INSERT INTO notes VALUES (1)")
    assert waits[0].startswith("transaction")


@layouts
def test_writers_never_wait_and_readers_are_exact(database_url, connection, session, table, tenants):
    notes.create(connection, table, ROWS, tenants=tenants)
    left_open = session("REPEATABLE READ")
    left_open.execute("INSERT INTO notes VALUES (1001, 1, 'otter wa wb wc')")

    with Traffic(database_url, tenants) as traffic:
        traffic.let_run(6, comparisons=10)
        connection.execute("SELECT simsearch.maintain('notes')")
        traffic.let_run(6, comparisons=10)

    assert traffic.lock_waits == []
    notes.assert_exact(connection, tenants)
    notes.assert_exact(left_open, tenants)
    left_open.execute("COMMIT")
    assert notes.found(connection, "otter", team=1 if tenants else None) == [1001]
    notes.assert_exact(connection, tenants)


@layouts
def test_the_same_while_populate_runs(database_url, connection, session, table, tenants):
    notes.create(connection, table, range(1, Traffic.KEYS + 10), tenants=tenants, populate=False)
    left_open = session("READ COMMITTED")
    left_open.execute("UPDATE notes SET team = 1, body = 'otter wa' WHERE id = 401")
    left_open.execute("DELETE FROM notes WHERE id = 402")

    with Traffic(database_url, tenants) as traffic:
        for _ in range(4):
            traffic.let_run(1)
            assert notes.value(connection, "SELECT simsearch.populate_step('notes', 40)") > 0
        assert traffic.comparisons == 0
        connection.execute("CALL simsearch.populate('notes', 20)")
        traffic.let_run(3, comparisons=10)

    assert traffic.lock_waits == []
    notes.assert_exact(connection, tenants)
    left_open.execute("COMMIT")
    assert notes.found(connection, "otter", team=1 if tenants else None) == [401]
    notes.assert_exact(connection, tenants)


@pytest.mark.parametrize("tenants", [False, True])
def test_the_same_with_truncate(database_url, connection, tenants):
    notes.create(connection, ids=ROWS, tenants=tenants)
    with Traffic(database_url, tenants) as traffic:
        for level, ending in [*((level, "COMMIT") for level in notes.LEVELS), ("READ COMMITTED", "ROLLBACK")]:
            traffic.let_run(2, comparisons=4)
            connection.execute(f"BEGIN ISOLATION LEVEL {level}")
            connection.execute("SELECT 'takes the snapshot before the last writers commit'")
            connection.execute("TRUNCATE notes; INSERT INTO notes VALUES (1001, 1, 'otter wa')")
            connection.execute(ending)
        traffic.let_run(2, comparisons=4)

    # TRUNCATE locks the table itself.
    table = notes.value(connection, "SELECT 'notes'::regclass::oid")
    assert [wait for wait in traffic.lock_waits if not wait.startswith(f"relation {table} ")] == []
    notes.assert_exact(connection, tenants)
