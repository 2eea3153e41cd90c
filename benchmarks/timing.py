"""Times contenders side by side, and checks their answers afterwards."""

import gc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any, Generic, TypeVar

import numpy as np

from benchmarks.oracle import Floats, MismatchError

T = TypeVar("T")

WARM_UP = 8
"""PL/pgSQL may change its plans at the sixth call."""


def _unchecked(case: object, answer: object) -> None:
    pass


@dataclass(frozen=True)
class Contender(Generic[T]):
    prepare: Callable[[T], Callable[[], Any]]
    """Does what is not timed, and returns the call that is."""
    check: Callable[[T, Any], None] = _unchecked


def calling(function: Callable[[T], Any], check: Callable[[T, Any], None] = _unchecked) -> Contender[T]:
    """A contender with nothing to prepare."""
    return Contender(lambda case: partial(function, case), check)


def timed(call: Callable[[], T]) -> tuple[float, T]:
    start = perf_counter()
    result = call()
    return perf_counter() - start, result


def race(contenders: Mapping[str, Contender[T]], cases: Sequence[T]) -> dict[str, Floats]:
    """Each contender's seconds for each case but the first `WARM_UP`.

    The contenders take turns, in shuffled order. Each starts at another place in the list, so that none
    finds the pages of a query that its neighbour has just read.
    """
    names = list(contenders)
    for case in cases[:WARM_UP]:
        for contender in contenders.values():
            contender.prepare(case)()
    cases = cases[WARM_UP:]
    calls = {name: [contenders[name].prepare(case) for case in cases] for name in names}
    seconds = {name: np.zeros(len(cases)) for name in names}
    answers = {}
    order = np.random.default_rng(0)
    gc.disable()
    try:
        for turn in range(len(cases)):
            for place in order.permutation(len(names)):
                name, number = names[place], (turn + place * len(cases) // len(names)) % len(cases)
                seconds[name][number], answers[name, number] = timed(calls[name][number])
    finally:
        gc.enable()
    for number, case in enumerate(cases):
        for name, contender in contenders.items():
            try:
                contender.check(case, answers[name, number])
            except MismatchError as error:
                error.add_note(f"{name}: {case!r:.300}")
                raise
    return seconds


def percentile(seconds: Floats | Sequence[float], rank: float) -> float:
    return float(np.percentile(seconds, rank))


def median(seconds: Floats | Sequence[float]) -> float:
    return percentile(seconds, 50)
