"""Every way in which rows come, change and go."""

import pytest

from tests.operations import notes
from tests.support.clusters import wait_until
from tests.support.databases import database_name

tables = pytest.mark.parametrize(
    "table", [notes.TABLE, notes.PARTITIONED_TABLE], ids=["plain", "partitioned"]
)

# Each statement, and the rows that hold "otter" after it.
STATEMENTS = [
    (
        """INSERT INTO notes VALUES (1, 1, 'otter'), (101, 1, 'otter wa')
           ON CONFLICT (id) DO UPDATE SET body = excluded.body""",
        [1, 101],
    ),
    ("INSERT INTO notes VALUES (2, 1, 'otter'), (102, 2, 'otter') ON CONFLICT DO NOTHING", [1, 101, 102]),
    (
        """MERGE INTO notes USING (VALUES (1), (3), (103)) AS change (id) ON notes.id = change.id
           WHEN MATCHED AND notes.id = 1 THEN DELETE
           WHEN MATCHED THEN UPDATE SET body = body || ' otter'
           WHEN NOT MATCHED THEN INSERT VALUES (change.id, 3, 'otter wf')""",
        [3, 101, 102, 103],
    ),
    (
        """WITH gone AS (DELETE FROM notes WHERE id = 101 RETURNING *),
                changed AS (UPDATE notes SET body = NULL WHERE id = 102)
           INSERT INTO notes SELECT id, team, body || ' wq' FROM gone""",
        [3, 101, 103],
    ),
    ("UPDATE notes SET id = CASE id WHEN 3 THEN 104 ELSE 1 END WHERE id IN (3, 103)", [1, 101, 104]),
    ("CREATE VIEW recent AS SELECT * FROM notes WHERE id > 100; DELETE FROM recent", [1]),
    (
        """SET session_replication_role = replica;
           UPDATE notes SET body = 'otter' WHERE id = 4;
           DELETE FROM notes WHERE id = 1;
           INSERT INTO notes VALUES (105, 1, 'otter');
           RESET session_replication_role""",
        [4, 105],
    ),
    ("VACUUM FULL notes", [4, 105]),
    ("ALTER TABLE notes ADD rewritten float DEFAULT random()", [4, 105]),
]

# The trigger's head and body; then a statement, and the rows that hold "otter" after it.
HOST_TRIGGERS = {
    "changes a column that the statement does not name": (
        "TRIGGER {} BEFORE UPDATE ON notes FOR EACH ROW",
        "NEW.body := 'otter'",
        "UPDATE notes SET team = team WHERE id = 1",
        [1],
    ),
    "updates the new row": (
        "TRIGGER {} AFTER INSERT ON notes FOR EACH ROW",
        "UPDATE notes SET body = 'otter wf' WHERE id = NEW.id",
        "INSERT INTO notes VALUES (101, 1, 'wa'), (102, 1, 'wq')",
        [101, 102],
    ),
    "deletes the new row": (
        "TRIGGER {} AFTER INSERT ON notes FOR EACH ROW",
        "DELETE FROM notes WHERE id = NEW.id AND id = 101",
        "INSERT INTO notes VALUES (101, 1, 'otter'), (102, 1, 'otter')",
        [102],
    ),
    "puts a deleted row back": (
        "TRIGGER {} AFTER DELETE ON notes FOR EACH ROW",
        "INSERT INTO notes VALUES (OLD.id, OLD.team, 'otter')",
        "DELETE FROM notes WHERE id < 3",
        [1, 2],
    ),
    "writes at commit": (
        "CONSTRAINT TRIGGER {} AFTER INSERT ON notes INITIALLY DEFERRED FOR EACH ROW",
        "UPDATE notes SET body = 'otter' WHERE id = NEW.id",
        "INSERT INTO notes VALUES (101, 1, 'wa')",
        [101],
    ),
    "refills the table after TRUNCATE": (
        "TRIGGER {} AFTER TRUNCATE ON notes",
        "INSERT INTO notes VALUES (1, 1, 'otter')",
        "TRUNCATE notes",
        [1],
    ),
}


@tables
def test_statements(connection, table):
    notes.create(connection, table)
    notes.fill(connection, range(200, 500))
    notes.assert_exact(connection)
    for statement, otters in STATEMENTS:
        connection.execute(statement)
        assert notes.found(connection, "otter") == otters, statement
        notes.assert_exact(connection)


