"""Commands that ask an index: search, similar, explain, keywords, pairs and groups."""

from __future__ import annotations

from typing import Any

import click
from click.core import ParameterSource

import simsearch
from simsearch.cli import common, output, texts
from simsearch.cli.hits import show_hits
from simsearch.cli.progress import progress_bar

_RANKING = ("measure", "top", "min_score", "alpha", "budget", "where", "among", "tenant", "excerpt")

_top_options = common.options(
    click.option("--top", type=int, default=10, show_default=True, help="How many to show."),
    click.option("--all", "everything", is_flag=True, help="Show all, not just the top."),
)
_file_option = click.option(
    "--file", type=click.Path(readable=False, allow_dash=True), help="Take the text from a document."
)
_ranking_options = common.options(
    click.option("--measure", help=f"{common.MEASURES} or bm25."),
    _top_options,
    click.option("--min-score", type=float, help="The lowest score to show."),
    click.option("--alpha", type=float, help="For dice: the query's share of the denominator, 0 to 1."),
    click.option("--budget", type=int, help="Read about this many postings at most, at some cost in recall."),
    common.filter_options,
    click.option("--excerpt/--no-excerpt", default=True, help="Show a passage of each hit (the default)."),
    common.format_option,
    click.option(
        "--from",
        "sources",
        multiple=True,
        type=click.Path(readable=False, allow_dash=True),
        help="First add this file or folder, with the options below. Repeatable.",
    ),
    texts.add_options,
)
_pair_options = common.options(
    click.option(
        "--min-score", type=float, default=0.8, show_default=True, help="The lowest score of a pair."
    ),
    click.option("--measure", help=f"{common.MEASURES}."),
    common.filter_options,
    common.format_option,
)


def _rank(method: str, name: str, subject: str, given: dict[str, Any]) -> None:
    """Add what `--from` names, then show the hits."""
    context = click.get_current_context()
    if not given["sources"]:
        for option in (*texts.ADD_OPTIONS, *texts.SETTINGS):
            if context.get_parameter_source(option) is ParameterSource.COMMANDLINE:
                raise click.UsageError(f"--{option.replace('_', '-')} has a meaning only with --from.")

    index, failure = common.open_index(name), None
    if given["sources"]:
        report, failure = texts.add_paths(index, given["sources"], given)
        if failure and not (report.added or report.replaced or report.unchanged):
            raise failure
        if report.added or report.replaced or report.removed:
            output.remark(texts.summary(name, report) + "\n")

    ranking = {option: given[option] for option in _RANKING} | ({"top": None} if given["everything"] else {})
    show_hits(getattr(index, method)(subject, **ranking), given["output_format"])
    if failure:
        raise failure


@common.command(
    'simsearch search news "gold shipment" --top 5 --where topic=metals',
    "simsearch search essays --file new.docx --from ~/essays",
)
@common.name_argument()
@click.argument("words", nargs=-1, metavar="[TEXT]")
@_file_option
@_ranking_options
def search(name: str, words: tuple[str, ...], file: str | None, **given: Any) -> None:
    """Find the documents most like a text or a file."""
    if bool(words) == (file is not None):
        raise click.UsageError("Give either TEXT or --file.")
    if words == ("-",):
        file = "-"
    _rank(
        "search", name, " ".join(words) if file is None else common.read_text(file, given["encoding"]), given
    )


@common.command("simsearch similar essays 2024/anna.docx --measure overlap")
@common.name_argument()
@click.argument("subject", metavar="KEY")
@_ranking_options
def similar(name: str, subject: str, **given: Any) -> None:
    """Find the documents most like one in the index."""
    _rank("similar_to", name, subject, given)


@common.command('simsearch explain news "gold silver truck" D2', "simsearch explain news D1 D3 --pair")
@common.name_argument()
@click.argument("text", nargs=-1, metavar="[TEXT]")
@click.argument("key")
@click.option("--pair", is_flag=True, help="TEXT is the key of another document.")
@_file_option
@click.option("--encoding", default="utf-8", show_default=True, help="The encoding of a text file.")
@common.tenant_option
@common.format_option
def explain(
    name: str,
    text: tuple[str, ...],
    key: str,
    pair: bool,
    file: str | None,
    encoding: str,
    tenant: str | None,
    output_format: str,
) -> None:
    """Show why a text, or a document, matches a document.

    Each shared term has a line: its weight on both sides, their product, and its share of the total.
    """
    if bool(text) == (file is not None) or (pair and len(text) != 1):
        raise click.UsageError("Before KEY, give a text, or --file, or another key with --pair.")
    query = " ".join(text) if file is None else common.read_text(file, encoding)
    index = common.open_index(name)
    terms = (index.explain_pair if pair else index.explain)(query, key, tenant=tenant)

    if output_format != "table" or not output.on_terminal():
        output.show(simsearch.Contribution._fields, terms, output_format)
    elif terms:
        rows: list[output.Row] = [[*term[:-1], f"{term.share:6.1%}"] for term in terms]
        total = ["total", None, None, sum(term.product for term in terms), "100.0%"]
        output.show(["term", query if pair else "query", key, "product", " share"], [*rows, total], "table")
    else:
        output.tell("No term is shared." + ("" if pair or file else " To compare two keys, add --pair."))


@common.command("simsearch keywords essays 2024/anna.docx --top 20")
@common.name_argument()
@click.argument("key")
@_top_options
@common.tenant_option
@common.format_option
def keywords(name: str, key: str, top: int, everything: bool, tenant: str | None, output_format: str) -> None:
    """Show a document's heaviest terms."""
    terms = common.open_index(name).keywords(key, top=None if everything else top, tenant=tenant)
    if not output.show(simsearch.Term._fields, terms, output_format):
        output.remark("The document has no terms.")


@common.command("simsearch pairs essays --min-score 0.7 --format csv > copies.csv")
@common.name_argument()
@_pair_options
def pairs(name: str, output_format: str, **scope: Any) -> None:
    """List every pair of near-duplicates.

    With --where or --among, at least one side of each pair passes the filter.
    """
    with progress_bar("parts") as progress:
        found = common.open_index(name).pairs(progress=progress, **scope)
        any_pair = output.show(simsearch.Pair._fields, found, output_format)
    if not any_pair:
        output.remark(f"No pair scores {scope['min_score']:g} or more.")


@common.command("simsearch groups news --min-score 0.9")
@common.name_argument()
@_pair_options
def groups(name: str, output_format: str, **scope: Any) -> None:
    """List groups of near-duplicates.

    A group is the documents that pairs connect. Its smallest key represents it.
    """
    with progress_bar() as progress:
        progress("Comparing", 0, None)
        members = common.open_index(name).groups(**scope)
    if not output.show(simsearch.Member._fields, members, output_format):
        output.remark(f"No pair scores {scope['min_score']:g} or more.")


COMMANDS = (search, similar, explain, keywords, pairs, groups)
