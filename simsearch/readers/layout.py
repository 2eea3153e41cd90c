"""Tells which of a record's fields are its key, its title and its text."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from simsearch.readers.model import ReadOptions, UnreadableError

_LISTED = 30


@dataclass(frozen=True, slots=True)
class Layout:
    key: Hashable
    title: Hashable | None
    text: tuple[Hashable, ...]
    others: tuple[Hashable, ...]
    absent: frozenset[str]  # asked for as text, but not among these fields


def fold(name: object) -> str:
    """A field's name with its case and spacing evened out."""
    return " ".join(str(name).replace("\ufeff", "").split()).lower()


def find_layout(names: Sequence[Hashable], options: ReadOptions) -> Layout:
    key = _find(options.key or "id", names)
    if key is None:
        raise missing("key", options.key or "id", names)

    found = {wanted: _find(wanted, names) for wanted in options.text or ("title", "text")}
    indexed = [name for name in dict.fromkeys(found.values()) if name is not None]
    others = tuple(name for name in names if name != key and name not in indexed)
    absent = [wanted for wanted, name in found.items() if name is None]
    # A title beside `body` or `abstract` must not pass for the whole text.
    if not indexed or (not options.text and "text" in absent and others):
        raise missing("text", absent[-1], names)

    title = next((name for name in indexed if fold(name) == "title"), None)
    text = tuple(name for name in indexed if name != title)
    return Layout(key, title, text, others, frozenset(absent if options.text else ()))


def missing(role: str, wanted: str, names: Sequence[Hashable]) -> UnreadableError:
    listed = ", ".join(repr(str(name)[:60]) for name in names[:_LISTED]) or "none"
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return UnreadableError(
        f"no field {wanted!r} for the {role}; the fields found are {listed}{more}; choose with --{role}"
    )


def _find(wanted: str, names: Sequence[Hashable]) -> Hashable | None:
    matches: list[Hashable] = [name for name in names if name == wanted]
    if not matches:
        matches = [name for name in names if _loosely(name) == _loosely(wanted)]
    if len(matches) > 1:
        raise UnreadableError(f"{len(matches)} fields are named {wanted!r}; rename all but one")
    return matches[0] if matches else None


def _loosely(name: object) -> str:
    return fold(name).replace("_", " ")