@tables
def test_cascades(connection, table):
    notes.create(connection, table, tenants=True)
    connection.execute("""
        CREATE TABLE teams (id int PRIMARY KEY);
        INSERT INTO teams VALUES (1), (2), (3);
        ALTER TABLE notes ADD FOREIGN KEY (team) REFERENCES teams ON DELETE CASCADE ON UPDATE CASCADE
    """)
    for statement, teams in [
        ("DELETE FROM teams WHERE id = 1", [2, 3]),
        ("UPDATE teams SET id = 1 WHERE id = 2", [1, 3]),
        ("TRUNCATE teams CASCADE", []),
    ]:
        connection.execute(statement)
        assert [team for team in notes.TEAMS if notes.search(connection, team=team)] == teams
        notes.assert_exact(connection, tenants=True)


@tables
@pytest.mark.parametrize("case", HOST_TRIGGERS)
def test_a_host_trigger_that_writes_the_same_table(connection, table, case):
    head, body, statement, otters = HOST_TRIGGERS[case]
    connection.execute(table)
    connection.execute(
        f"CREATE FUNCTION host() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body}; RETURN NEW; END$$"
    )
    # Triggers fire in the order of their names: one before ours, one after.
    for name, constraints in [('"!"', "DEFERRED"), ('"!"', "IMMEDIATE"), ('"~"', "DEFERRED")]:
        notes.fill(connection)
        notes.create_index(connection)
        connection.execute(f"CREATE {head.format(name)} EXECUTE FUNCTION host()")
        connection.execute(f"SET CONSTRAINTS ALL {constraints}; {statement}")
        assert notes.found(connection, "otter") == otters
        notes.assert_exact(connection)
        connection.execute(
            f"DROP TRIGGER {name} ON notes; SELECT simsearch.drop_index('notes'); DELETE FROM notes"
        )


def test_a_generated_column(connection):
    connection.execute("""
        CREATE TABLE notes (
            id int PRIMARY KEY, team int, body text GENERATED ALWAYS AS (lower(draft)) STORED, draft text
        );
        INSERT INTO notes (id, draft) VALUES (1, 'WA'), (2, 'WA WF')
    """)
    notes.create_index(connection)
    connection.execute("UPDATE notes SET draft = 'OTTER' WHERE id = 2")
    assert notes.found(connection, "otter") == [2]
    notes.assert_exact(connection)
    connection.execute("ALTER TABLE notes RENAME draft TO original")
    notes.assert_exact(connection)


@tables
def test_logical_replication(cluster_database, table):
    source_url = cluster_database(installed=False)
    slot = database_name(source_url)
    with notes.connect(source_url) as source, notes.connect(cluster_database()) as copy:

        def assert_follows():
            rows = "SELECT * FROM notes ORDER BY id"
            wait_until(lambda: copy.execute(rows).fetchall() == source.execute(rows).fetchall())
            notes.assert_exact(copy)

        source.execute(f"{notes.TABLE}; CREATE PUBLICATION everything FOR TABLE notes")
        notes.fill(source)
        # A subscription cannot make its own slot on its own server.
        source.execute("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", [slot])
        copy.execute(table)
        notes.create_index(copy)
        # From PostgreSQL 16 on, changes to an ordinary role's table are applied under restrictions.
        for (name,) in copy.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall():
            copy.execute(f"ALTER TABLE {name} OWNER TO pg_database_owner")
        copy.execute(
            f"CREATE SUBSCRIPTION {slot} CONNECTION '{source_url}' PUBLICATION everything"
            " WITH (create_slot = false)"
        )
        try:
            assert_follows()
            source.execute("INSERT INTO notes VALUES (101, 1, 'otter'); DELETE FROM notes WHERE id < 10")
            source.execute("UPDATE notes SET body = 'otter wa' WHERE id = 11")
            source.execute("UPDATE notes SET id = 102, body = 'otter' WHERE id = 12")
            assert_follows()
            assert notes.found(copy, "otter") == [11, 101, 102]
            assert notes.status(copy, "needs_maintenance")
            copy.execute("SELECT simsearch.maintain('notes')")
            assert notes.status(copy, "pending") == 0
            source.execute("TRUNCATE notes; INSERT INTO notes VALUES (1, 1, 'otter')")
            assert_follows()
        finally:
            copy.execute(f"DROP SUBSCRIPTION {slot}")


def test_a_publication_of_all_tables_fails_no_write(cluster_database):
    """PostgreSQL refuses to change a published table whose rows it cannot identify, ours included."""
    with notes.connect(cluster_database()) as connection:
        connection.execute("CREATE PUBLICATION everything FOR ALL TABLES")
        notes.create(connection)
        notes.assert_keeps_indexing(connection)
        connection.execute("TRUNCATE notes; TRUNCATE notes")
        notes.assert_rebuild_mends(connection)
