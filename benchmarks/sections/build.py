"""`create_index` beside tsvector + GIN."""

from benchmarks import engine, rivals
from benchmarks.report import Comparison, Table, megabytes
from benchmarks.timing import median
from benchmarks.workbench import Run

_RIVAL = "`tsvector` + GIN"
_REUTERS_ROUNDS = 3


def measure(run: Run) -> list[Table]:
    table = Comparison(
        f"Reuters is built {_REUTERS_ROUNDS} times by each, in turns, and the large corpus once. Sizes leave "
        "out the table of texts; GIN's has the stored `tsvector`s that `ts_rank` reads."
    )
    for bench in run.benches:
        name = bench.corpus.name
        ours, theirs = [bench.build], [bench.gin_build]
        for _ in range(bench.corpus.either(_REUTERS_ROUNDS, 1) - 1):
            with run.scratch() as scratch:
                ours.append(engine.index_rows(scratch, enumerate(bench.corpus.documents)))
                theirs.append(rivals.build_gin(scratch))
        our_time, their_time = (median([build.seconds for build in builds]) for builds in (ours, theirs))
        table.faster(name, "build, one connection", our_time, _RIVAL, their_time, 1)
        table.within(name, "size on disk", ours[0].size, _RIVAL, theirs[0].size, 1.3, megabytes)
        our_peak, their_peak = (megabytes(builds[0].memory.private) for builds in (ours, theirs))
        table.add(name, "the backend's peak private memory", our_peak, _RIVAL, their_peak)
    return [table]
