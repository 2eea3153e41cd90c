import psycopg

import simsearch
from tests.operations import notes
from tests.support.databases import database_name, url_with

QUERIES = [
    f"simsearch.search('notes', '{notes.QUERY}')",
    f"simsearch.search('notes', '{notes.QUERY}', measure => 'bm25', among => '{{1,2,40}}', budget => 1000)",
    "simsearch.similar_to('notes', '40', measure => 'overlap')",
    "simsearch.similarity('notes', 'wa otter', 'otter wf')",
    "simsearch.terms('notes', 'wa otter')",
    "simsearch.keywords('notes', '40')",
    "simsearch.explain('notes', 'wa otter', '1')",
    "simsearch.explain_pair('notes', '1', '2')",
    "simsearch.pair_scores('notes', '1', '2')",
    "simsearch.highlight('notes', 'an otter', 'otter')",
    "simsearch.pairs('notes', 0.3)",
    "simsearch.groups('notes', 0.3)",
    "simsearch.postings",
    "simsearch.idf",
    "(SELECT name, state, rows, pending FROM simsearch.indexes)",
    "(SELECT count(*) FROM simsearch.verify('notes'))",
]


def answers(connection):
    rows = {
        query: sorted(connection.execute(f"SELECT * FROM {query} AS answer"), key=str) for query in QUERIES
    }
    assert all(rows.values())
    return rows


def leave_changes_pending(connection):
    connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    connection.execute("UPDATE notes SET body = 'otter wa' WHERE id < 3; DELETE FROM notes WHERE id = 9")
    connection.execute("COMMIT")


def test_a_standby_answers_as_the_primary_and_takes_over(cluster, cluster_database):
    url = cluster_database()
    with notes.connect(url) as primary, cluster.standby() as standby:
        notes.create(primary)
        leave_changes_pending(primary)
        standby.catch_up()
        with notes.connect(url_with(standby.url, dbname=database_name(url))) as replica:
            assert answers(replica) == answers(primary)

            primary.execute("DELETE FROM notes WHERE id > 50; SELECT simsearch.maintain('notes')")
            standby.catch_up()
            assert answers(replica) == answers(primary)

            replica.execute("SELECT pg_promote()")
            notes.assert_keeps_indexing(replica)


def test_each_query_on_another_pooled_connection(cluster, cluster_database):
    url = cluster_database()
    with notes.connect(url) as direct, cluster.pooler(default_pool_size=3) as pooler_url:
        pooled_url = url_with(pooler_url, dbname=database_name(url))
        clients = [psycopg.connect(pooled_url, autocommit=True, prepare_threshold=None) for _ in range(3)]
        # Three open transactions make the pool open three connections, which it then hands out in turn.
        for step in ("BEGIN", "COMMIT"):
            for client in clients:
                client.execute(step)
        pooled = clients[0]
        assert len({notes.value(pooled, "SELECT pg_backend_pid()") for _ in range(3)}) == 3

        notes.create(pooled, populate=False)
        pooled.execute("CALL simsearch.populate('notes', 25)")
        notes.assert_keeps_indexing(pooled)
        leave_changes_pending(pooled)
        assert answers(pooled) == answers(direct)
        for client in clients:
            client.close()

        expected = notes.search(direct, top=10)
        with simsearch.connect(pooled_url) as db:
            # Often enough for a driver to want to prepare the statement.
            for _ in range(10):
                hits = db.index("notes").search(notes.QUERY)
                assert [(hit.key, hit.score, hit.rank) for hit in hits] == expected
            db.index("texts").add([{"id": "a", "text": "otters"}], lexicon=[("otters", "mammal")])
            assert [hit.key for hit in db.index("texts").search("mammal")] == ["a"]
