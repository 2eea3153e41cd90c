"""How soon the command answers."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import command
from benchmarks.command import SIMSEARCH
from benchmarks.oracle import Query, check_top
from benchmarks.report import Comparison, Table
from benchmarks.timing import Contender, calling, median, race
from benchmarks.workbench import Run

_DOCUMENTS = 1_000
_RUNS = 20


def measure(run: Run) -> list[Table]:
    bench = run.reuters
    oracle = bench.oracle.only(range(_DOCUMENTS))
    queries = bench.short_queries(range(_DOCUMENTS), _RUNS)
    with TemporaryDirectory() as folder:
        variables = command.environment(SIMSEARCH_HOME=str(Path(folder, "home")))
        path = Path(folder, "docs.jsonl")
        records = ({"id": key, **document._asdict()} for key, document in bench.rows(range(_DOCUMENTS)))
        path.write_text("".join(json.dumps(record) + "\n" for record in records))

        def running(*arguments: str) -> Contender[Query]:
            return calling(lambda _: command.output(list(arguments), variables))

        def search(query: Query) -> bytes:
            return command.output([SIMSEARCH, "search", "--format=json", "--", "docs", query.text], variables)

        def check(query: Query, output: bytes) -> None:
            check_top([(hit["key"], hit["score"]) for hit in json.loads(output)], oracle.scores(query))

        field = {
            "help": running(SIMSEARCH, "--help"),
            "click": running(sys.executable, "-c", "import click"),
            "search": calling(search, check),
            "psycopg": running(sys.executable, "-c", "import psycopg"),
        }
        try:
            command.output([SIMSEARCH, "add", "docs", str(path)], variables)
            seconds = {name: median(runs) for name, runs in race(field, queries).items()}
        finally:
            command.output([SIMSEARCH, "server", "stop"], variables)

    table = Comparison(f"Whole processes, {_RUNS} runs each. The embedded server is already running.")
    table.within("", "`simsearch --help`", seconds["help"], "`import click`", seconds["click"], 3)
    table.within(
        f"Reuters, first {_DOCUMENTS:,}",
        "`simsearch search`, with excerpts",
        seconds["search"],
        "`import psycopg`",
        seconds["psycopg"],
    )
    return [table]
