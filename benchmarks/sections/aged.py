"""An index after many one-row writes and no `maintain`, beside a fresh one over the same rows."""

from random import Random
from typing import Literal, NamedTuple

from benchmarks import contenders, engine
from benchmarks.oracle import Oracle
from benchmarks.report import Comparison, Table, duration, megabytes
from benchmarks.server import Scratch, value
from benchmarks.timing import median, race, timed
from benchmarks.workbench import Run, Workbench

_WRITTEN_SHARE = 0.2


class Write(NamedTuple):
    kind: Literal["insert", "update", "delete"]
    key: int
    document: int
    """The position in the corpus of the row's new text."""


def _plan(documents: int, random: Random) -> tuple[int, list[Write]]:
    """How many rows the index starts with, and the writes, which bring in all the other documents."""
    each = int(documents * _WRITTEN_SHARE / (3 + 2 * _WRITTEN_SHARE))
    start = documents - 2 * each
    old = random.sample(range(start), 2 * each)
    writes = []
    for number in range(each):
        new = start + 2 * number
        writes += [
            Write("insert", new, new),
            Write("update", old[number], new + 1),
            Write("delete", old[each + number], -1),
        ]
    return start, writes


def _apply(bench: Workbench, scratch: Scratch, writes: list[Write]) -> None:
    with scratch.new_connection() as connection:
        connection.execute("SET synchronous_commit = off")
        for kind, key, position in writes:
            document = bench.corpus.documents[position]
            if kind == "insert":
                engine.insert(connection, (key, document))
            elif kind == "update":
                connection.execute("UPDATE docs SET title = %s, text = %s WHERE id = %s", (*document, key))
            else:
                connection.execute("DELETE FROM docs WHERE id = %s", (key,))


def _compare(run: Run, bench: Workbench, table: Comparison) -> None:
    documents = min(len(bench.corpus), run.options.aged_documents or len(bench.corpus))
    name = bench.corpus.name
    if documents < len(bench.corpus):
        name += f", scaled down to {documents:,} documents"
    start, writes = _plan(documents, bench.random)
    positions = {key: key for key in range(start)} | {write.key: write.document for write in writes}
    final = {key: position for key, position in positions.items() if position >= 0}
    oracle = Oracle(bench.oracle.counts[[final.get(key, key) for key in range(documents)]]).only(list(final))

    with run.scratch() as aged, run.scratch() as fresh:
        built = engine.index_rows(fresh, ((key, bench.corpus.documents[at]) for key, at in final.items()))
        engine.index_rows(aged, bench.rows(range(start)))
        writing, _ = timed(lambda: _apply(bench, aged, writes))
        field = {
            "aged": contenders.search(aged.connection, oracle),
            "fresh": contenders.search(fresh.connection, oracle),
        }
        for kind, queries in bench.both_kinds(list(final.values())).items():
            seconds = race(field, queries)
            table.within(name, kind, median(seconds["aged"]), "a fresh index", median(seconds["fresh"]), 1.5)
        size = value(aged.connection, "SELECT size FROM simsearch.indexes")
    table.within(name, "size on disk", size, "a fresh index", built.size, unit=megabytes)
    table.add(name, f"mean of {len(writes):,} writes to {start:,} rows", duration(writing / len(writes)))


def measure(run: Run) -> list[Table]:
    table = Comparison(
        "Inserts, updates and deletes in equal numbers, a fifth as many as there are rows, each in its own "
        "transaction and with `synchronous_commit` off. Only autovacuum tidies up after them."
    )
    for bench in run.benches:
        _compare(run, bench, table)
    return [table]
