"""Time and memory as a document, a query or a batch grows tenfold."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from statistics import fmean
from typing import NamedTuple

from benchmarks import contenders, engine
from benchmarks.corpus import Document
from benchmarks.memory import watch_backend
from benchmarks.oracle import MismatchError
from benchmarks.report import Table, duration, megabytes, times
from benchmarks.server import value
from benchmarks.timing import WARM_UP, calling, race, timed
from benchmarks.workbench import Run, Workbench
from simsearch.client.ingest import BATCH_DOCUMENTS

_FACTORS = (1, 10)
_REPEATS = 20


class Cost(NamedTuple):
    size: str
    seconds: float
    memory: int | None


def _joined(bench: Workbench, documents: int) -> list[Document]:
    """Enough texts for a race, each made of so many different documents."""
    samples = (bench.random.sample(bench.corpus.documents, documents) for _ in range(_REPEATS + WARM_UP))
    return [Document("", "\n".join(document.whole for document in sample)) for sample in samples]


def _size(documents: list[Document]) -> str:
    return f"{fmean(len(document.text) for document in documents[WARM_UP:]):,.0f} characters"


def _queries(bench: Workbench) -> Iterator[Cost]:
    for factor in _FACTORS:
        documents = _joined(bench, factor)
        queries = [bench.text_query(-1, document.text) for document in documents]
        with bench.scratch.new_connection() as connection, watch_backend(connection) as memory:
            seconds = race({"search": contenders.search(connection, bench.oracle)}, queries)
        yield Cost(_size(documents), fmean(seconds["search"]), memory.private)


def _inserts(run: Run, bench: Workbench) -> Iterator[Cost]:
    keys = count(len(bench.corpus))
    with run.scratch() as scratch:
        engine.index_rows(scratch, enumerate(bench.corpus.documents))
        for factor in _FACTORS:
            documents = _joined(bench, factor)
            rows = [(next(keys), document) for document in documents]
            with scratch.new_connection() as connection, watch_backend(connection) as memory:
                seconds = race({"insert": calling(partial(engine.insert, connection))}, rows)
            yield Cost(_size(documents), fmean(seconds["insert"]), memory.private)
        if problems := value(scratch.connection, "SELECT count(*) FROM simsearch.verify('docs')"):
            raise MismatchError(f"verify finds {problems:,} problems after the inserts")


def _batches(run: Run, bench: Workbench) -> Iterator[Cost]:
    usual = min(BATCH_DOCUMENTS, len(bench.corpus) // 10)
    for keys in (range(usual), range(10 * usual)):
        with run.scratch() as scratch:
            engine.index_rows(scratch, [])
            with scratch.new_connection() as connection, watch_backend(connection) as memory:
                seconds, _ = timed(partial(engine.copy, connection, bench.rows(keys)))
            search = contenders.search(scratch.connection, bench.oracle.only(keys))
            race({"after the batch": search}, bench.document_queries(keys, _REPEATS))
        yield Cost(f"{len(keys):,} rows", seconds, memory.private)


def measure(run: Run) -> list[Table]:
    table = Table(
        ["corpus", "work", "size", "time", "over the usual", "the backend's peak private memory"],
        f"Sizes and times of texts are means of {_REPEATS}; a longer text is ten different documents joined. "
        "A batch is one COPY, with its commit, into an empty table that has an index.",
    )
    for bench, work, costs in (
        (run.reuters, "insert a document", list(_inserts(run, run.reuters))),
        *((bench, "search", list(_queries(bench))) for bench in run.benches),
        (run.largest, "copy a batch", list(_batches(run, run.largest))),
    ):
        for size, seconds, memory in costs:
            ratio = times(seconds / costs[0].seconds)
            table.add(bench.corpus.name, work, size, duration(seconds), ratio, megabytes(memory))
    return [table]
