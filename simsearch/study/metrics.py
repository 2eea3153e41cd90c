"""How good one ranking is, and how sure a difference between two measures is."""

from collections.abc import Sequence, Set
from math import log2, sqrt
from statistics import NormalDist, fmean, stdev

_STANDARD_ERRORS = NormalDist().inv_cdf(0.975)


def ndcg(ranking: Sequence[str], relevant: Set[str], top: int) -> float:
    """The relevant hits among the first `top`, discounted by rank, as a share of the most possible."""
    gain = sum(1 / log2(rank + 1) for rank, key in enumerate(ranking[:top], 1) if key in relevant)
    return gain / sum(1 / log2(rank + 1) for rank in range(1, min(top, len(relevant)) + 1))


def average_precision(ranking: Sequence[str], relevant: Set[str]) -> float:
    """The mean precision at each relevant row's rank. One that was not found counts as 0."""
    ranks = [rank for rank, key in enumerate(ranking, 1) if key in relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(relevant)


def margins(results: dict[str, list[float]]) -> dict[str, float | None]:
    """For each measure, half the 95% interval of its gap to the best one, paired case by case."""
    best = max(results.values(), key=fmean)
    return {
        measure: None
        if values is best or len(values) < 2
        else _STANDARD_ERRORS * stdev(a - b for a, b in zip(best, values, strict=True)) / sqrt(len(values))
        for measure, values in results.items()
    }
