"""Writes this release's fixture: the dump of a small filled database, and the scores that it gives.

    SIMSEARCH_TEST_BIN_15=/path/to/postgresql-15/bin python -m tests.operations.release

Run it once for each release, and keep the earlier files. The oldest server makes the dump so that every
server can restore it.
"""

import gzip
import json
import os
from pathlib import Path

from simsearch.version import __version__
from tests.operations import notes
from tests.support import databases
from tests.support.clusters import Cluster
from tests.support.oracle import MEASURES

FOLDER = Path(__file__).with_name("releases")

_TICKETS = """
    CREATE TABLE tickets (shop text, id int, subject text, body text, PRIMARY KEY (shop, id));
    INSERT INTO tickets VALUES
        ('farm', 1, 'Geese in the yard', 'The geese got through the fence again.'),
        ('farm', 2, 'A lame goose', 'One goose limps. Is the fence to blame?'),
        ('farm', 3, 'Mice in the barn', 'Mice ate the grain that the geese should get.'),
        ('farm', 4, 'Late lorry', NULL),
        ('depot', 1, 'Truck will not start', 'The truck stands in the yard since 10:30.'),
        ('depot', 2, 'Lorry tyres', 'A mouse chewed the tyres of the lorry.'),
        ('depot', 3, '', 'Кот спит во дворе. 東京都');
    CREATE TABLE lemmas (word text, lemma text);
    INSERT INTO lemmas VALUES ('geese', 'goose'), ('mice', 'mouse'), ('lorry', 'truck');
    SELECT simsearch.create_index(
        'tickets', 'tickets', '{subject,body}', key => 'id', tenant => 'shop', weights => '{2,1}',
        language => 'simple', stop_words => '{a,in,the}', lexicon => 'lemmas', tf => 'log', idf => 'smooth');
    SELECT simsearch.create_index('stemmed', 'tickets', '{body}', key => 'id', tenant => 'shop');
"""
_PENDING = """
    BEGIN ISOLATION LEVEL REPEATABLE READ;
    INSERT INTO tickets VALUES ('farm', 5, 'Goose on the truck', 'It sleeps on the grain.');
    UPDATE tickets SET body = 'The lorry stands at the fence.' WHERE shop = 'farm' AND id = 4;
    DELETE FROM tickets WHERE shop = 'depot' AND id = 1;
    UPDATE notes SET body = 'otter wa' WHERE id < 4;
    COMMIT
"""
_CALLS = [
    *(f"search('notes', '{notes.QUERY}', measure => '{measure}')" for measure in MEASURES),
    "similar_to('notes', '40')",
    "search('tickets', 'geese on a lorry', tenant => 'farm')",
    "search('tickets', 'mice кот 東京', tenant => 'depot')",
    "similar_to('tickets', '2', tenant => 'farm', measure => 'jaccard')",
    "search('stemmed', 'standing fences', tenant => 'farm')",
]


def _fill(connection):
    notes.create(connection, ids=range(1, 301))
    for id in range(50, 80):
        connection.execute("UPDATE notes SET body = body || ' wq otter' WHERE id = %s", [id])
    connection.execute("DELETE FROM notes WHERE id > 280")
    connection.execute(_TICKETS)
    connection.execute(_PENDING)
    assert notes.value(connection, "SELECT bool_and(pending > 0) FROM simsearch.indexes")
    notes.assert_exact(connection)


def main():
    with Cluster(os.environ["SIMSEARCH_TEST_BIN_15"]) as cluster:
        databases.install(cluster.url)
        with notes.connect(cluster.url) as connection:
            _fill(connection)
            queries = [f"SELECT key, score FROM simsearch.{call} ORDER BY rank" for call in _CALLS]
            hits = {query: connection.execute(query).fetchall() for query in queries}
        dump = cluster.run("pg_dump", "--no-owner", cluster.url)
    assert all(hits.values())

    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{__version__}.sql.gz").write_bytes(gzip.compress(dump, mtime=0))
    lines = [json.dumps({"query": query, "hits": rows}, ensure_ascii=False) for query, rows in hits.items()]
    (FOLDER / f"{__version__}.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
