"""Which measure ranks best: by judged queries, by labels, or by people's ratings of pairs."""

import json
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, Generic, NamedTuple, TypeVar

from simsearch.client.calls import as_texts
from simsearch.client.index import Index, Key
from simsearch.client.results import Progress, no_progress
from simsearch.errors import InvalidArgumentError, MissingExtraError
from simsearch.study import metrics
from simsearch.study.comparison import MEASURES
from simsearch.study.sampling import require_positive, shuffled


class Relevance(NamedTuple):
    """A gap to the best `ndcg` that is smaller than `margin` may be chance."""

    measure: str
    queries: int
    ndcg: float
    margin: float | None
    map: float


class Precision(NamedTuple):
    """The share of a row's neighbours that have a label in common with it."""

    measure: str
    rows: int
    precision: float
    margin: float | None


class Correlation(NamedTuple):
    """How closely scores follow ratings. None if the measure gives every pair the same score."""

    measure: str
    pairs: int
    pearson: float | None
    spearman: float | None


Result = TypeVar("Result", Relevance, Precision, Correlation)


class Evaluation(NamedTuple, Generic[Result]):
    """A result for each measure, best first, and `notices` of what had to be left out."""

    results: list[Result]
    notices: list[str]


def evaluate_queries(
    index: Index,
    queries: Mapping[Any, str],
    judgements: Iterable[tuple[Any, Key, float]],
    *,
    measures: Sequence[str] | None = None,
    top: int = 10,
    depth: int = 1000,
    tenant: Key | None = None,
    progress: Progress = no_progress,
) -> Evaluation[Relevance]:
    """nDCG at `top` and MAP at `depth`. A judgement is a query, a key and a grade; above 0 is relevant."""
    require_positive(top=top, depth=depth)
    ndcg: dict[str, list[float]] = {measure: [] for measure in _chosen(measures, (*MEASURES, "bm25"))}
    precisions: dict[str, list[float]] = {measure: [] for measure in ndcg}
    texts = {str(name): text for name, text in queries.items()}
    with index.snapshot() as frozen:
        relevant, notices = _relevant(judgements, texts, set(frozen.keys(tenant=tenant)))
        for done, (query, keys) in enumerate(relevant.items()):
            progress("Evaluating", done, len(relevant))
            for measure in ndcg:
                hits = frozen.search(texts[query], measure=measure, top=max(top, depth), tenant=tenant)
                ranking = [hit.key for hit in hits]
                ndcg[measure].append(metrics.ndcg(ranking, keys, top))
                precisions[measure].append(metrics.average_precision(ranking[:depth], keys))
    results = [
        Relevance(measure, len(relevant), fmean(ndcg[measure]), margin, fmean(precisions[measure]))
        for measure, margin in metrics.margins(ndcg).items()
    ]
    return Evaluation(sorted(results, key=lambda result: -result.ndcg), notices)


def _relevant(
    judgements: Iterable[tuple[Any, Key, float]], queries: Mapping[str, str], keys: set[str]
) -> tuple[dict[str, set[str]], list[str]]:
    """The relevant rows of each query that has any, and notices of the rest."""
    judged = [(str(query), str(key)) for query, key, grade in judgements if grade > 0]
    relevant: dict[str, set[str]] = {}
    for query, key in judged:
        if query in queries and key in keys:
            relevant.setdefault(query, set()).add(key)
    notices = [
        *_left_out("judged queries with no text", {query for query, _ in judged} - queries.keys()),
        *_left_out("relevant keys that are not in the index", {key for _, key in judged} - keys),
        *_left_out("queries with no relevant row", queries.keys() - relevant.keys()),
    ]
    if not relevant:
        raise InvalidArgumentError(
            "\n  ".join(["no query has a relevant row in the index", *notices]),
            "A judgement is a query's id, a key and a grade above 0, in that order.",
        )
    return relevant, notices


