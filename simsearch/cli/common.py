"""What the commands share: their class, their database, and options that several of them take."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

import simsearch
from simsearch.errors import DatabaseError, Error, InputError, LockTimeoutError

if TYPE_CHECKING:
    from simsearch.client.settings import Settings

F = TypeVar("F", bound=Callable[..., Any])

MEASURES = "cosine (default), jaccard, dice, overlap, overlap_max"


class Command(click.Command):
    """A command whose help ends with its examples, one to a line."""

    def __init__(self, *arguments: Any, example: str, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.example = example

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            for line in self.example.splitlines():
                formatter.write(f"  {line}\n")


class Group(Command, click.Group):
    command_class = Command


def command(*examples: str, **options: Any) -> Callable[[Callable[..., Any]], Command]:
    return click.command(cls=Command, example="\n".join(examples), **options)


def database_url() -> str | None:
    url: str | None = click.get_current_context().find_root().params.get("db")
    return url


def open_database() -> simsearch.Database:
    """The database that `--db` names. It is closed when the command ends."""
    return click.get_current_context().with_resource(simsearch.connect(database_url()))


def open_index(name: str) -> simsearch.Index:
    return open_database().index(name)


@contextmanager
def resumable(advice: str) -> Iterator[None]:
    """Around work that commits as it goes: if it is cut short, the message says how to go on."""
    try:
        yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt(advice) from None
    except DatabaseError as error:
        if isinstance(error, LockTimeoutError):
            raise
        raise type(error)(error.message, f"{error.hint or ''} {advice}".strip()) from error


def options(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one decorator, in the order given."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _index_names(ctx: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    try:
        with simsearch.connect(ctx.find_root().params.get("db")) as db:
            return [status.name for status in db.indexes() if status.name.startswith(start)]
    except Error:
        return []


def name_argument(required: bool = True) -> Callable[[F], F]:
    return click.argument("name", required=required, shell_complete=_index_names)


def split_list(ctx: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    """A repeatable option whose values may also be joined by commas. Quotes protect a comma in a name."""
    return [item.strip() for row in csv.reader(values, skipinitialspace=True) for item in row]


def _weights(ctx: click.Context, parameter: click.Parameter, value: str | None) -> list[int] | None:
    return None if value is None else [click.INT(part, parameter, ctx) for part in value.split(",")]


def _where(ctx: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for condition in values:
        field, equals, value = condition.partition("=")
        if not equals:
            raise click.BadParameter(f"{condition!r} is not FIELD=VALUE")
        wanted.setdefault(field, []).append(value)
    return wanted


format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    help="How to print results. In a pipe, a table is tab-separated lines with no header.",
)
tenant_option = click.option("--tenant", help="The corpus to use, in an index that has tenants.")
wait_option = click.option(
    "--wait",
    type=click.FloatRange(min=0),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="How long to keep trying for the table's lock.",
)
filter_options = options(
    click.option(
        "--where",
        multiple=True,
        callback=_where,
        metavar="FIELD=VALUE",
        help="Only rows whose field, or column, has this value. Repeatable.",
    ),
    click.option(
        "--among",
        multiple=True,
        callback=lambda ctx, parameter, keys: keys or None,
        metavar="KEY",
        help="Only these rows. Repeatable.",
    ),
    tenant_option,
)
settings_options = options(
    click.option("--language", help="The stemmer and stop list: english (default), russian, …, or simple."),
    click.option("--tf", help="relative (default), raw, log or binary."),
    click.option("--idf", help="padded (default), plain, plus_one, smooth or none."),
    click.option(
        "--weights", callback=_weights, metavar="N,…", help="How many times each column's words count."
    ),
    click.option(
        "--stop-words", metavar="SOURCE", help="A file of words, the name of an NLTK list, or none."
    ),
    click.option(
        "--lexicon", metavar="SOURCE", help="Words and their lemmas: a two-column file, wordnet, or a table."
    ),
)


def take_settings(given: dict[str, Any]) -> Settings:
    """Take the values of `settings_options` out of a command's arguments, reading the files they name."""
    stop_words, lexicon = given.pop("stop_words"), given.pop("lexicon")
    encoding = given.get("encoding", "utf-8")
    return {
        "language": given.pop("language"),
        "tf": given.pop("tf"),
        "idf": given.pop("idf"),
        "weights": given.pop("weights"),
        "stop_words": None if stop_words is None else _utf8_first(_stop_words, stop_words, encoding),
        "lexicon": None if lexicon is None else _utf8_first(_lexicon, lexicon, encoding),
    }


def _utf8_first(read: Callable[[str, str], Any], source: str, encoding: str) -> Any:
    """A word list is often UTF-8 when the documents are not, and their encoding would garble it unseen."""
    try:
        return read(source, "utf-8")
    except InputError:
        if encoding == "utf-8":
            raise
        return read(source, encoding)


def _stop_words(source: str, encoding: str) -> list[str]:
    if source == "none":
        return []
    if _is_file(source):
        lines = read_text(source, encoding).splitlines()
        return [word for line in lines if not line.startswith("#") for word in line.replace(",", " ").split()]
    from simsearch import lexicon

    return lexicon.stop_words(source)


def _lexicon(source: str, encoding: str) -> Any:
    from simsearch import lexicon

    if source == "wordnet":
        return lexicon.from_wordnet()
    return lexicon.from_file(source, encoding) if _is_file(source) else source


def _is_file(source: str) -> bool:
    from pathlib import Path

    path = Path(source)
    if path.exists() and not path.is_dir():
        return True
    if "/" in source or path.suffix.lower() in (".txt", ".csv", ".tsv"):
        raise InputError(f"{source}: no such file")
    return False


def read_text(path: str, encoding: str) -> str:
    from simsearch import readers

    return readers.read_text(path, readers.ReadOptions(encoding=encoding))
