"""An index's settings: as arguments of the SQL functions, and checked against an index that exists."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypedDict

from psycopg import sql

from simsearch.client import catalog
from simsearch.client.calls import as_texts
from simsearch.client.link import Link
from simsearch.errors import InvalidArgumentError


class Settings(TypedDict, total=False):
    """How text becomes weights. `lexicon` is a table's name, or pairs of word and lemma."""

    language: str | None
    tf: str | None
    idf: str | None
    weights: Sequence[int] | None
    stop_words: Iterable[str] | None
    lexicon: str | Iterable[tuple[str, str]] | None


def given(settings: Settings) -> dict[str, Any]:
    """The settings that are not None, with every iterable read into a list, so that a retry can use them."""
    if unknown := settings.keys() - Settings.__annotations__.keys():
        raise InvalidArgumentError(
            f"unknown setting {min(unknown)}", f"The settings are {', '.join(Settings.__annotations__)}."
        )
    values: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    if "stop_words" in values:
        values["stop_words"] = as_texts(values["stop_words"], "stop_words")
    if "weights" in values:
        values["weights"] = list(values["weights"])
    if not isinstance(values.get("lexicon", ""), str):
        values["lexicon"] = [_entry(entry) for entry in _entries(values["lexicon"])]
    return values


def _entries(lexicon: Any) -> Any:
    return lexicon.items() if hasattr(lexicon, "items") else lexicon


def _entry(entry: object) -> tuple[str, str]:
    match entry:
        case (str(word), str(lemma)):
            return word, lemma
    raise InvalidArgumentError(f"a lexicon holds pairs of word and lemma, not {entry!r}")


@contextmanager
def as_arguments(link: Link, values: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The settings as SQL takes them. Pairs become a table that lasts for the block, in one transaction."""
    lexicon = values.get("lexicon")
    if lexicon is None:
        yield values
    elif isinstance(lexicon, str):
        yield {**values, "lexicon": catalog.table_name(link, lexicon)}
    else:
        table = sql.Identifier("pg_temp", _table_for(lexicon))
        link.fetch(sql.SQL("CREATE TEMPORARY TABLE {} (word text, lemma text)").format(table))
        link.copy(sql.SQL("COPY {} FROM STDIN").format(table), iter(lexicon))
        yield {**values, "lexicon": table.as_string()}
        link.fetch(sql.SQL("DROP TABLE {}").format(table))


def check(link: Link, name: str, values: dict[str, Any]) -> None:
    """Refuse settings that differ from the index's: to pass them over would give results not asked for."""
    if not values:
        return
    status = catalog.status(link, name)._asdict()
    for setting, wanted in values.items():
        actual = status[setting]
        if setting == "stop_words":
            same = actual is not None and _folded(wanted) == _folded(actual)
        elif setting == "lexicon":
            same = _same_lexicon(link, wanted, actual)
        elif setting == "source":
            same = actual is not None and catalog.same_table(link, wanted, actual)
        else:
            same = wanted == actual
        if not same:
            difference = (
                f"other {setting.replace('_', ' ')} settings"
                if setting in ("stop_words", "lexicon")
                else f"{setting} {actual}, not {wanted}"
            )
            raise InvalidArgumentError(
                f'index "{name}" already exists with {difference}',
                "Leave the option out, change it with rebuild, or choose another name.",
            )


def _folded(words: list[str]) -> set[str]:
    return {word.casefold() for word in words}


def _same_lexicon(link: Link, wanted: str | list[tuple[str, str]], actual: str | None) -> bool:
    if actual is None:
        return False
    if isinstance(wanted, str):
        return catalog.same_table(link, wanted, actual)
    return actual.rpartition(".")[2] == _table_for(wanted)


def _table_for(lexicon: list[tuple[str, str]]) -> str:
    """An index remembers the name of its lexicon's table, so a name made from the pairs identifies them."""
    return "lexicon_" + hashlib.sha256(json.dumps(sorted(set(lexicon))).encode()).hexdigest()[:16]
