"""The background process that is the server's parent, and stops it once nobody uses it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from simsearch.embedded import cluster
from simsearch.embedded.folder import Folder
from simsearch.errors import Error

_ACTIVITY = """
    SELECT (SELECT count(*) FROM pg_stat_activity WHERE backend_type IN ('client backend', 'walsender')),
           (SELECT sum(sessions) FROM pg_stat_database)
"""


def keep(folder: Folder, lock: int, idle_seconds: float) -> None:
    with cluster.running(folder, lock) as postgres:
        signal.signal(signal.SIGTERM, lambda *_: postgres.send_signal(signal.SIGINT))
        try:
            _wait_until_idle(folder, postgres, idle_seconds)
        finally:
            postgres.send_signal(signal.SIGINT)


def _wait_until_idle(folder: Folder, postgres: subprocess.Popen[bytes], idle_seconds: float) -> None:
    """Return when the server has ended, or has been told to."""
    sessions_before = 0
    while not _ends_within(postgres, idle_seconds / 10):
        connected, sessions = _activity(folder)
        # Our own look counts as one connection and one session.
        if connected > 1 or sessions > sessions_before + 1:
            folder.mark_used()
        sessions_before = sessions
        if folder.idle_seconds() > idle_seconds and _stop_unless_wanted(folder, postgres, idle_seconds):
            return


def _stop_unless_wanted(folder: Folder, postgres: subprocess.Popen[bytes], idle_seconds: float) -> bool:
    try:
        with folder.turn(wait=False):
            if folder.idle_seconds() <= idle_seconds:
                return False
            postgres.send_signal(signal.SIGINT)
            postgres.wait()
            return True
    except BlockingIOError:
        return False


def _ends_within(postgres: subprocess.Popen[bytes], seconds: float) -> bool:
    try:
        postgres.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True


def _activity(folder: Folder) -> tuple[int, int]:
    """How many clients are connected, and how many sessions there have ever been."""
    import psycopg

    if postmaster := folder.postmaster():
        try:
            with psycopg.connect(postmaster.url) as connection:
                [(connected, sessions)] = connection.execute(_ACTIVITY)
                return connected, sessions
        except psycopg.OperationalError:
            # A server that turns us away, because it is full or recovering, is not idle.
            if postmaster.socket.exists():
                folder.mark_used()
    return 0, 0


if __name__ == "__main__":
    # The command that started us waits for this process only, and is left with no child to reap.
    if os.fork():
        os._exit(0)
    path, lock, idle_seconds = sys.argv[1:]
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    try:
        keep(Folder(Path(path)), int(lock), float(idle_seconds))
    except (Error, OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
