"""`simsearch add` on one and two connections, again unchanged, and beside `create_index`."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

from benchmarks import command, engine
from benchmarks.command import Added
from benchmarks.oracle import Hits, MismatchError, Query, check_top
from benchmarks.report import Comparison, Table, megabytes
from benchmarks.server import Scratch, value
from benchmarks.timing import calling, race
from benchmarks.workbench import Run, Workbench

_CHECKED_QUERIES = 10
_OTHER_CLIENTS = """
SELECT count(*) FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
"""
_ROWS_WRITTEN = "SELECT sum(n_tup_ins + n_tup_upd + n_tup_del)::bigint FROM pg_stat_user_tables"


def _rows_written(scratch: Scratch) -> int:
    """A backend's statistics are complete only when it has gone."""
    while value(scratch.connection, _OTHER_CLIENTS):
        sleep(0.05)
    return int(value(scratch.connection, _ROWS_WRITTEN))


def _add(bench: Workbench, scratch: Scratch, path: Path, jobs: int, outcome: str) -> Added:
    scratch.settle()
    added = command.add(scratch.url, path, jobs)
    if added.counts[outcome] != len(bench.corpus):
        raise MismatchError(f"expected {len(bench.corpus):,} documents {outcome}, got {added.counts}")
    return added


def _check(bench: Workbench, scratch: Scratch) -> None:
    positions = {str(json.loads(line)["id"]): key for key, line in enumerate(bench.corpus.lines())}

    def check(query: Query, hits: Hits) -> None:
        check_top([(positions[key], score) for key, score in hits], bench.oracle.scores(query))

    search = calling(lambda query: engine.search(scratch.connection, query.text), check)
    race({"after add": search}, bench.document_queries(count=_CHECKED_QUERIES))


def measure(run: Run) -> list[Table]:
    bench = run.largest
    with TemporaryDirectory() as folder:
        path = Path(folder, "docs.jsonl")
        with path.open("wb") as file:
            file.writelines(bench.corpus.lines())
        with run.scratch() as scratch:
            single = _add(bench, scratch, path, 1, "added")
        with run.scratch() as scratch:
            double = _add(bench, scratch, path, 2, "added")
            before = _rows_written(scratch)
            again = _add(bench, scratch, path, 2, "unchanged")
            written = _rows_written(scratch) - before
            _check(bench, scratch)
            engine.drop_index(scratch.connection)
            build = engine.create_index(scratch, "simsearch_texts.docs").seconds

    table = Comparison(
        "Whole runs of `simsearch add` on a JSON Lines file; two connections are its default. The client "
        "reads ahead while one connection writes, so even that uses some of a second core. `create_index` "
        "starts from the rows that `add` stored."
    )
    name = bench.corpus.name
    table.faster(name, "`add`, two connections", double.seconds, "one connection", single.seconds, 1.6)
    table.within(name, "`add`, two connections", double.seconds, "`create_index`", build, 1.3)
    table.within(name, "`add`, one connection", single.seconds, "`create_index`", build)
    table.at_most(name, "the client's peak resident memory", double.memory.resident, 300e6, megabytes)
    table.faster(name, "`add` again, unchanged", again.seconds, "the first `add`", double.seconds, 5)
    table.at_most(name, "rows that it writes, in any table", written, 0, "{:,.0f}".format)
    return [table]
