"""Two or three transactions, interleaved step by step."""

from itertools import combinations_with_replacement

import psycopg
import pytest

from simsearch import schema
from tests.operations import notes
from tests.operations.notes import LEVELS

INSERT = "INSERT INTO notes VALUES (%s, %s, %s)"


@pytest.mark.parametrize("tenants", [False, True])
def test_new_words_in_opposite_order(connection, session, tenants):
    notes.create(connection, tenants=tenants)
    for number, levels in enumerate(combinations_with_replacement(LEVELS, 2), 1):
        first, second = map(session, levels)
        # The team is new as well.
        key, team, words = 100 * number, 100 + number, [f"otter{number}", f"heron{number}"]
        first.execute(INSERT, [key, team, words[0]])
        second.execute(INSERT, [key + 1, team, words[1]])
        first.execute(INSERT, [key + 2, team, words[1]])
        second.execute(INSERT, [key + 3, team, words[0]])
        # Whatever waits for the commit now runs while both are open.
        for step in ("SET CONSTRAINTS ALL IMMEDIATE", "COMMIT"):
            first.execute(step)
            second.execute(step)
        df = connection.execute("SELECT df FROM simsearch.idf WHERE term = ANY(%s)", [words]).fetchall()
        assert df == [(2,), (2,)]
        notes.assert_search_is_exact(connection, " ".join(words), team=team if tenants else None)
    notes.assert_exact(connection, tenants)


@pytest.mark.parametrize(
    "unfinished",
    [
        "UPDATE notes SET body = 'otter wa' WHERE id < 20; SET CONSTRAINTS ALL IMMEDIATE",
        "SELECT simsearch.maintain('notes')",
        "SELECT * FROM simsearch.verify('notes')",
    ],
)
@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK"])
def test_unfinished_upkeep_holds_up_no_writer(connection, session, unfinished, ending):
    notes.create(connection)
    session("REPEATABLE READ").execute("DELETE FROM notes WHERE id = 20; COMMIT")
    slow = session("READ COMMITTED")
    slow.execute(unfinished)
    for key, level in enumerate(LEVELS, 30):
        session(level).execute(f"UPDATE notes SET body = 'otter wf' WHERE id = {key}; COMMIT")
    notes.assert_exact(connection)
    notes.assert_exact(slow)
    slow.execute(ending)
    notes.assert_keeps_indexing(connection)


def test_maintain_after_a_write_waits_for_nobody(connection, session):
    """If it did, the other transaction's update of the same row would deadlock."""
    notes.create(connection)
    tending, writing = session("READ COMMITTED"), session("READ COMMITTED")
    tending.execute("SELECT simsearch.maintain('notes')")
    writing.execute("UPDATE notes SET body = 'otter' WHERE id = 1")
    writing.execute("SELECT simsearch.maintain('notes'); COMMIT")
    tending.execute("UPDATE notes SET body = body || ' heron' WHERE id = 1; COMMIT")
    assert notes.found(connection, "otter") == notes.found(connection, "heron") == [1]
    notes.assert_exact(connection)


def test_a_serializable_search_fails_no_writer(connection, session):
    notes.create(connection)
    reader, first, second = (session("SERIALIZABLE") for _ in range(3))
    before = notes.search(reader)
    first.execute(INSERT, [101, 1, "otter wa"])
    second.execute(INSERT, [102, 1, "otter wa"])
    second.execute("COMMIT")
    assert notes.search(reader) == before
    first.execute("COMMIT")
    reader.execute("COMMIT")
    assert notes.found(connection, "otter") == [101, 102]


def test_savepoints(connection):
    notes.create(connection)
    with connection.transaction():
        connection.execute(INSERT, [101, 1, "otter"])
        with connection.transaction(force_rollback=True):
            connection.execute("DELETE FROM notes WHERE id > 30; SET CONSTRAINTS ALL IMMEDIATE")
            notes.assert_exact(connection)
        connection.execute(INSERT, [102, 1, "otter"])
        notes.assert_exact(connection)
    assert notes.found(connection, "otter") == [101, 102]
    notes.assert_exact(connection)


@pytest.mark.parametrize(
    "then", ["TRUNCATE notes", "ALTER TABLE notes ADD seen date", "CREATE INDEX ON notes (team)"]
)
def test_a_migration_may_write_and_then_change_the_table(connection, then):
    notes.create(connection)
    with connection.transaction():
        connection.execute("UPDATE notes SET body = 'otter' WHERE id < 5")
        connection.execute(then)
    notes.assert_keeps_indexing(connection)


@pytest.mark.parametrize("then", ["rebuild", "drop_index", "maintain"])
def test_a_migration_may_write_and_then_change_the_index(connection, then):
    notes.create(connection)
    with connection.transaction():
        connection.execute("UPDATE notes SET body = 'otter' WHERE id < 5")
        connection.execute(f"SELECT simsearch.{then}('notes')")
    if then == "drop_index":
        notes.create_index(connection)
    notes.assert_keeps_indexing(connection)


def test_a_migration_may_write_and_then_uninstall(connection):
    notes.create(connection)
    with connection.transaction():
        connection.execute("UPDATE notes SET body = 'otter' WHERE id < 5")
        connection.execute(schema.uninstall_script())
    assert notes.value(connection, "SELECT count(*) FROM notes WHERE body = 'otter'") == 4


