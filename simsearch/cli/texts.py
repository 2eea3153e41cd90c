"""Commands that move texts in and out: add, remove and export."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import click

import simsearch
from simsearch.cli import common, output
from simsearch.cli.progress import progress_bar

_COUNTS = ("added", "replaced", "unchanged", "removed", "failed", "skipped")
_SKIPS_NAMED = 10
_RESUME = "The finished batches are kept. Run the command again to add the rest."

add_options = common.options(
    click.option("--key", metavar="FIELD", help="The field with a record's key. Default: id."),
    click.option(
        "--text",
        multiple=True,
        callback=common.split_list,
        metavar="FIELD,…",
        help="The fields with a record's text. Default: title and text.",
    ),
    click.option("--encoding", default="utf-8", show_default=True, help="The encoding of text files."),
    click.option(
        "--input-format", metavar="TYPE", help="Read every file as txt, md, html, csv, jsonl and so on."
    ),
    click.option("--sync", is_flag=True, help="Also remove the documents that are not in this input."),
    click.option(
        "--jobs",
        type=click.IntRange(min=1),
        default=2,
        show_default=True,
        help="How many connections write a large input.",
    ),
    common.settings_options,
)
ADD_OPTIONS = ("key", "text", "input_format", "sync", "jobs")
SETTINGS = ("language", "tf", "idf", "weights", "stop_words", "lexicon")


def add_paths(
    index: simsearch.Index, paths: Sequence[str], given: dict[str, Any]
) -> tuple[simsearch.AddReport, simsearch.IncompleteError | None]:
    """Run `add` with the values of `add_options`, naming each problem as it comes."""
    files = simsearch.Files(*paths, encoding=given["encoding"], format=given["input_format"])
    skips = 0

    def name_problem(problem: Any) -> None:
        nonlocal skips
        skips += problem.skipped
        if not problem.skipped or skips <= _SKIPS_NAMED:
            output.tell(output.printable(f"Skipped {problem}" if problem.skipped else str(problem)))

    failure = None
    try:
        with common.resumable(_RESUME), progress_bar("documents") as progress:
            report = index.add(
                files,
                key=given["key"],
                text=given["text"],
                sync=given["sync"],
                jobs=given["jobs"],
                progress=progress,
                on_problem=name_problem,
                **common.take_settings(given),
            )
    except simsearch.IncompleteError as error:
        report, failure = error.report, error
    if skips > _SKIPS_NAMED:
        output.tell(f"Skipped {skips - _SKIPS_NAMED:,} more.")
    for notice in report.notices:
        output.tell(f"Notice: {notice}")
    return report, failure


def summary(name: str, report: simsearch.AddReport) -> str:
    counts = [f"{getattr(report, kind):,} {kind}" for kind in _COUNTS if getattr(report, kind)]
    return f"{name}: {', '.join(counts) or 'nothing to add'}."


@common.command(
    "simsearch add essays ~/essays --sync",
    "simsearch add tickets tickets.xlsx --key number --text subject,body",
)
@common.name_argument()
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False, allow_dash=True))
@add_options
@common.format_option
def add(name: str, paths: tuple[str, ...], output_format: str, **given: Any) -> None:
    """Add files, folders or records to an index.

    Makes the index if it is new. Documents are added or replaced by key, and an unchanged one costs no
    write. A file's key is its path within the folder given. "-" is standard input.
    """
    report, failure = add_paths(common.open_index(name), paths, given)
    if output_format == "table":
        output.remark(summary(name, report))
    else:
        output.show(_COUNTS, [[getattr(report, kind) for kind in _COUNTS]], output_format)
    if failure:
        raise failure


@common.command("simsearch remove essays drafts/old.txt")
@common.name_argument()
@click.argument("keys", nargs=-1, required=True)
@click.option("--missing-ok", is_flag=True, help="Pass over keys that are not there.")
def remove(name: str, keys: tuple[str, ...], missing_ok: bool) -> None:
    """Remove documents by key."""
    count = common.open_index(name).remove(keys, missing_ok=missing_ok)
    output.remark(f"{name}: {count:,} removed.")


@common.command("simsearch export essays > weights.csv", "simsearch export essays texts --format json")
@common.name_argument()
@click.argument("what", type=click.Choice(["postings", "idf", "texts"]), default="postings")
@common.tenant_option
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"]),
    help="Default: a table on a terminal, otherwise CSV.",
)
def export(name: str, what: str, tenant: str | None, output_format: str | None) -> None:
    """Print an index's weights, its idf table or its texts."""
    if what == "texts" and tenant is not None:
        raise click.UsageError("Stored texts have no tenants.")
    index = common.open_index(name)
    rows: Iterable[output.Row]
    columns: Sequence[str]
    if what == "postings":
        columns, rows = simsearch.Posting._fields, index.postings(tenant=tenant)
    elif what == "idf":
        columns, rows = simsearch.TermFrequency._fields, index.idf(tenant=tenant)
    else:
        columns, rows = simsearch.StoredText._fields, index.texts()

    with progress_bar() as progress:

        def counted() -> Iterable[output.Row]:
            for number, row in enumerate(rows):
                if number % 10_000 == 0:
                    progress("Exporting", number, None)
                yield row

        output.show(columns, counted(), output_format or ("table" if output.on_terminal() else "csv"))


COMMANDS = (add, remove, export)
