"""The documents that are measured. A document's key is its position in the file."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Document(NamedTuple):
    title: str
    text: str

    @property
    def whole(self) -> str:
        return f"{self.title}\n{self.text}"


@dataclass
class Corpus:
    path: Path
    is_large: bool
    limit: int | None

    @property
    def name(self) -> str:
        name = "large" if self.is_large else "Reuters"
        return f"{name}, first {len(self):,}" if self.limit == len(self) else name

    def __len__(self) -> int:
        return len(self.documents)

    def lines(self) -> Iterator[bytes]:
        with gzip.open(self.path) if self.path.suffix == ".gz" else self.path.open("rb") as file:
            yield from islice(file, self.limit)

    @cached_property
    def documents(self) -> list[Document]:
        return [
            Document(*((record.get(field) or "").replace("\0", " ") for field in Document._fields))
            for record in map(json.loads, self.lines())
        ]

    def either(self, reuters: T, large: T) -> T:
        """The value, such as a target, that belongs to this corpus."""
        return large if self.is_large else reuters
