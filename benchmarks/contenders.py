"""simsearch's exact queries as contenders, each with its check."""

from benchmarks import engine
from benchmarks.oracle import Hits, Mask, Oracle, Query, check_top
from benchmarks.server import Connection, Encoded, value
from benchmarks.timing import Contender, calling


def search(
    connection: Connection,
    oracle: Oracle,
    measure: str = "cosine",
    alpha: float | None = None,
    tenant: str | None = None,
) -> Contender[Query]:
    given = {"measure": measure, "alpha": alpha, "tenant": tenant}
    options = {name: option for name, option in given.items() if option is not None}
    return calling(
        lambda query: engine.search(connection, query.text, **options),
        lambda query, hits: check_top(hits, oracle.scores(query, measure, 0.5 if alpha is None else alpha)),
    )


def similar_to(connection: Connection, oracle: Oracle) -> Contender[Query]:
    def check(query: Query, hits: Hits) -> None:
        scores = oracle.scores(query)
        scores[query.key] = 0
        check_top(hits, scores)

    return calling(lambda query: engine.similar_to(connection, query.key), check)


def encode_keys(connection: Connection, allowed: Mask) -> Encoded:
    keys = [str(key) for key in allowed.nonzero()[0]]
    return Encoded(value(connection, "SELECT array_send(%s::text[])", keys))


def search_among(connection: Connection, oracle: Oracle, allowed: Mask) -> Contender[Query]:
    keys = encode_keys(connection, allowed)
    return calling(
        lambda query: engine.search(connection, query.text, among=keys),
        lambda query, hits: check_top(hits, oracle.scores(query) * allowed),
    )
