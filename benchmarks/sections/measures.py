"""The other measures, and `among`, beside our own cosine."""

from functools import partial

import numpy as np

from benchmarks import contenders
from benchmarks.oracle import Mask
from benchmarks.report import Comparison, Table, duration
from benchmarks.server import value
from benchmarks.timing import WARM_UP, median, race, timed
from benchmarks.workbench import Run, Workbench

_MEASURES = {
    "Jaccard": ("jaccard", None, 1.5),
    "Dice": ("dice", None, 1.5),
    "`overlap_max`": ("overlap_max", None, 1.5),
    "`overlap`": ("overlap", None, 3),
    "Dice, alpha 0.2": ("dice", 0.2, 3),
    "Dice, alpha 0.8": ("dice", 0.8, 3),
}
_SHARES = (0.001, 0.1, 0.9)


def _draw_share(bench: Workbench, share: float) -> Mask:
    allowed = np.zeros(len(bench.corpus), dtype=bool)
    allowed[bench.random.sample(range(len(allowed)), round(share * len(allowed)))] = True
    return allowed


def _passing_time(bench: Workbench, allowed: Mask) -> float:
    keys = contenders.encode_keys(bench.connection, allowed)
    call = partial(value, bench.connection, "SELECT cardinality(%s::text[])", keys)
    return median([timed(call)[0] for _ in range(WARM_UP)])


def measure(run: Run) -> list[Table]:
    table = Comparison("`among` gets a random share of the keys, as an array parameter in binary form.")
    passing = Table(
        ["corpus", "filter", "keys", "time"],
        "The part of those times that goes to passing the array, measured with `SELECT cardinality($1)`.",
    )
    for bench in run.benches:
        name, connection, oracle = bench.corpus.name, bench.connection, bench.oracle
        field, targets = {"cosine": contenders.search(connection, oracle)}, {}
        for label, (function, alpha, target) in _MEASURES.items():
            field[label], targets[label] = contenders.search(connection, oracle, function, alpha), target
        for share in _SHARES:
            label, allowed = f"`among` {share * 100:g} %", _draw_share(bench, share)
            field[label], targets[label] = contenders.search_among(connection, oracle, allowed), 1.5
            passing.add(name, label, f"{allowed.sum():,}", duration(_passing_time(bench, allowed)))
        for kind, queries in bench.both_kinds().items():
            seconds = race(field, queries)
            cosine = median(seconds["cosine"])
            for label, target in targets.items():
                table.within(name, f"{kind}, {label}", median(seconds[label]), "our cosine", cosine, target)
    return [table, passing]
