"""Seeded samples of rows."""

import hashlib
from collections.abc import Iterable

from simsearch.errors import InvalidArgumentError


def shuffled(keys: Iterable[str], seed: int) -> list[str]:
    """A key's place depends on it and the seed alone, so a sample changes little when the corpus does."""
    return sorted(keys, key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest())


def require_positive(**numbers: int) -> None:
    for name, number in numbers.items():
        if number < 1:
            raise InvalidArgumentError(f"{name} must be at least 1, not {number}")