def evaluate_labels(
    index: Index,
    labels: str | Mapping[Any, object],
    *,
    measures: Sequence[str] | None = None,
    top: int = 10,
    sample: int = 300,
    seed: int = 0,
    tenant: Key | None = None,
    progress: Progress = no_progress,
) -> Evaluation[Precision]:
    """The precision of `sample` labelled rows' `top` neighbours among the labelled rows.

    `labels` names a field or column, or maps keys to labels. A list is several labels.
    """
    require_positive(top=top, sample=sample)
    shares: dict[str, list[float]] = {measure: [] for measure in _chosen(measures, MEASURES)}
    with index.snapshot() as frozen:
        keys = set(frozen.keys(tenant=tenant))
        given = frozen.field(labels, tenant=tenant) if isinstance(labels, str) else labels
        every = {str(key): found for key, value in given.items() if (found := _labels(value))}
        labelled = {key: found for key, found in every.items() if key in keys}
        if len(labelled) < 2:
            raise InvalidArgumentError("fewer than two rows of the index have a label")
        among = None if len(labelled) == len(keys) else list(labelled)
        places = min(top, len(labelled) - 1)
        chosen = shuffled(labelled, seed)[:sample]
        for done, key in enumerate(chosen):
            progress("Evaluating", done, len(chosen))
            for measure, values in shares.items():
                hits = frozen.similar_to(key, measure=measure, top=top, among=among, tenant=tenant)
                values.append(sum(bool(labelled[key] & labelled[hit.key]) for hit in hits) / places)
    results = [
        Precision(measure, len(chosen), fmean(shares[measure]), margin)
        for measure, margin in metrics.margins(shares).items()
    ]
    notices = [
        *_left_out("labelled keys that are not in the index", every.keys() - keys),
        *_left_out("rows with no label", keys - labelled.keys()),
    ]
    return Evaluation(sorted(results, key=lambda result: -result.precision), notices)


def _labels(value: object) -> set[str]:
    """As text, so that 1987 from JSON is "1987" from CSV."""
    values = value if isinstance(value, list | tuple | set | frozenset) else [value]
    return {
        json.dumps(label, sort_keys=True) if isinstance(label, dict) else str(label)
        for label in values
        if label not in (None, "")
    }


def evaluate_ratings(
    index: Index,
    ratings: Iterable[tuple[Key, Key, float]],
    *,
    measures: Sequence[str] | None = None,
    tenant: Key | None = None,
    progress: Progress = no_progress,
) -> Evaluation[Correlation]:
    """How the scores of pairs of rows correlate with their ratings, each given as two keys and a number."""
    try:
        from scipy.stats import pearsonr, spearmanr  # type: ignore[import-untyped, unused-ignore]
    except ImportError:
        raise MissingExtraError("A correlation", "study") from None

    scores: dict[str, list[float]] = {measure: [] for measure in _chosen(measures, MEASURES)}
    if unknown := scores.keys() - set(MEASURES):
        raise InvalidArgumentError(
            f'"{min(unknown)}" is not a measure for pairs', f"Choose from {', '.join(MEASURES)}."
        )
    given = [(str(a), str(b), rating) for a, b, rating in ratings]
    with index.snapshot() as frozen:
        absent = {key for a, b, _ in given for key in (a, b)} - set(frozen.keys(tenant=tenant))
        notices = _left_out("rated keys that are not in the index", absent)
        rated = [(a, b, rating) for a, b, rating in given if a not in absent and b not in absent]
        truth = [rating for _, _, rating in rated]
        if len(set(truth)) < 2:
            raise InvalidArgumentError(
                "\n  ".join(
                    ["a correlation needs pairs of the index's rows with different ratings", *notices]
                )
            )
        for done, (a, b, _) in enumerate(rated):
            progress("Evaluating", done, len(rated))
            found = frozen.pair_scores(a, b, tenant=tenant)
            for measure, values in scores.items():
                values.append(found[measure])
    results = [
        Correlation(
            measure, len(rated), float(pearsonr(values, truth)[0]), float(spearmanr(values, truth)[0])
        )
        if len(set(values)) > 1
        else Correlation(measure, len(rated), None, None)
        for measure, values in scores.items()
    ]
    return Evaluation(
        sorted(results, key=lambda result: (result.pearson is None, -(result.pearson or 0))), notices
    )


def _chosen(measures: Sequence[str] | None, usual: Sequence[str]) -> Sequence[str]:
    return as_texts(measures, "measures") if measures else usual


def _left_out(what: str, names: set[str]) -> list[str]:
    return [f'left out {what}: {len(names):,}, such as "{min(names)}"'] if names else []
