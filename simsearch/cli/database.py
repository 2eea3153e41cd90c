"""Commands for the database and the shell: install, uninstall, sql, psql, server and completion."""

import os

import click

from simsearch.cli import common, output


@common.command("simsearch --db postgresql:///shop install")
def install() -> None:
    """Create or upgrade the simsearch schema."""
    common.open_database().install()
    output.remark("The schema is up to date.")


@common.command("simsearch --db postgresql:///shop uninstall")
@click.option("--delete-texts", is_flag=True, help="Also delete the texts that add stored.")
def uninstall(delete_texts: bool) -> None:
    """Remove the schema and every index. Your own tables stay."""
    db = common.open_database()
    db.uninstall(delete_texts=delete_texts)
    if kept := db.stored_texts():
        output.tell(f"The stored texts of {', '.join(kept)} are kept. To delete them, add --delete-texts.")


@common.command("simsearch sql | psql --set ON_ERROR_STOP=1 shop")
def sql() -> None:
    """Print the install script, for psql or a migration tool."""
    from simsearch import schema

    click.echo(schema.script().encode())


@common.command(
    "simsearch psql -c 'SELECT name, rows FROM simsearch.indexes'",
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def psql(arguments: tuple[str, ...]) -> None:
    """Open psql on the database. Arguments are passed on to it."""
    import shutil

    from psycopg.conninfo import make_conninfo

    from simsearch import embedded
    from simsearch.client.database import named_url
    from simsearch.client.link import parse_url

    url = named_url(common.database_url())
    program = (url and shutil.which("psql")) or os.fspath(embedded.psql_path())
    address = parse_url(url or embedded.url())
    # Any user of the machine can read a command's arguments.
    secret = {"PGPASSWORD": address.pop("password")} if "password" in address else {}
    os.execve(program, [program, "--dbname", make_conninfo(**address), *arguments], {**os.environ, **secret})


@click.group(cls=common.Group, example='psql "$(simsearch server url)"')
def server() -> None:
    """Reach or stop the embedded server."""


@server.command(example='pg_dump "$(simsearch server url)" > backup.sql')
def url() -> None:
    """Print the embedded server's URL, starting it if need be."""
    from simsearch import embedded

    click.echo(embedded.url())


@server.command(example="simsearch server stop")
def stop() -> None:
    """Stop the embedded server. Its data stays."""
    from simsearch import embedded

    output.remark("Stopped." if embedded.stop() else "The server is not running.")


@common.command('eval "$(simsearch completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a script for completion in the shell."""
    from click.shell_completion import shell_complete

    root = click.get_current_context().find_root().command
    shell_complete(root, {}, "simsearch", "_SIMSEARCH_COMPLETE", f"{shell}_source")


COMMANDS = (install, uninstall, sql, psql, server, completion)
