"""A private PostgreSQL server that starts on demand and stops when it has been idle for a while.

Its data lives in $SIMSEARCH_HOME, by default the platform's user data folder. It listens on no TCP port,
only on a socket that no other user can reach.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from simsearch.errors import MissingExtraError, UnsupportedError

if TYPE_CHECKING:
    from simsearch.embedded.server import Server

__all__ = ["psql_path", "stop", "url"]


def url() -> str:
    """The server's libpq URL. Starts it if need be, and restarts its idle time."""
    return _server().url()


def stop() -> bool:
    """Shut the server down cleanly. False if it was not running."""
    return _server().stop()


def psql_path() -> Path:
    """The psql that came with the server."""
    from simsearch.embedded import binaries

    return binaries.bin_folder(binaries.NEWEST_MAJOR) / "psql"


def _server() -> "Server":
    if os.name != "posix":
        raise UnsupportedError(
            "the embedded server runs only on Linux and macOS", "Name a server with --db or SIMSEARCH_DB."
        )
    from simsearch.embedded.server import Server

    return Server(_home())


def _home() -> Path:
    if home := os.environ.get("SIMSEARCH_HOME"):
        return Path(home).expanduser()
    try:
        from platformdirs import user_data_path
    except ImportError:
        raise MissingExtraError("the embedded server", "embedded") from None
    return user_data_path("simsearch")
