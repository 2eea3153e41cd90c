"""The `simsearch` command. It parses arguments and prints; the library does the work.

No module here imports the library's heavy parts at its top, so that `--help` starts at once.
"""

import io
import sys
from typing import Any

import click

from simsearch.cli import database, indexes, queries, study, texts
from simsearch.cli.common import Group
from simsearch.cli.output import tell
from simsearch.errors import Error
from simsearch.version import __version__

INTERRUPTED = 130


class _Main(Group):
    """Turns every failure that is not a bug into one message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            raise
        except Error as error:
            tell(f"Error: {error}")
            ctx.exit(1)
        except OSError as error:
            tell(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
            # Python would try again to write what is buffered, and complain again.
            sys.stdout = io.StringIO()
            ctx.exit(1)
        except KeyboardInterrupt as advice:
            tell(f"Interrupted. {advice}".strip())
            ctx.exit(INTERRUPTED)


@click.group(
    "simsearch",
    cls=_Main,
    example='simsearch search essays "gold shipment" --from ~/essays',
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--db",
    metavar="URL",
    help="The PostgreSQL database. Default: $SIMSEARCH_DB, else a private embedded server.",
)
@click.version_option(__version__, message="simsearch %(version)s")
def main(db: str | None) -> None:
    """Exact TF-IDF document similarity inside PostgreSQL."""


for _command in (*texts.COMMANDS, *queries.COMMANDS, *study.COMMANDS, *indexes.COMMANDS, *database.COMMANDS):
    main.add_command(_command)
