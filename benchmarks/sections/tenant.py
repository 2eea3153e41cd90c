"""A small tenant among many other rows, beside the same tenant alone."""

from collections.abc import Iterable

from benchmarks import contenders, engine
from benchmarks.engine import Build
from benchmarks.report import Comparison, Table, duration, megabytes
from benchmarks.server import Scratch
from benchmarks.timing import median, race
from benchmarks.workbench import Run, Workbench

_SMALL = 1_000
_OTHERS = 300_000
_OTHER_TENANTS = 100


def _index(bench: Workbench, scratch: Scratch, keys: Iterable[int], small: set[int]) -> Build:
    scratch.connection.execute(
        "CREATE TABLE docs (id bigint PRIMARY KEY, tenant text NOT NULL, title text, text text)"
    )
    with scratch.connection.cursor().copy("COPY docs FROM STDIN") as stream:
        for key, document in bench.rows(keys):
            other = "big" if key % 2 else f"other {key // 2 % _OTHER_TENANTS}"
            stream.write_row((key, "small" if key in small else other, *document))
    return engine.create_index(scratch, tenant="tenant")


def measure(run: Run) -> list[Table]:
    bench = run.largest
    keys = range(min(len(bench.corpus), _SMALL + _OTHERS))
    small = sorted(bench.random.sample(keys, _SMALL))
    oracle = bench.oracle.only(small)
    table = Comparison(
        f"The tenant's rows are scattered through the table. Half of the others belong to one tenant, and "
        f"the rest to {_OTHER_TENANTS} more."
    )
    with run.scratch() as crowded, run.scratch() as alone:
        build = _index(bench, crowded, keys, set(small))
        _index(bench, alone, small, set(small))
        field = {
            "crowded": contenders.search(crowded.connection, oracle, tenant="small"),
            "alone": contenders.search(alone.connection, oracle, tenant="small"),
        }
        for kind, queries in bench.both_kinds(small).items():
            ours, theirs = map(median, race(field, queries).values())
            work = f"{kind}, {_SMALL:,} documents among {len(keys) - _SMALL:,} others"
            table.within(bench.corpus.name, work, ours, "the tenant alone", theirs, 1.5)
    table.add(bench.corpus.name, "build, all tenants", f"{duration(build.seconds)}, {megabytes(build.size)}")
    return [table]
