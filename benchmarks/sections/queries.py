"""The exact top 10 beside pgvector, built-in full-text search and scikit-learn."""

from benchmarks import contenders, rivals
from benchmarks.report import Comparison, Table
from benchmarks.rivals import GIN, PGVECTOR, SCIKIT_LEARN
from benchmarks.timing import median, percentile, race
from benchmarks.workbench import Run, Workbench

_GIN_DOCUMENTS = 15


def measure(run: Run) -> list[Table]:
    table = Comparison(
        "A document query is a stored document's title and text; a short one is six consecutive words of a "
        "text. The alternatives get their query vector or OR query ready made. pgvector and scikit-learn "
        "score the same TF-IDF vectors, normalised beforehand; `ts_rank` is another, cruder ranking."
    )
    for bench in run.benches:
        _cosine(bench, table)
        _full_text(bench, table)
    return [table]


def _cosine(bench: Workbench, table: Comparison) -> None:
    name, either = bench.corpus.name, bench.corpus.either
    field = {
        "search": contenders.search(bench.connection, bench.oracle),
        PGVECTOR: bench.pgvector,
        SCIKIT_LEARN: rivals.scikit_learn(bench.oracle),
    }
    similar_to = {"similar_to": contenders.similar_to(bench.connection, bench.oracle)}
    whole = race(field | similar_to, bench.document_queries())
    short = race(field, bench.short_queries())

    for function in ("search", "similar_to"):
        for label, rank, target in (("", 50, either(2, 7)), (", 95th percentile", 95, either(1, 2))):
            ours, theirs = percentile(whole[function], rank), percentile(whole[PGVECTOR], rank)
            table.faster(name, f"document, `{function}`{label}", ours, PGVECTOR, theirs, target)
    table.faster(
        name, "short query", median(short["search"]), PGVECTOR, median(short[PGVECTOR]), either(4, 40)
    )
    ours, theirs = percentile(short["search"], 95), percentile(short[PGVECTOR], 95)
    table.faster(name, "short query, 95th percentile", ours, PGVECTOR, theirs)
    for work, seconds in (("document, `search`", whole), ("short query", short)):
        table.faster(name, work, median(seconds["search"]), SCIKIT_LEARN, median(seconds[SCIKIT_LEARN]))


def _full_text(bench: Workbench, table: Comparison) -> None:
    """Races of their own, because GIN's reads push everything else out of the shared buffers."""
    for work, measure, queries, target in (
        ("BM25, short query", "bm25", bench.short_queries(), bench.corpus.either(5, 50)),
        (f"document, {_GIN_DOCUMENTS} queries", "cosine", bench.document_queries(count=_GIN_DOCUMENTS), None),
    ):
        ours = contenders.search(bench.connection, bench.oracle, measure)
        seconds = race({measure: ours, GIN: bench.gin}, queries)
        table.faster(bench.corpus.name, work, median(seconds[measure]), GIN, median(seconds[GIN]), target)
