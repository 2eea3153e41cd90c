"""What the library returns. Fields are named as the SQL columns are."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from simsearch.errors import InputError

Progress = Callable[[str, int, int | None], None]
"""Called with the name of a step, the work done in it so far, and its total if that is known."""


def no_progress(step: str, done: int, total: int | None) -> None:
    pass


class Excerpt(NamedTuple):
    """A passage of a document, and the (start, end) offsets in it of the words that match."""

    text: str
    marks: tuple[tuple[int, int], ...]


class Hit(NamedTuple):
    """A row that matches. Only stored texts have a `title` and `fields`."""

    key: str
    score: float
    rank: int
    title: str | None = None
    fields: dict[str, Any] | None = None
    excerpt: Excerpt | None = None


class Match(NamedTuple):
    """A hit for the row `query_key` of another table."""

    query_key: str
    key: str
    score: float
    rank: int


class Term(NamedTuple):
    term: str
    n: int
    df: int
    idf: float
    weight: float


class Contribution(NamedTuple):
    """A term that two texts share, and its `share` of their dot product."""

    term: str
    weight_a: float
    weight_b: float
    product: float
    share: float


class Pair(NamedTuple):
    key_a: str
    key_b: str
    score: float


class Member(NamedTuple):
    """A row in a group of `size` near-duplicates."""

    key: str
    representative: str
    size: int


class Disagreement(NamedTuple):
    tenant: str | None
    key: str | None
    term: str | None
    problem: str


class Posting(NamedTuple):
    tenant: str | None
    term: str
    key: str
    n: int
    weight: float


class TermFrequency(NamedTuple):
    tenant: str | None
    term: str
    df: int
    idf: float


class StoredText(NamedTuple):
    key: str
    title: str | None
    text: str
    fields: dict[str, Any]


class Status(NamedTuple):
    """A row of the view `simsearch.indexes`."""

    name: str
    source: str
    key: str
    columns: list[str]
    weights: list[int]
    tenant: str | None
    language: str
    stop_words: list[str] | None
    lexicon: str | None
    tf: str
    idf: str
    state: str
    problem: str | None
    rows: int
    pending: int
    needs_maintenance: bool
    size: int


@dataclass
class AddReport:
    """What `add` did. `failed` counts faults in the input, and `skipped` input passed over on purpose."""

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    removed: int = 0
    failed: int = 0
    skipped: int = 0
    notices: list[str] = field(default_factory=list)


class IncompleteError(InputError):
    """`add` stored all that it could, as `report` tells, and had to leave something undone."""

    def __init__(self, message: str, hint: str | None = None, report: AddReport | None = None) -> None:
        super().__init__(message, hint)
        self.report = report or AddReport()
