"""The SQL interface as a psql user meets it, with nothing of the Python library between."""

import os
from contextlib import contextmanager
from functools import lru_cache, partial

import psycopg
import pytest
from psycopg import sql
from psycopg.rows import namedtuple_row

from tests.support.corpora import counts
from tests.support.oracle import Oracle, assert_same_hits

PAPER = {
    "D1": "Shipment of gold damaged in a fire",
    "D2": "Delivery of silver arrived in a silver truck",
    "D3": "Shipment of gold arrived in a truck",
}
# Every measure, as arguments; Dice also leaning each way.
SCORINGS = [
    {"measure": "cosine"},
    {"measure": "jaccard"},
    {"measure": "dice"},
    {"measure": "dice", "alpha": 0.1},
    {"measure": "dice", "alpha": 0.95},
    {"measure": "overlap"},
    {"measure": "overlap_max"},
    {"measure": "bm25"},
]


def seeds(default):
    """SIMSEARCH_TEST_SEEDS=200 runs a longer campaign, and SIMSEARCH_TEST_SEEDS=150:200 a part of it."""
    return range(*map(int, os.environ.get("SIMSEARCH_TEST_SEEDS", str(default)).split(":")))


class Session:
    """`db.search("docs", "gold", top=5)` runs `SELECT * FROM simsearch.search('docs', 'gold', top => 5)`."""

    def __init__(self, connection):
        self.connection = connection

    def __getattr__(self, function):
        return partial(self.call, function)

    def call(self, function, /, *positional, **named):
        arguments = [_literal(value) for value in positional]
        arguments += [sql.SQL("{} => {}").format(sql.Identifier(n), _literal(v)) for n, v in named.items()]
        template = sql.SQL("SELECT * FROM simsearch.{}({})")
        return self.run(template.format(sql.Identifier(function), sql.SQL(", ").join(arguments)))

    def scalar(self, function, /, *positional, **named):
        [(value,)] = self.call(function, *positional, **named)
        return value

    def run(self, statement, *parameters):
        cursor = self.connection.cursor(row_factory=namedtuple_row)
        cursor.execute(statement, parameters or None, prepare=False)
        return cursor.fetchall() if cursor.description else None

    def value(self, statement, *parameters):
        [(value,)] = self.run(statement, *parameters)
        return value

    @contextmanager
    def transaction(self, isolation="READ COMMITTED", commit=True):
        with self.connection.transaction(force_rollback=not commit):
            self.run(f"SET TRANSACTION ISOLATION LEVEL {isolation}")
            yield

    def table(self, texts=(), key_type=None):
        """The table docs (id, body). `texts` is {key: text}, or a list, whose keys count from 1."""
        key_type = key_type or ("text" if isinstance(texts, dict) else "int")
        self.run(f"CREATE TABLE docs (id {key_type} PRIMARY KEY, body text)")
        self.insert((texts if isinstance(texts, dict) else dict(enumerate(texts, 1))).items())

    def index(self, texts=(), key_type=None, **settings):
        """That table, and an index of the same name."""
        self.table(texts, key_type)
        self.create_index("docs", "docs", ["body"], **settings)

    def insert(self, rows, table="docs"):
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def keys(self, query, **arguments):
        return [hit.key for hit in self.search("docs", query, **arguments)]

    def counts(self, text, name="docs"):
        return {row.term: row.n for row in self.terms(name, text)}

    def status(self, name="docs"):
        [row] = self.run("SELECT * FROM simsearch.indexes WHERE name = %s", name)
        return row

    def stored_counts(self, name="docs"):
        """{key: {term: n}} as the index of the table docs has it."""
        rows = {key: {} for (key,) in self.run("SELECT id::text FROM docs")}
        postings = "SELECT key, term, n FROM simsearch.postings WHERE index_name = %s"
        for key, term, n in self.connection.execute(postings, [name]).fetchall():
            rows[key][term] = n
        return rows

    def oracle(self, tf="relative", idf="padded", rows="SELECT id, body FROM docs"):
        """Brute force over the rows as this session sees them now. They must hold only plain words."""
        return Oracle({key: _counts(text) for key, text in self.connection.execute(rows).fetchall()}, tf, idf)

    def check_search(self, oracle, query, name="docs", top=10, min_score=None, tenant=None, **arguments):
        hits = self.search(name, query, top=top, min_score=min_score, tenant=tenant, **arguments)
        assert_same_hits(hits, oracle.search(counts(query), top=None, **arguments), top, min_score)
        return hits

    def check_similar(self, oracle, key, name="docs", top=10, min_score=None, tenant=None, **arguments):
        hits = self.similar_to(name, str(key), top=top, min_score=min_score, tenant=tenant, **arguments)
        assert_same_hits(hits, oracle.similar_to(key, top=None, **arguments), top, min_score)
        return hits


@contextmanager
def raises(sqlstate, naming=""):
    """The block fails with that SQLSTATE, and a message that holds `naming`."""
    with pytest.raises(psycopg.Error) as caught:
        yield caught
    diagnostic = caught.value.diag
    assert diagnostic.sqlstate == sqlstate, diagnostic.message_primary
    assert naming in diagnostic.message_primary


def exactly(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-9)


_counts = lru_cache(maxsize=20_000)(counts)


def _literal(value):
    if isinstance(value, list):
        is_numbers = any(isinstance(item, int) for item in value)
        return sql.SQL("{}::int[]" if is_numbers else "{}::text[]").format(value)
    return sql.Literal(value)
