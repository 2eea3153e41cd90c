"""The command: runs the sections and prints each as Markdown when it ends."""

import secrets
import traceback
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter

import click
import psycopg

from benchmarks import environment
from benchmarks.corpus import Corpus
from benchmarks.sections import SECTIONS
from benchmarks.workbench import Options, Run

_FEWEST_DOCUMENTS = 2_000


def _print_section(run: Run, name: str) -> bool:
    """A failure is reported at once, and costs only its own section."""
    section = SECTIONS[name]
    for bench in run.benches:
        bench.reseed(name)
    start = perf_counter()
    try:
        tables = section.measure(run)
    except Exception:
        traceback.print_exc()
        click.echo(f"## {section.title}\n\n**Failed.**\n")
        return False
    click.echo("\n\n".join([f"## {section.title}", *map(str, tables)]) + "\n")
    click.echo(f"[{name} took {perf_counter() - start:.0f} s]", err=True)
    return True


@click.command(epilog=f"Sections: {', '.join(SECTIONS)}.")
@click.option("--db", required=True, metavar="URL", help="A server with pgvector, and a superuser on it.")
@click.option(
    "--data",
    required=True,
    envvar="SIMSEARCH_DATA",
    show_envvar=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder with reuters/docs.jsonl.gz.",
)
@click.option(
    "--large",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The large corpus, as JSON Lines with id, title and text. Without it, all runs on Reuters.",
)
@click.option("--seed", type=int, default=lambda: secrets.randbelow(10**6), help="Default: a new one.")
@click.option("--queries", type=click.IntRange(min=1), default=100, show_default=True, help="For each row.")
@click.option("--only", is_flag=True, help="Run only the sections that follow.")
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)), metavar="[SECTION]...")
@click.option(
    "--limit", type=click.IntRange(min=_FEWEST_DOCUMENTS), help="Use only so many documents of each corpus."
)
@click.option(
    "--aged-documents",
    type=click.IntRange(min=_FEWEST_DOCUMENTS),
    help="Age an index of at most so many documents. Default: the whole corpus.",
)
@click.option(
    "--topn-share",
    type=click.FloatRange(0.01, 1),
    default=1.0,
    help="On the large corpus, give sparse_dot_topn this share of the rows and scale its time up.",
)
def main(
    db: str,
    data: Path,
    large: Path | None,
    seed: int,
    queries: int,
    only: bool,
    sections: tuple[str, ...],
    limit: int | None,
    aged_documents: int | None,
    topn_share: float,
) -> None:
    """Measure simsearch beside its alternatives, in scratch databases that are dropped afterwards.

    A wrong answer gives exit status 1; a missed target is only marked. Memory is measured if the server
    runs on this machine, under Linux.
    """
    if only and not sections:
        raise click.UsageError("--only needs at least one section.")
    corpora = [Corpus(data / "reuters" / "docs.jsonl.gz", False, limit)]
    if large:
        corpora.append(Corpus(large, True, limit))
    for corpus in corpora:
        if not corpus.path.is_file() or len(corpus) < _FEWEST_DOCUMENTS:
            raise click.UsageError(f"{corpus.path} must hold at least {_FEWEST_DOCUMENTS:,} documents.")
    with ExitStack() as cleanup:
        run = Run(corpora, Options(db, seed, queries, aged_documents, topn_share), cleanup)
        try:
            click.echo(f"## Setting\n\n{environment.describe(run)}\n")
        except psycopg.Error as error:
            raise click.ClickException(f"cannot use the server: {error}") from error
        failed = [
            name for name in SECTIONS if name in (sections or SECTIONS) and not _print_section(run, name)
        ]
    if failed:
        raise click.ClickException(f"these sections failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
