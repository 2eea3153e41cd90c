import pytest

from tests.operations import notes

NEWCOMER = "CREATE TABLE newcomer (body text, team int NOT NULL, id int NOT NULL)"
ATTACH = "ALTER TABLE notes ATTACH PARTITION newcomer FOR VALUES FROM (-100) TO (0)"


@pytest.fixture
def partitioned(connection):
    notes.create(connection, notes.PARTITIONED_TABLE)
    return connection


def test_writes_straight_into_a_partition_and_between_them(partitioned):
    for statement, otters in [
        ("INSERT INTO low VALUES (0, 1, 'otter wa')", [0]),
        ("UPDATE high SET body = 'otter' WHERE id = 40", [0, 40]),
        ("UPDATE notes SET id = 100 WHERE id = 0", [40, 100]),
        ("UPDATE notes SET id = 0, body = 'otter wf' WHERE id = 50", [0, 40, 100]),
        ("DELETE FROM high_a; DELETE FROM high_b", [0]),
    ]:
        partitioned.execute(statement)
        assert notes.found(partitioned, "otter") == otters
        notes.assert_exact(partitioned)


@pytest.mark.parametrize("tables", ["low", "high", "low, high_b", "notes"])
def test_truncate(partitioned, tables):
    partitioned.execute(f"TRUNCATE {tables}")
    notes.assert_exact(partitioned)
    notes.assert_keeps_indexing(partitioned)


def test_truncate_of_a_partition_with_rows_that_the_snapshot_lacks(partitioned, session):
    old = session("REPEATABLE READ")
    partitioned.execute("INSERT INTO notes VALUES (0, 1, 'otter')")
    old.execute("TRUNCATE low; COMMIT")
    notes.assert_never_wrong(partitioned)
    notes.assert_rebuild_mends(partitioned)


@pytest.mark.parametrize(
    "change",
    [
        f"{NEWCOMER}; INSERT INTO newcomer VALUES ('otter', 1, -1); {ATTACH}",
        "ALTER TABLE notes DETACH PARTITION low",
        "ALTER TABLE notes DETACH PARTITION low CONCURRENTLY",
        "DROP TABLE low",
        """ALTER TABLE notes DETACH PARTITION low;
           UPDATE low SET body = 'otter';
           ALTER TABLE notes ATTACH PARTITION low FOR VALUES FROM (0) TO (30)""",
        "DROP TABLE low; CREATE TABLE low PARTITION OF notes FOR VALUES FROM (0) TO (30)",
        "ALTER TABLE high_a DISABLE TRIGGER USER",
    ],
    ids=["attach", "detach", "detach concurrently", "drop", "out and in again", "replace", "disable"],
)
def test_what_no_trigger_sees_asks_for_a_rebuild(partitioned, change):
    partitioned.execute(change)
    notes.assert_asks_for_rebuild(partitioned)
    partitioned.execute("UPDATE notes SET body = 'wa wf' WHERE id < 35")
    notes.assert_rebuild_mends(partitioned)


def test_a_new_empty_partition(partitioned):
    partitioned.execute(f"{NEWCOMER}; {ATTACH}; INSERT INTO notes VALUES (-1, 1, 'otter')")
    notes.assert_never_wrong(partitioned)
    partitioned.execute("TRUNCATE newcomer")
    notes.assert_never_wrong(partitioned)

    notes.assert_rebuild_mends(partitioned)
    partitioned.execute("INSERT INTO newcomer VALUES ('otter', 1, -1)")
    assert notes.found(partitioned, "otter") == [-1]
    partitioned.execute("TRUNCATE newcomer")
    notes.assert_exact(partitioned)


def test_a_detached_partition_is_a_table_like_any_other(partitioned):
    partitioned.execute("ALTER TABLE notes DETACH PARTITION low; SELECT simsearch.rebuild('notes')")
    partitioned.execute("INSERT INTO low VALUES (40, 1, 'otter'); TRUNCATE low")
    notes.assert_exact(partitioned)
    partitioned.execute("SELECT simsearch.drop_index('notes')")
    assert notes.value(partitioned, "SELECT count(*) FROM pg_trigger WHERE tgrelid = 'low'::regclass") == 0


def test_a_partition_for_each_tenant(connection):
    table = """
        CREATE TABLE notes (id int, team int, body text, PRIMARY KEY (team, id)) PARTITION BY LIST (team);
        CREATE TABLE first PARTITION OF notes FOR VALUES IN (1);
        CREATE TABLE others PARTITION OF notes DEFAULT
    """
    notes.create(connection, table, tenants=True)
    for statement in (
        "INSERT INTO notes VALUES (101, 1, 'otter'), (101, 2, 'wa')",
        "UPDATE notes SET team = 3 WHERE team = 1 AND id > 30",
        "TRUNCATE first",
    ):
        connection.execute(statement)
        notes.assert_exact(connection, tenants=True)
    assert [notes.found(connection, "otter", team) for team in notes.TEAMS] == [[], [], [101]]
