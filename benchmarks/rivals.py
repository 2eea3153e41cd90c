"""The alternatives. Each gets its query ready made, where simsearch has to analyse and weigh a text."""

import struct
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]
from sklearn.utils.extmath import safe_sparse_dot  # type: ignore[import-untyped, unused-ignore]

from benchmarks.engine import Build
from benchmarks.memory import watch_backend
from benchmarks.oracle import TOP, Floats, Hits, Integers, Oracle, Query, best_keys, check_top
from benchmarks.server import Connection, Encoded, Scratch, value
from benchmarks.timing import Contender, timed

PGVECTOR = "pgvector's scan"
GIN = "GIN with `ts_rank`"
SCIKIT_LEARN = "scikit-learn in memory"

TSVECTOR = "to_tsvector('english', title || ' ' || text)"

_SINGLE_PRECISION = 1e-5
_ANY_WORD = """
SELECT coalesce(string_agg(array_to_tsvector(ARRAY[lexeme])::text, ' | '), '')
FROM unnest(to_tsvector('english', %s::text))
"""
_RANK = f"""
SELECT id, ts_rank(words, %(query)s::tsquery) AS score FROM lexemes
WHERE words @@ %(query)s::tsquery ORDER BY score DESC LIMIT {TOP}
"""
_SCAN = f"SELECT id, vector <#> %b::sparsevec AS distance FROM vectors ORDER BY distance LIMIT {TOP}"


def _fetch(connection: Connection, statement: str, parameters: list[object] | dict[str, object]) -> Hits:
    return connection.execute(statement, parameters).fetchall()


def build_gin(scratch: Scratch) -> Build:
    """`ts_rank` reads stored tsvectors. In a table of their own they are quickest to make and to read."""
    scratch.connection.execute("DROP TABLE IF EXISTS lexemes")
    statements = f"""
        CREATE TABLE lexemes AS SELECT id, {TSVECTOR} AS words FROM docs;
        CREATE INDEX ON lexemes USING gin (words)
    """
    with scratch.new_connection() as connection, watch_backend(connection) as memory:
        seconds, _ = timed(lambda: connection.execute(statements))
    scratch.settle()
    return Build(seconds, value(scratch.connection, "SELECT pg_total_relation_size('lexemes')"), memory)


def gin(connection: Connection) -> Contender[Query]:
    """Not checked: it has its own analyser and ranking."""
    return Contender(
        lambda query: partial(_fetch, connection, _RANK, {"query": value(connection, _ANY_WORD, query.text)})
    )


def _sparsevec(dimensions: int, columns: Integers, weights: Floats) -> bytes:
    header = struct.pack(">iii", dimensions, len(columns), 0)
    return header + columns.astype(">i4").tobytes() + weights.astype(">f4").tobytes()


def pgvector(connection: Connection, oracle: Oracle) -> Contender[Query]:
    """The inner product of unit vectors, its cheapest cosine. Vectors that fit a page stay in their rows."""
    vectors = oracle.unit_vectors()
    dimensions = vectors.shape[1]
    connection.execute("""
        CREATE EXTENSION IF NOT EXISTS vector;
        CREATE TABLE vectors (id bigint, vector sparsevec) WITH (toast_tuple_target = 8160);
        ALTER TABLE vectors ALTER vector SET STORAGE EXTERNAL
    """)
    with connection.cursor().copy("COPY vectors FROM STDIN (FORMAT binary)") as stream:
        stream.set_types(["bigint", "bytea"])
        for key in range(vectors.shape[0]):
            row = slice(vectors.indptr[key], vectors.indptr[key + 1])
            stream.write_row((key, _sparsevec(dimensions, vectors.indices[row], vectors.data[row])))

    def prepare(query: Query) -> Callable[[], Hits]:
        vector = oracle.unit_vector(query)
        encoded = Encoded(_sparsevec(dimensions, vector.indices, vector.data))
        return partial(_fetch, connection, _SCAN, [encoded])

    def check(query: Query, rows: Hits) -> None:
        hits = [(key, -distance) for key, distance in rows if distance]
        check_top(hits, oracle.scores(query), _SINGLE_PRECISION)

    return Contender(prepare, check)


def scikit_learn(oracle: Oracle) -> Contender[Query]:
    """The product behind `cosine_similarity`, without its checks and its normalising, and the cut."""
    vectors = oracle.unit_vectors()

    def search(column: sparse.csr_array) -> Hits:
        scores = np.ravel(safe_sparse_dot(vectors, column, dense_output=True))
        return [(key, scores[key]) for key in best_keys(scores)]

    return Contender(
        lambda query: partial(search, oracle.unit_vector(query).T.tocsr()),
        lambda query, hits: check_top(hits, oracle.scores(query)),
    )
