"""Time, size and memory from a tenth of a corpus to all of it."""

from contextlib import ExitStack

from benchmarks import contenders, engine
from benchmarks.memory import watch_backend
from benchmarks.oracle import Query
from benchmarks.report import Table, duration, megabytes, times
from benchmarks.server import Scratch
from benchmarks.timing import median, race
from benchmarks.workbench import Run

_SHARES = (0.1, 0.3)


def _query_memory(scratch: Scratch, queries: list[Query]) -> int | None:
    with scratch.new_connection() as connection, watch_backend(connection) as memory:
        for query in queries:
            engine.search(connection, query.text)
    return memory.private


def measure(run: Run) -> list[Table]:
    bench = run.largest
    sizes = [*(int(len(bench.corpus) * share) for share in _SHARES), len(bench.corpus)]
    table = Table(
        [bench.corpus.name, *(f"{size:,} documents" for size in sizes), "last over first"],
        "The same queries go to each size. Memory is the backend's peak private memory.",
    )
    with ExitStack() as stack:
        scratches = [stack.enter_context(run.scratch()) for _ in _SHARES]
        builds = [
            engine.index_rows(scratch, bench.rows(range(size)))
            for scratch, size in zip(scratches, sizes, strict=False)
        ]
        scratches.append(bench.scratch)
        builds.append(bench.build)
        field = {
            str(size): contenders.search(scratch.connection, bench.oracle.only(range(size)))
            for scratch, size in zip(scratches, sizes, strict=True)
        }
        queries = bench.both_kinds(range(sizes[0]))
        durations = {
            kind: [median(seconds) for seconds in race(field, cases).values()]
            for kind, cases in queries.items()
        }
        query_memory = [_query_memory(scratch, queries["document"]) for scratch in scratches]

    durations["build"] = [build.seconds for build in builds]
    for label, seconds in durations.items():
        table.add(label, *map(duration, seconds), times(seconds[-1] / seconds[0]))
    for label, values in (
        ("size on disk", [build.size for build in builds]),
        ("memory for the build", [build.memory.private for build in builds]),
        ("memory for document queries", query_memory),
    ):
        first, last = values[0], values[-1]
        table.add(label, *map(megabytes, values), times(last / first) if first and last else "")
    return [table]
