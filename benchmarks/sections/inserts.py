"""What an index adds to a one-row INSERT."""

from functools import partial

from benchmarks import contenders, engine
from benchmarks.report import Comparison, Table, duration
from benchmarks.rivals import TSVECTOR
from benchmarks.timing import calling, percentile, race
from benchmarks.workbench import Run

_INSERTS = 1_000


def measure(run: Run) -> list[Table]:
    bench = run.reuters
    keys = range(len(bench.corpus))
    old, new = keys[:-_INSERTS], keys[-_INSERTS:]
    with run.scratch() as scratch:
        connection = scratch.connection
        engine.create_table(connection, bench.rows(old), "plain")
        engine.create_table(connection, bench.rows(old), "gin")
        connection.execute(f"ALTER TABLE gin ADD words tsvector GENERATED ALWAYS AS ({TSVECTOR}) STORED")
        connection.execute("CREATE INDEX ON gin USING gin (words)")
        engine.index_rows(scratch, bench.rows(old))
        field = {
            name: calling(partial(engine.insert, connection, table=name)) for name in ("plain", "gin", "docs")
        }
        seconds = race(field, list(bench.rows(new)))
        race({"after the inserts": contenders.search(connection, bench.oracle)}, bench.document_queries(new))

    table = Comparison(
        f"The last {_INSERTS:,} stories, each in its own transaction, into a table with all the others. The "
        "times include the commit. GIN has its default, `fastupdate`."
    )
    name, rival = bench.corpus.name, "`tsvector` + GIN"
    for label, rank, limit in (("median", 50, 0.005), ("99th percentile", 99, 0.05), ("slowest", 100, None)):
        plain, gin, ours = (percentile(seconds[table_name], rank) for table_name in field)
        table.within(name, f"INSERT, {label}", ours, rival, gin)
        if limit:
            work = f"of that, added to a plain table's {duration(plain)}"
            table.at_most(name, work, ours - plain, limit, beside=(rival, duration(gin - plain)))
    return [table]
