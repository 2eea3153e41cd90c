"""Commands that help to choose a measure: compare and evaluate."""

from __future__ import annotations

from typing import Any

import click
from click.core import ParameterSource

from simsearch.cli import common, output
from simsearch.cli.progress import progress_bar

_FILE = click.Path(readable=False, allow_dash=True)
_top_option = click.option(
    "--top", type=int, default=10, show_default=True, help="How many hits of each ranking count."
)
_seed_option = click.option("--seed", type=int, default=0, show_default=True, help="Chooses the sample.")

# For each kind of evidence, the options that it has no use for.
_UNUSED = {
    "queries": ("sample", "seed"),
    "label": ("depth", "encoding"),
    "ratings": ("top", "depth", "sample", "seed"),
}


@common.command(
    "simsearch compare news --plot measures.png", "simsearch compare news --scores --format csv > scores.csv"
)
@common.name_argument()
@click.option("--sample", type=int, default=100, show_default=True, help="How many documents to draw.")
@_seed_option
@_top_option
@click.option("--scores", is_flag=True, help="Print every pair's scores instead of the summary.")
@click.option("--plot", type=click.Path(dir_okay=False), help="Also draw the scores, as png, svg or pdf.")
@common.tenant_option
@common.format_option
def compare(name: str, scores: bool, plot: str | None, output_format: str, **given: Any) -> None:
    """Show how the measures' scores and rankings differ.

    Each document of a sample is paired with its top neighbours under every measure. For each two measures
    a line gives the shares of those pairs in which the first scores above, equal to and below the second,
    and the share of the top neighbours on which they agree.
    """
    from simsearch import study
    from simsearch.study import plots

    if plot is not None:
        plots.check(plot)
    with progress_bar("documents") as progress:
        comparison = study.compare(common.open_index(name), progress=progress, **given)
    if plot is not None:
        study.plot(comparison, plot)
    if scores:
        output.show(study.PairScores._fields, comparison.pairs, output_format)
    else:
        output.show(study.Contrast._fields, comparison.contrasts, output_format)
    output.remark(
        f"\n{len(comparison.pairs):,} pairs, from {comparison.rows:,} documents. "
        "A larger score is not a better ranking: evaluate tells which ranks best."
    )


@common.command(
    "simsearch evaluate papers --queries queries.jsonl --judgements qrels.tsv",
    "simsearch evaluate news --label topic",
    "simsearch evaluate essays --ratings pairs.csv",
)
@common.name_argument()
@click.option("--queries", type=_FILE, help="Records with an id and a text. Gives nDCG and MAP.")
@click.option("--judgements", "--qrels", type=_FILE, help="For --queries: rows of query id, key and grade.")
@click.option("--label", metavar="FIELD", help="A field or column of labels. Gives neighbours' precision.")
@click.option("--ratings", type=_FILE, help="Rows of two keys and a rating. Gives correlations.")
@click.option(
    "--measure",
    "measures",
    multiple=True,
    callback=common.split_list,
    metavar="MEASURE,…",
    help="Only these measures.",
)
@_top_option
@click.option("--depth", type=int, default=1000, show_default=True, help="How many hits MAP looks at.")
@click.option("--sample", type=int, default=300, show_default=True, help="For --label: how many to draw.")
@_seed_option
@click.option("--encoding", default="utf-8", show_default=True, help="The encoding of the files.")
@common.tenant_option
@common.format_option
def evaluate(name: str, output_format: str, **given: Any) -> None:
    """Find which measure ranks best on this corpus.

    It goes by judged queries, by labels, or by rated pairs, and lists the best measure first. A gap to
    the best that is smaller than the margin may be chance.
    """
    kinds = [kind for kind in _UNUSED if given[kind] is not None]
    if len(kinds) != 1 or (given["queries"] is None) != (given["judgements"] is None):
        raise click.UsageError("Give --queries with --judgements, or --label, or --ratings.")
    for option in _UNUSED[kinds[0]]:
        if click.get_current_context().get_parameter_source(option) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{option} has no meaning with --{kinds[0]}.")

    results, notices = _evaluate(name, kinds[0], given)
    for notice in notices:
        output.tell(f"Notice: {notice}")
    output.show(results[0]._fields, results, output_format)


def _evaluate(name: str, kind: str, given: dict[str, Any]) -> tuple[list[Any], list[str]]:
    from simsearch import study

    index, encoding = common.open_index(name), given["encoding"]
    options = {
        option: given[option]
        for option in ("measures", "top", "depth", "sample", "seed", "tenant")
        if option not in _UNUSED[kind]
    }
    with progress_bar({"queries": "queries", "label": "documents", "ratings": "pairs"}[kind]) as progress:
        if kind == "label":
            return study.evaluate_labels(index, given["label"], progress=progress, **options)
        if kind == "ratings":
            ratings = study.read_ratings(given["ratings"], encoding)
            return study.evaluate_ratings(index, ratings, progress=progress, **options)
        queries = study.read_queries(given["queries"], encoding)
        judgements = study.read_judgements(given["judgements"], encoding)
        return study.evaluate_queries(index, queries, judgements, progress=progress, **options)


COMMANDS = (compare, evaluate)
