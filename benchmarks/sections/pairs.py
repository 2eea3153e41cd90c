"""All pairs above a cosine, beside sparse_dot_topn on as many threads."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]

from benchmarks import engine, topn
from benchmarks.memory import watch_backend
from benchmarks.oracle import TOLERANCE, Integers, MismatchError
from benchmarks.report import Comparison, Table, megabytes
from benchmarks.server import Connection, Scratch
from benchmarks.workbench import Run, Workbench

_MIN_SCORE = 0.8
_LARGE_DOCUMENTS = 100_000
_RIVAL = "sparse_dot_topn"
_PAIRS = """
SELECT key_a::int, key_b::int, score
FROM simsearch.pairs('docs', min_score => %s, part => %s::int, parts => %s::int)
"""

Scores = dict[tuple[int, int], float]


class Found(NamedTuple):
    seconds: float
    memory: int | None
    scores: Scores


def _find(scratch: Scratch, parts: int) -> Found:
    def fetch(part: int, connection: Connection) -> list[tuple[Any, ...]]:
        return connection.execute(_PAIRS, (_MIN_SCORE, part, parts)).fetchall()

    with ExitStack() as stack:
        connections = [stack.enter_context(scratch.new_connection()) for _ in range(parts)]
        peaks = [stack.enter_context(watch_backend(connection)) for connection in connections]
        pool = stack.enter_context(ThreadPoolExecutor(parts))
        start = perf_counter()
        rows = [row for part in pool.map(fetch, range(1, parts + 1), connections) for row in part]
        seconds = perf_counter() - start
    scores = {(min(a, b), max(a, b)): score for a, b, score in rows}
    if len(scores) < len(rows):
        raise MismatchError(f"{len(rows) - len(scores):,} pairs came twice")
    return Found(seconds, max(peak.resident or 0 for peak in peaks) or None, scores)


def _check(ours: Scores, vectors: sparse.csr_array, rows: Integers, product: sparse.coo_array) -> None:
    """Our scores are true, and no pair of theirs is missing, unless it is at the very threshold."""
    first, second = np.array(list(ours), dtype=int).reshape(-1, 2).T
    true_scores = vectors[first].multiply(vectors[second]).sum(axis=1)
    for (pair, score), true in zip(ours.items(), true_scores, strict=True):
        if abs(score - true) > TOLERANCE or score < _MIN_SCORE or pair[0] == pair[1]:
            raise MismatchError(f"got the pair {pair} with {score}; it scores {true}")
    entries = zip(rows[product.row].tolist(), product.col.tolist(), product.data.tolist(), strict=True)
    theirs = {(min(a, b), max(a, b)): score for a, b, score in entries if a != b}
    if missing := [pair for pair in theirs.keys() - ours.keys() if theirs[pair] > _MIN_SCORE + TOLERANCE]:
        raise MismatchError(f"{len(missing):,} pairs are missing, such as {missing[0]}")
    asked = set(rows.tolist())
    if extra := [pair for pair in ours.keys() - theirs.keys() if not asked.isdisjoint(pair)]:
        raise MismatchError(f"{_RIVAL} lacks {len(extra):,} pairs, such as {extra[0]}")


def _compare(bench: Workbench, scratch: Scratch, documents: int, share: float, table: Comparison) -> None:
    name = bench.corpus.name if documents == len(bench.corpus) else f"large, first {documents:,}"
    rival = _RIVAL if share == 1 else f"{_RIVAL}, scaled up from {share * 100:g} % of the rows"
    vectors = bench.oracle.only(range(documents)).unit_vectors()[:documents]
    rows = np.sort(bench.random.sample(range(documents), round(documents * share)))
    for threads, label in ((1, "one thread"), (2, "two threads")):
        ours = _find(scratch, threads)
        # Room for the row itself, and for one more to show that we missed a pair.
        top = max(Counter(key for pair in ours.scores for key in pair).values(), default=0) + 2
        theirs = topn.multiply(vectors, rows, top, _MIN_SCORE - TOLERANCE, threads)
        _check(ours.scores, vectors, rows, theirs.scores)
        work = f"{len(ours.scores):,} pairs, {label}"
        table.faster(name, work, ours.seconds, rival, theirs.seconds / share, bench.corpus.either(2, 5))
        beside = (_RIVAL, megabytes(theirs.memory.resident))
        table.at_most(
            name, f"peak resident memory of a process, {label}", ours.memory, 1e9, megabytes, beside
        )


def measure(run: Run) -> list[Table]:
    table = Comparison(
        f"Cosine {_MIN_SCORE} or more; both find the same pairs. A thread of ours is a connection with its "
        f"own `part`, and its memory includes shared buffers. {_RIVAL} gets the normalised matrix and its "
        "transpose ready made, and a `top_n` just large enough."
    )
    for bench in run.benches:
        documents, share = (
            min(len(bench.corpus), _LARGE_DOCUMENTS),
            bench.corpus.either(1, run.options.topn_share),
        )
        if documents == len(bench.corpus):
            _compare(bench, bench.scratch, documents, share, table)
        else:
            with run.scratch() as scratch:
                engine.index_rows(scratch, bench.rows(range(documents)))
                _compare(bench, scratch, documents, share, table)
    return [table]
