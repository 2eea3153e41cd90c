"""Document queries per second, with and without a steady writer."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from random import Random
from time import perf_counter, sleep
from typing import NamedTuple

from benchmarks import engine
from benchmarks.oracle import TOP, Hits, check_top
from benchmarks.report import Table, duration, number
from benchmarks.timing import WARM_UP, median, percentile
from benchmarks.workbench import Run, Workbench

_SECONDS = 5
_DOCUMENTS = 10_000
_WRITES_PER_SECOND = 20

# Keys arrive in order, so the greatest tells which rows the query's snapshot held.
_SEARCH = f"""
SELECT newest.id, hit.key, hit.score
FROM (SELECT max(id) AS id FROM docs) AS newest
LEFT JOIN simsearch.search('docs', %s::text, top => {TOP}) AS hit ON true
ORDER BY hit.rank
"""


class Answer(NamedTuple):
    seconds: float
    key: int
    rows: int
    hits: Hits


def _ask(bench: Workbench, keys: list[int], seed: float, start: threading.Barrier) -> list[Answer]:
    random, answers = Random(seed), []
    with bench.scratch.new_connection() as connection:

        def ask() -> Answer:
            key = random.choice(keys)
            began = perf_counter()
            rows = connection.execute(_SEARCH, (bench.corpus.documents[key].whole,)).fetchall()
            return Answer(perf_counter() - began, key, rows[0][0] + 1, [row[1:] for row in rows if row[1]])

        for _ in range(WARM_UP):
            ask()
        start.wait()
        end = perf_counter() + _SECONDS
        while perf_counter() < end:
            answers.append(ask())
    return answers


def _write(bench: Workbench, keys: range, start: threading.Barrier) -> float:
    """Returns the writes per second, which fall short if the writer cannot keep its pace."""
    with bench.scratch.new_connection() as connection:
        start.wait()
        began = perf_counter()
        for done, row in enumerate(bench.rows(keys), 1):
            engine.insert(connection, row)
            sleep(max(0, began + done / _WRITES_PER_SECOND - perf_counter()))
        return len(keys) / (perf_counter() - began)


def _check(bench: Workbench, answers: Iterable[Answer]) -> None:
    by_snapshot = defaultdict(list)
    for answer in answers:
        by_snapshot[answer.rows].append(answer)
    for rows, group in by_snapshot.items():
        oracle = bench.oracle.only(range(rows))
        for answer in group:
            check_top(answer.hits, oracle.scores(bench.document_query(answer.key)))


def _scenario(bench: Workbench, clients: int, writes: int) -> list[str]:
    """The writer puts back the corpus's last documents, which are deleted first."""
    held_back = range(len(bench.corpus) - writes, len(bench.corpus))
    bench.connection.execute("DELETE FROM docs WHERE id >= %s", (held_back.start,))
    keys = bench.draw_keys(count=_DOCUMENTS)
    start = threading.Barrier(clients + 1, timeout=60)
    with ThreadPoolExecutor(clients + 1) as pool:
        readers = [pool.submit(_ask, bench, keys, bench.random.random(), start) for _ in range(clients)]
        writer = pool.submit(_write, bench, held_back, start)
        answers = [answer for reader in readers for answer in reader.result()]
    _check(bench, answers)
    seconds = [answer.seconds for answer in answers]
    return [
        f"{writer.result():.0f}",
        number(len(answers) / _SECONDS),
        duration(median(seconds)),
        duration(percentile(seconds, 95)),
    ]


def measure(run: Run) -> list[Table]:
    table = Table(
        ["corpus", "clients", "inserts per second", "queries per second", "median", "95th percentile"],
        f"Document queries for {_SECONDS} s, each checked against the rows of its own snapshot. The clients "
        "and the writer run on the benchmark's machine.",
    )
    for bench in run.benches:
        for clients, writes in ((1, 0), (2, 0), (2, _SECONDS * _WRITES_PER_SECOND)):
            table.add(bench.corpus.name, str(clients), *_scenario(bench, clients, writes))
    return [table]
