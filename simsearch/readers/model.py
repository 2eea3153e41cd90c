"""What the readers take and give."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from simsearch.errors import InputError, InvalidArgumentError

FORMATS = ("txt", "md", "html", "pdf", "docx", "csv", "tsv", "xlsx", "json", "jsonl")


@dataclass(frozen=True, slots=True)
class Document:
    """One text to index. The title is indexed too, and `text` does not repeat it.

    Whatever a reader yields, PostgreSQL can store: `fields` is plain JSON, and no string holds U+0000 or a
    lone surrogate. `origin` says where it was read, such as "a.csv, line 7".
    """

    key: str
    text: str
    title: str | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    origin: str = ""


@dataclass(frozen=True, slots=True)
class Problem:
    """Input that gave no document: `skipped` if it was passed over on purpose, and otherwise a failure.

    `keys` are those that an earlier run may have taken from this input, or None if there is no telling.
    They can be gone through once, which may read the input again and raise `InputError`.
    """

    origin: str
    message: str
    skipped: bool = False
    keys: Iterable[str] | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.origin}: {self.message}"


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """`key` and `text` name a record's fields (by default `id`, and `title` and `text`).

    `format`, one of `FORMATS`, overrides the extension of every file.
    """

    key: str | None = None
    text: tuple[str, ...] = ()
    encoding: str = "utf-8"
    format: str | None = None

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise InvalidArgumentError(
                f"unknown input format {self.format!r}", f"Choose one of {', '.join(FORMATS)}."
            )
        try:
            "".encode(self.encoding)
        except (LookupError, ValueError):
            raise InvalidArgumentError(
                f"unknown encoding {self.encoding!r}", "Common ones are utf-8, utf-16, cp1252 and cp1251."
            ) from None


class Contents(NamedTuple):
    """What a file that is one document holds. `omission` names a part of it that could not be read."""

    title: str | None
    text: str
    omission: str | None = None


# Where a record was read, and its value.
Record = tuple[str, object]


class UnreadableError(InputError):
    """Ends the reading of one file or record. Whoever knows the origin turns it into a `Problem`."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line

    def problem(self, origin: str) -> Problem:
        return Problem(f"{origin}, line {self.line}" if self.line else origin, self.message)
