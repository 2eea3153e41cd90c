"""The host alters, renames and drops what is indexed."""

import psycopg
import pytest

from tests.operations import notes

SHAPE = """
    SELECT ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = 'notes'::regclass ORDER BY attnum),
           ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = 'notes'::regclass)
"""
TRIGGERS = "SELECT quote_ident(tgname) FROM pg_trigger WHERE tgrelid = 'notes'::regclass"


@pytest.fixture
def indexed(connection):
    notes.create(connection)
    return connection


def test_the_table_gains_no_column_or_index_and_is_left_as_it_was(connection):
    connection.execute(notes.TABLE)
    before = connection.execute(SHAPE).fetchone()
    notes.create_index(connection, tenants=True)
    assert connection.execute(SHAPE).fetchone() == before
    connection.execute("SELECT simsearch.drop_index('notes')")
    assert connection.execute(TRIGGERS).fetchall() == []


@pytest.mark.parametrize("table", [notes.TABLE, notes.PARTITIONED_TABLE], ids=["plain", "partitioned"])
def test_renames_are_followed(connection, session, table):
    notes.create(connection, table, tenants=True)
    # This connection has cached its plans by the time the names change.
    notes.assert_keeps_indexing(connection, tenants=True)
    session().execute("""
        CREATE SCHEMA "Else where";
        ALTER TABLE notes RENAME id TO "Id";
        ALTER TABLE notes RENAME team TO "the ""team";
        ALTER TABLE notes RENAME body TO "end";
        ALTER TABLE notes ADD body text DEFAULT 'decoy';
        ALTER TABLE notes RENAME TO "it's 100%";
        ALTER TABLE "it's 100%" SET SCHEMA "Else where"
    """)
    renamed = '''"Else where"."it's 100%"'''
    connection.execute(f"""INSERT INTO {renamed} VALUES (101, 1, 'otter')""")
    connection.execute(f"""UPDATE {renamed} SET "end" = 'otter wa', "the ""team" = 1 WHERE "Id" = 1""")
    connection.execute(f"""DELETE FROM {renamed} WHERE "Id" = 2""")
    settings = connection.execute(
        "SELECT source::text, key, tenant, columns FROM simsearch.indexes"
    ).fetchone()
    assert settings == (renamed, "Id", 'the "team', ["end"])
    rows = f"""(SELECT "Id", "the ""team", "end" FROM {renamed})""".replace("%", "%%")
    for _ in range(2):
        assert notes.found(connection, "otter decoy", team=1) == [1, 101]
        notes.assert_exact(connection, tenants=True, rows=rows)
        connection.execute("SELECT simsearch.rebuild('notes')")


def test_other_columns_come_and_go(indexed):
    indexed.execute("ALTER TABLE notes ADD extra json, ALTER team TYPE bigint")
    indexed.execute("UPDATE notes SET extra = '{}'")
    indexed.execute("ALTER TABLE notes DROP extra")
    notes.assert_keeps_indexing(indexed)


@pytest.mark.parametrize(
    "change", ["DROP body", "ALTER body TYPE text USING 'otter'", "ALTER id TYPE bigint"]
)
def test_an_indexed_column_cannot_be_dropped_or_retyped_by_accident(indexed, change):
    with pytest.raises((psycopg.errors.DependentObjectsStillExist, psycopg.errors.FeatureNotSupported)):
        indexed.execute(f"ALTER TABLE notes {change}")
    notes.assert_exact(indexed)


def test_an_indexed_column_is_dropped_by_force(indexed):
    indexed.execute("ALTER TABLE notes DROP body CASCADE")
    indexed.execute("INSERT INTO notes VALUES (101, 1); UPDATE notes SET id = 102 WHERE id = 101")
    indexed.execute("DELETE FROM notes WHERE id = 1")
    notes.assert_asks_for_rebuild(indexed)
    indexed.execute("ALTER TABLE notes ADD body text DEFAULT 'wa'")
    indexed.execute("SELECT simsearch.rebuild('notes', columns => '{body}')")
    notes.assert_keeps_indexing(indexed)


@pytest.mark.parametrize(
    ("change", "repair"),
    [
        ("ALTER TABLE notes DISABLE TRIGGER USER; DELETE FROM notes WHERE id < 9", "SELECT"),
        (
            """ALTER TABLE notes DISABLE TRIGGER USER;
               UPDATE notes SET body = 'otter' WHERE id < 9;
               ALTER TABLE notes ENABLE TRIGGER USER""",
            "SELECT",
        ),
        (
            "CREATE TABLE child () INHERITS (notes); INSERT INTO child VALUES (101, 1, 'otter')",
            "DROP TABLE child",
        ),
        ("ALTER TABLE notes SET UNLOGGED", "ALTER TABLE notes SET LOGGED"),
        (
            """ALTER TABLE notes DROP CONSTRAINT notes_pkey, ALTER id DROP NOT NULL;
               INSERT INTO notes VALUES (1, 1, 'otter'), (1, 1, 'otter wa'), (NULL, 1, 'otter')""",
            "DELETE FROM notes WHERE body LIKE 'otter%'; ALTER TABLE notes ADD PRIMARY KEY (id)",
        ),
    ],
    ids=["disabled", "disabled for a while", "inherited from", "unlogged", "key no longer unique"],
)
def test_what_no_trigger_sees_asks_for_a_rebuild_and_writes_go_on(indexed, change, repair):
    indexed.execute(change)
    indexed.execute("UPDATE notes SET body = body || ' wf' WHERE id < 20")
    notes.assert_asks_for_rebuild(indexed)
    indexed.execute(repair)
    notes.assert_rebuild_mends(indexed)


def test_the_loss_of_any_one_trigger_is_noticed(indexed):
    triggers = indexed.execute(TRIGGERS).fetchall()
    assert triggers
    for (trigger,) in triggers:
        with indexed.transaction(force_rollback=True):
            indexed.execute(f"DROP TRIGGER {trigger} ON notes")
            assert notes.status(indexed, "state") == "stale", trigger


def test_a_dropped_table_leaves_nothing_broken(indexed):
    indexed.execute("CREATE TABLE kept (id int PRIMARY KEY, body text)")
    indexed.execute("SELECT simsearch.create_index('kept', 'kept', '{body}')")
    indexed.execute("UPDATE notes SET body = 'otter'; DROP TABLE notes")

    assert notes.refusal(indexed, "SELECT simsearch.search('notes', 'wa')").sqlstate == "SS001"
    indexed.execute("INSERT INTO kept VALUES (1, 'otter')")
    assert indexed.execute("SELECT name, state FROM simsearch.indexes").fetchall() == [("kept", "ready")]
    for view in ("postings", "idf"):
        assert indexed.execute(f"SELECT index_name, term FROM simsearch.{view}").fetchall() == [
            ("kept", "otter")
        ]
    notes.create(indexed)
    notes.assert_keeps_indexing(indexed)


def test_two_indexes_on_one_table_are_independent(indexed):
    indexed.execute("SELECT simsearch.create_index('other', 'notes', '{body}', tenant => 'team')")
    indexed.execute("UPDATE notes SET body = 'otters' WHERE id < 9")
    assert indexed.execute("SELECT * FROM simsearch.verify('other')").fetchall() == []
    indexed.execute("SELECT simsearch.drop_index('other')")
    notes.assert_keeps_indexing(indexed)
