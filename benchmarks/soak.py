"""Writes and queries at a fixed rate on a table of constant size, with autovacuum as the only upkeep.

    python -m benchmarks.soak --db postgresql:///postgres

Prints a line of size and latency for each minute. Each query also runs on a twin that is never written, so
that a busy machine can be told from an index that slows down. A wrong answer ends the run.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count

import click

from benchmarks.report import duration, megabytes, times
from benchmarks.server import Connection, Scratch, value
from benchmarks.timing import median, percentile, timed
from tests.support.corpora import Zipf, counts, word
from tests.support.oracle import MEASURES, Oracle, assert_same_hits

_VOCABULARY = 30_000
_WRITES_PER_QUERY = 5
_LEVELS = {"READ COMMITTED": 8, "REPEATABLE READ": 1, "SERIALIZABLE": 1}
_HEADER = [
    "minute",
    "transactions",
    "size",
    "pending",
    "autovacuums",
    "write",
    "write, 99th",
    "query",
    "query, 95th",
    "query over twin's",
]
_SEARCH = "SELECT key, score, rank FROM simsearch.search('docs', %s::text, measure => %s)"
_STATE = """
    SELECT size, pending,
           (SELECT sum(autovacuum_count) FROM pg_stat_user_tables WHERE schemaname LIKE 'simsearch%')
    FROM simsearch.indexes
"""


class Workload:
    def __init__(self, rows: int, seed: int) -> None:
        self._texts = Zipf(seed, _VOCABULARY)
        self._random = self._texts.random
        self._serials = count(_VOCABULARY)
        self._keys = list(range(rows))
        self._first_texts = [self.text() for _ in self._keys]

    def text(self) -> str:
        """Each has a word of its own, like an order number, that must leave the index with it."""
        return f"{self._texts.text(self._random.randint(10, 150))} {word(next(self._serials))}"

    def build(self, scratch: Scratch) -> None:
        connection = scratch.connection
        connection.execute("CREATE TABLE docs (id bigint PRIMARY KEY, body text)")
        with connection.cursor().copy("COPY docs FROM STDIN") as copy:
            for row in enumerate(self._first_texts):
                copy.write_row(row)
        connection.execute("SELECT simsearch.create_index('docs', 'docs', '{body}', language => 'simple')")
        scratch.settle()

    def transaction(self, connection: Connection) -> Callable[[], object]:
        """Rewrites rows, or swaps them for new ones: mostly one, sometimes twenty. A few roll back."""
        [level] = self._random.choices(list(_LEVELS), list(_LEVELS.values()))
        places = self._random.sample(range(len(self._keys)), 20 if self._random.random() < 0.005 else 1)
        old, bodies = [self._keys[place] for place in places], [self.text() for _ in places]
        new = old if self._random.random() < 0.5 else [next(self._serials) for _ in places]
        commits = self._random.random() > 0.05
        if commits:
            for place, key in zip(places, new, strict=True):
                self._keys[place] = key

        def run() -> None:
            connection.execute(f"BEGIN ISOLATION LEVEL {level}")
            if new != old:
                connection.execute("DELETE FROM docs WHERE id = ANY(%s)", [old])
            connection.execute(
                "INSERT INTO docs SELECT * FROM unnest(%s::bigint[], %s::text[])"
                " ON CONFLICT (id) DO UPDATE SET body = excluded.body",
                [new, bodies],
            )
            connection.execute("COMMIT" if commits else "ROLLBACK")

        return run


def _search(connection: Connection, query: str, measure: str = "cosine") -> list[tuple[object, ...]]:
    return connection.execute(_SEARCH, [query, measure]).fetchall()


def _check(connection: Connection, workload: Workload) -> None:
    oracle = Oracle({key: counts(body) for key, body in connection.execute("SELECT id, body FROM docs")})
    for measure in MEASURES:
        for query in (workload.text(), " ".join(workload.text().split()[:6])):
            expected = oracle.search(counts(query), measure, top=None)
            assert_same_hits(_search(connection, query, measure), expected)


def _run_a_minute(workload: Workload, live: Connection, twin: Connection, rate: int) -> list[str]:
    seconds: dict[str, list[float]] = defaultdict(list)
    start = time.monotonic()
    for tick in range(60 * rate):
        time.sleep(max(0, start + tick / rate - time.monotonic()))
        if time.monotonic() > start + 60:
            break
        seconds["write"].append(timed(workload.transaction(live))[0])
        if tick % _WRITES_PER_QUERY == 0:
            query = workload.text()
            seconds["query"].append(timed(partial(_search, live, query))[0])
            seconds["twin"].append(timed(partial(_search, twin, query))[0])

    [(size, pending, autovacuums)] = live.execute(_STATE)
    return [
        f"{len(seconds['write']):,}",
        megabytes(size),
        f"{pending:,}",
        f"{autovacuums:,}",
        duration(median(seconds["write"])),
        duration(percentile(seconds["write"], 99)),
        duration(median(seconds["query"])),
        duration(percentile(seconds["query"], 95)),
        times(median(seconds["query"]) / median(seconds["twin"])),
    ]


@click.command(help=__doc__)
@click.option("--db", required=True, metavar="URL", help="A server on which you may create databases.")
@click.option("--minutes", type=click.IntRange(min=1), default=20, show_default=True)
@click.option("--rows", type=click.IntRange(min=20), default=3000, show_default=True)
@click.option("--rate", type=click.IntRange(min=1), default=8, show_default=True, help="Writes a second.")
@click.option("--seed", type=int, default=1, show_default=True)
def main(db: str, minutes: int, rows: int, rate: int, seed: int) -> None:
    workload = Workload(rows, seed)
    with closing(Scratch(db)) as live, closing(Scratch(db)) as twin:
        workload.build(live)
        workload.build(twin)
        fresh = megabytes(value(live.connection, "SELECT size FROM simsearch.indexes"))
        click.echo(f"{rows:,} rows; the fresh index takes {fresh}. Times are medians unless marked.\n")
        click.echo(f"| {' | '.join(_HEADER)} |\n|{'--:|' * len(_HEADER)}")
        for minute in range(1, minutes + 1):
            figures = _run_a_minute(workload, live.connection, twin.connection, rate)
            _check(live.connection, workload)
            click.echo(f"| {minute} | {' | '.join(figures)} |")
        if problems := live.connection.execute("SELECT * FROM simsearch.verify('docs')").fetchall():
            raise click.ClickException(f"verify found {len(problems):,} problems, such as {problems[0]}")
        click.echo("\nEvery checked answer equalled brute force, and verify is clean.")


if __name__ == "__main__":
    main(prog_name="python -m benchmarks.soak")
