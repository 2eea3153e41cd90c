"""What the Python library adds to a query."""

import simsearch
from benchmarks import contenders
from benchmarks.oracle import check_top
from benchmarks.report import Comparison, Table, duration
from benchmarks.timing import calling, median, race
from benchmarks.workbench import Run


def measure(run: Run) -> list[Table]:
    table = Comparison("The median of the differences, query by query, on one connection.")
    bench = run.reuters
    index = simsearch.connect(bench.connection).index("docs")
    field = {
        "driver": contenders.search(bench.connection, bench.oracle),
        "library": calling(
            lambda query: index.search(query.text),
            lambda query, hits: check_top([hit[:2] for hit in hits], bench.oracle.scores(query)),
        ),
    }
    for kind, queries in bench.both_kinds().items():
        seconds = race(field, queries)
        table.at_most(
            bench.corpus.name,
            f"{kind}, time added by `Index.search`",
            median(seconds["library"] - seconds["driver"]),
            0.0005,
            beside=("the whole query through psycopg", duration(median(seconds["driver"]))),
        )
    return [table]
