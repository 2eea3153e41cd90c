"""Commands that look after an index: attach, rebuild, maintain, verify, status and drop."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

import simsearch
from simsearch.cli import common, output
from simsearch.cli.progress import progress_bar


def _columns_option(required: bool) -> Callable[[common.F], common.F]:
    return click.option(
        "--columns",
        multiple=True,
        required=required,
        callback=common.split_list,
        metavar="COLUMN,…",
        help="The columns that hold the text.",
    )


@common.command("simsearch --db postgresql:///shop attach news articles --columns title,body --weights 2,1")
@common.name_argument()
@click.argument("table")
@_columns_option(required=True)
@click.option("--key", metavar="COLUMN", help="The column that names a row. Default: the primary key.")
@click.option("--tenant", metavar="COLUMN", help="The column that divides the table into corpora.")
@common.settings_options
@common.wait_option
def attach(name: str, table: str, **given: Any) -> None:
    """Index a table that is in use.

    Its writers are blocked only for a moment. If the command is interrupted, run it again to resume.
    """
    settings = common.take_settings(given)
    db = common.open_database()
    with common.resumable("Run the command again to resume."), progress_bar() as progress:
        index = db.attach(name, table, progress=progress, **given, **settings)
    output.remark(f"{name}: {index.status().rows:,} rows indexed.")


@common.command("simsearch rebuild essays --language russian")
@common.name_argument()
@_columns_option(required=False)
@common.settings_options
@click.option(
    "--reset",
    multiple=True,
    type=click.Choice(["stop-words", "lexicon", "weights"]),
    help="Return a setting to its default. Repeatable.",
)
@click.option("--live", is_flag=True, help="Let writers go on. Queries fail until it is done.")
@common.wait_option
def rebuild(name: str, columns: list[str], reset: tuple[str, ...], **given: Any) -> None:
    """Index everything afresh, perhaps with other settings."""
    settings = common.take_settings(given)
    defaults = [setting.replace("-", "_") for setting in reset]
    with progress_bar() as progress:
        index = common.open_index(name)
        index.rebuild(columns=columns or None, reset=defaults, progress=progress, **given, **settings)
    output.remark(f"{name}: {index.status().rows:,} rows indexed.")


@common.command("simsearch maintain news")
@common.name_argument()
def maintain(name: str) -> None:
    """Make an index faster and smaller. Results stay the same."""
    with progress_bar() as progress:
        progress("Maintaining", 0, None)
        common.open_index(name).maintain()


@common.command("simsearch verify news")
@common.name_argument()
@common.format_option
def verify(name: str, output_format: str) -> None:
    """Check an index against its table. Exits with 1 if they disagree."""
    with progress_bar() as progress:
        progress("Verifying", 0, None)
        disagreements = common.open_index(name).verify()
    if output.show(simsearch.Disagreement._fields, disagreements, output_format):
        raise simsearch.Error(f'index "{name}" disagrees with its table', "Rebuild it.")
    output.remark(f"{name} agrees with its table.")


@common.command("simsearch status", "simsearch status news --format json")
@common.name_argument(required=False)
@common.format_option
def status(name: str | None, output_format: str) -> None:
    """List the indexes, or show one in full."""
    db = common.open_database()
    statuses = db.indexes() if name is None else [db.index(name).status()]
    if output_format != "table":
        output.show(simsearch.Status._fields, statuses, output_format)
        return

    readable = [status._asdict() | {"size": _size(status.size)} for status in statuses]
    if name is None:
        columns = ["name", "state", "rows", "size", "language", "source"]
        if not output.show(columns, ([row[column] for column in columns] for row in readable), "table"):
            output.remark("No index yet. Make one with add or attach.")
        for orphan in sorted(set(db.stored_texts()) - {status.name for status in statuses}):
            output.remark(f'The texts of the dropped index "{orphan}" are still stored.')
    else:
        rows = [(field, [value]) for field, value in readable[0].items() if value is not None]
        output.show(["field", "value"], rows, "table")
    for status in statuses:
        if status.problem:
            output.tell(f"{status.name}: {status.problem}")
        elif status.needs_maintenance:
            output.tell(f"{status.name}: maintain would make queries faster.")


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


@common.command("simsearch drop essays --delete-texts")
@common.name_argument()
@click.option("--delete-texts", is_flag=True, help="Also delete the texts that add stored.")
@click.option("--if-exists", is_flag=True, help="Succeed if there is no such index.")
@common.wait_option
def drop(name: str, **given: Any) -> None:
    """Remove an index. An attached table is never touched."""
    with progress_bar() as progress:
        kept = common.open_index(name).drop(progress=progress, **given)
    if kept:
        output.tell(f"Its stored texts ({kept:,}) are kept. To delete them, drop it with --delete-texts.")


COMMANDS = (attach, rebuild, maintain, verify, status, drop)
