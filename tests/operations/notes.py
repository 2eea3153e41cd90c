"""The table that these tests index, and its comparison with brute force."""

import psycopg
import pytest

from tests.support.corpora import Zipf, counts
from tests.support.oracle import Oracle, assert_same_hits

TABLE = "CREATE TABLE notes (id int PRIMARY KEY, team int NOT NULL DEFAULT 1, body text)"
PARTITIONED_TABLE = f"""
    {TABLE} PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF notes FOR VALUES FROM (0) TO (30);
    CREATE TABLE high PARTITION OF notes FOR VALUES FROM (30) TO (MAXVALUE) PARTITION BY HASH (id);
    CREATE TABLE high_a PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE high_b PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 1);
"""
TEAMS = (1, 2, 3)
LEVELS = ("READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE")
# The commonest word, so that nearly every row is a hit; two rarer ones; and the one that tests write.
QUERY = "wa wf wq otter"

# One statement, so that the rows and the hits come from one snapshot at every isolation level.
_ROWS_AND_HITS = """
    SELECT (SELECT coalesce(json_object_agg(id, body), '{{}}')
            FROM {rows} AS note (id, team, body)
            WHERE %(team)s::int IS NULL OR team = %(team)s::int),
           ARRAY(SELECT json_build_array(key, score, rank)
                 FROM simsearch.search('notes', %(query)s::text, measure => %(measure)s, top => %(top)s::int,
                                       tenant => %(team)s::int::text)
                 ORDER BY rank)
"""


def connect(url):
    return psycopg.connect(url, autocommit=True)


def value(connection, statement, parameters=None):
    return connection.execute(statement, parameters).fetchone()[0]


def fill(connection, ids=range(1, 61), table="notes"):
    texts = Zipf(ids[0], vocabulary=300)
    with connection.cursor().copy(f"COPY {table} (id, team, body) FROM STDIN") as copy:
        for id in ids:
            copy.write_row((id, TEAMS[id % len(TEAMS)], texts.text()))


def create_index(connection, tenants=False, populate=True):
    connection.execute(
        "SELECT simsearch.create_index('notes', 'notes', columns => '{body}', key => 'id', tenant => %s,"
        " language => 'simple', populate => %s)",
        ["team" if tenants else None, populate],
    )


def create(connection, table=TABLE, ids=range(1, 61), **options):
    """A filled table and its index."""
    connection.execute(table)
    fill(connection, ids)
    create_index(connection, **options)


def status(connection, column):
    return value(connection, f"SELECT {column} FROM simsearch.indexes WHERE name = 'notes'")


def search(connection, query=QUERY, top=None, team=None):
    statement = "SELECT * FROM simsearch.search('notes', %s::text, top => %s::int, tenant => %s::int::text)"
    return connection.execute(f"{statement} ORDER BY rank", [query, top, team]).fetchall()


def found(connection, query, team=None):
    return sorted(int(key) for key, *_ in search(connection, query, team=team))


def assert_search_is_exact(connection, query=QUERY, measure="cosine", top=None, team=None, rows="notes"):
    """`rows` is a table or subquery whose first columns are the key, the team and the text."""
    arguments = {"query": query, "measure": measure, "top": top, "team": team}
    bodies, hits = connection.execute(_ROWS_AND_HITS.format(rows=rows), arguments).fetchone()
    oracle = Oracle({key: counts(body) for key, body in bodies.items()})
    assert_same_hits(hits, oracle.search(counts(query), measure, top=None), top)


def assert_exact(connection, tenants=False, rows="notes"):
    for team in TEAMS if tenants else [None]:
        assert_search_is_exact(connection, team=team, rows=rows)
        assert_search_is_exact(connection, measure="bm25", top=3, team=team, rows=rows)
    assert connection.execute("SELECT * FROM simsearch.verify('notes')").fetchall() == []


def refusal(connection, statement, parameters=None):
    """The error that a statement must raise."""
    with pytest.raises(psycopg.Error) as caught:
        connection.execute(statement, parameters)
    return caught.value


def assert_asks_for_rebuild(connection):
    for call in (
        "search('notes', 'wa')",
        "similar_to('notes', '40')",
        "similarity('notes', 'wa', 'wa')",
        "pairs('notes')",
    ):
        error = refusal(connection, f"SELECT * FROM simsearch.{call}")
        assert error.sqlstate == "SS005", error
        assert "rebuild" in f"{error.diag.message_primary} {error.diag.message_hint}".lower()
    assert status(connection, "state") == "stale"
    assert status(connection, "problem")


def assert_never_wrong(connection):
    """For a change after which either outcome keeps the promise."""
    if status(connection, "state") == "stale":
        assert_asks_for_rebuild(connection)
    else:
        assert_exact(connection)


def assert_keeps_indexing(connection, tenants=False):
    connection.execute("INSERT INTO notes (id, team, body) VALUES (900001, 1, 'heron wa'), (900002, 2, 'wa')")
    connection.execute("UPDATE notes SET body = body || ' wq' WHERE id % 7 = 0")
    connection.execute("DELETE FROM notes WHERE id = 900002 OR id = 41")
    assert found(connection, "heron", team=1 if tenants else None) == [900001]
    assert_exact(connection, tenants)


def assert_rebuild_mends(connection):
    connection.execute("SELECT simsearch.rebuild('notes')")
    assert status(connection, "state") == "ready"
    assert_exact(connection)
    assert_keeps_indexing(connection)