def test_a_host_that_never_writes_at_read_committed_is_told_to_maintain(connection):
    notes.create(connection)
    assert (notes.status(connection, "pending"), notes.status(connection, "needs_maintenance")) == (0, False)
    connection.execute("BEGIN ISOLATION LEVEL SERIALIZABLE")
    notes.fill(connection, range(100, 1100))
    connection.execute("COMMIT")
    assert notes.status(connection, "pending") >= 1000
    assert notes.status(connection, "needs_maintenance")
    notes.assert_exact(connection)

    connection.execute("SELECT simsearch.maintain('notes')")
    assert (notes.status(connection, "pending"), notes.status(connection, "needs_maintenance")) == (0, False)
    notes.assert_exact(connection)


def test_one_small_write_does_not_pay_for_a_whole_backlog(connection):
    notes.create(connection)
    connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    connection.execute("INSERT INTO notes SELECT id, 1, 'wa wb' FROM generate_series(100, 3099) AS id")
    connection.execute("COMMIT")
    backlog = notes.status(connection, "pending")
    connection.execute(INSERT, [99, 1, "otter"])
    assert backlog / 2 < notes.status(connection, "pending") < backlog
    notes.assert_exact(connection)


@pytest.mark.parametrize("level", LEVELS[1:])
def test_a_writer_whose_snapshot_is_older_than_the_index(connection, session, level):
    connection.execute(notes.TABLE)
    notes.fill(connection)
    old = session(level)
    notes.create_index(connection)
    old.execute("UPDATE notes SET body = 'otter' WHERE id = 1; INSERT INTO notes VALUES (101, 1, 'otter')")
    old.execute("COMMIT")
    assert notes.found(connection, "otter") == [1, 101]
    notes.assert_exact(connection)


def test_a_writer_whose_snapshot_is_older_than_a_rebuild(connection, session):
    notes.create(connection)
    old = session("REPEATABLE READ")
    connection.execute("SELECT simsearch.rebuild('notes', language => 'english')")
    old.execute("UPDATE notes SET body = 'the otters' WHERE id = 1; COMMIT")
    assert notes.found(connection, "otter") == [1]
    assert connection.execute("SELECT * FROM simsearch.verify('notes')").fetchall() == []


def test_a_reader_keeps_its_snapshot_until_a_rebuild_makes_it_retry(connection, session):
    notes.create(connection)
    before = notes.search(connection)
    old = session("REPEATABLE READ")
    connection.execute("DELETE FROM notes WHERE id < 30")
    connection.execute("SELECT simsearch.maintain('notes')")
    connection.execute("VACUUM")
    assert notes.search(old) == before

    session().execute("SELECT simsearch.rebuild('notes')")
    with pytest.raises(psycopg.errors.SerializationFailure):
        notes.search(old)


def test_a_reader_whose_snapshot_is_older_than_a_truncate(connection, session):
    """TRUNCATE empties the table under old snapshots too. Either view of it is whole."""
    notes.create(connection)
    before = notes.search(connection)
    old = session("REPEATABLE READ")
    connection.execute("TRUNCATE notes")
    assert notes.search(old) in (before, [])


def test_a_truncate_whose_snapshot_is_older_than_some_rows(connection, session):
    notes.create(connection)
    old = session("REPEATABLE READ")
    connection.execute(INSERT, [101, 1, "otter"])
    session("SERIALIZABLE").execute("INSERT INTO notes VALUES (102, 1, 'otter'); COMMIT")
    old.execute("TRUNCATE notes; INSERT INTO notes VALUES (103, 1, 'otter')")
    notes.assert_exact(old)
    old.execute("COMMIT")
    assert notes.found(connection, "otter wa") == [103]
    notes.assert_keeps_indexing(connection)


def test_a_truncate_in_the_middle_of_populate(connection):
    notes.create(connection, populate=False)
    connection.execute("SELECT simsearch.populate_step('notes', 20)")
    connection.execute("TRUNCATE notes")
    notes.fill(connection, range(10, 50))
    assert notes.refusal(connection, "SELECT simsearch.search('notes', 'wa')").sqlstate == "SS006"
    connection.execute("CALL simsearch.populate('notes', 7)")
    notes.assert_keeps_indexing(connection)


def test_an_unfinished_batch_of_populate_holds_up_no_writer(connection, session):
    notes.create(connection, populate=False)
    batch = session("READ COMMITTED")
    batch.execute("SELECT simsearch.populate_step('notes', 20)")
    session().execute("UPDATE notes SET id = 100 - id, body = 'otter' WHERE id IN (5, 19, 21)")
    batch.execute("COMMIT")
    connection.execute("UPDATE notes SET id = 5 WHERE id = 50")
    connection.execute("CALL simsearch.populate('notes', 20)")
    notes.assert_keeps_indexing(connection)


def test_a_build_from_an_old_snapshot_is_refused(connection, session):
    connection.execute(notes.TABLE)
    old = session("REPEATABLE READ")
    notes.fill(connection)
    with pytest.raises(psycopg.Error, match="READ COMMITTED") as caught:
        notes.create_index(old)
    assert caught.value.sqlstate == "SS007"


def test_two_phase_commit(cluster_database):
    with notes.connect(cluster_database()) as connection:
        notes.create(connection)
        connection.execute("SET lock_timeout = '5s'")
        connection.execute("BEGIN; INSERT INTO notes VALUES (101, 1, 'otter'); PREPARE TRANSACTION 'first'")
        try:
            connection.execute(INSERT, [102, 1, "otter"])
            notes.assert_exact(connection)
        finally:
            connection.execute("COMMIT PREPARED 'first'")
        assert notes.found(connection, "otter") == [101, 102]
        notes.assert_exact(connection)
