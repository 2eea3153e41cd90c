"""`compare`: the scores that the measures give to the same pairs, and how far their rankings agree."""

from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from simsearch.client.index import Index, Key
from simsearch.client.results import Progress, no_progress
from simsearch.errors import InvalidArgumentError
from simsearch.study.sampling import require_positive, shuffled


class PairScores(NamedTuple):
    """Two rows, and their score under each measure that treats both alike."""

    key_a: str
    key_b: str
    overlap: float
    cosine: float
    dice: float
    jaccard: float
    overlap_max: float


MEASURES = PairScores._fields[2:]


class Contrast(NamedTuple):
    """The shares of the pairs in which measure a scores above, equal to and below measure b.

    `agreement` is the mean share of a row's top neighbours that both measures find.
    """

    measure_a: str
    measure_b: str
    above: float
    equal: float
    below: float
    agreement: float


class Comparison(NamedTuple):
    """The `pairs` that `rows` sampled rows make with their neighbours, and each two measures' contrast."""

    rows: int
    pairs: list[PairScores]
    contrasts: list[Contrast]


# One row's best neighbours under each measure.
_Neighbours = dict[str, set[str]]


def compare(
    index: Index,
    *,
    sample: int = 100,
    top: int = 10,
    seed: int = 0,
    tenant: Key | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    """Score `sample` rows against each row that any measure puts among their `top` neighbours.

    Pairs drawn blindly would nearly all score close to 0, where no choice of measure matters.
    """
    require_positive(sample=sample, top=top)
    rankings: list[_Neighbours] = []
    pairs: dict[frozenset[str], PairScores] = {}
    with index.snapshot() as frozen:
        keys = shuffled(frozen.keys(tenant=tenant), seed)
        for key in keys:
            progress("Comparing", len(rankings), min(sample, len(keys)))
            if neighbours := _neighbours(frozen, key, top, tenant):
                rankings.append(neighbours)
                for other in sorted(set().union(*neighbours.values())):
                    if (pair := frozenset((key, other))) not in pairs:
                        scores = frozen.pair_scores(key, other, tenant=tenant)
                        pairs[pair] = PairScores(key, other, *(scores[measure] for measure in MEASURES))
            if len(rankings) == sample:
                break
    if not pairs:
        raise InvalidArgumentError(
            f'no two rows of index "{index.name}" share a term, so none can be compared'
        )
    scored = list(pairs.values())
    contrasts = [_contrast(a, b, scored, rankings) for a, b in combinations(MEASURES, 2)]
    return Comparison(len(rankings), scored, contrasts)


def _neighbours(index: Index, key: str, top: int, tenant: Key | None) -> _Neighbours:
    """Empty for a row that shares no term."""
    found: _Neighbours = {}
    for measure in MEASURES:
        hits = index.similar_to(key, measure=measure, top=top, tenant=tenant)
        if not hits:
            return {}
        found[measure] = {hit.key for hit in hits}
    return found


def _contrast(a: str, b: str, pairs: list[PairScores], rankings: list[_Neighbours]) -> Contrast:
    gaps = [getattr(pair, a) - getattr(pair, b) for pair in pairs]
    return Contrast(
        a,
        b,
        above=fmean(gap > 0 for gap in gaps),
        equal=fmean(gap == 0 for gap in gaps),
        below=fmean(gap < 0 for gap in gaps),
        agreement=fmean(len(found[a] & found[b]) / len(found[a]) for found in rankings),
    )
