"""The files by which commands, the keeper and PostgreSQL tell each other the server's state.

Both locks are flock(2) locks, which the kernel releases however their holders end, so none goes stale.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import quote

# Not "simsearch": the default search_path would put that role's tables into our schema.
SUPERUSER = "postgres"
PORT = 5432
SCRATCH_PREFIX = "/tmp/simsearch-"


class Postmaster(NamedTuple):
    """What PostgreSQL says of itself in postmaster.pid."""

    pid: int
    socket_folder: str
    ready: bool

    @property
    def socket(self) -> Path:
        return Path(self.socket_folder, f".s.PGSQL.{PORT}")

    @property
    def url(self) -> str:
        return f"postgresql://{SUPERUSER}@/postgres?host={quote(self.socket_folder)}&port={PORT}"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = path / "data"
        self.log = path / "server.log"
        self.pid_file = self.data / "postmaster.pid"
        self._turn = path / "turn.lock"
        self._alive = path / "alive.lock"

    @contextmanager
    def turn(self, wait: bool = True) -> Iterator[None]:
        """Held by whoever starts the server, stops it or hands out its URL."""
        with self._turn.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield

    def mark_used(self) -> None:
        os.utime(self._turn)

    def idle_seconds(self) -> float:
        return time.time() - self._turn.stat().st_mtime

    def claim(self) -> IO[str] | None:
        """The lock that every process of a server inherits, or None while any of them lives."""
        file = self._alive.open("a")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file

    def is_alive(self) -> bool:
        if lock := self.claim():
            lock.close()
        return lock is None

    def major(self) -> int:
        """The PostgreSQL version that made the data, and the only one that can read it."""
        return int((self.data / "PG_VERSION").read_text())

    def postmaster(self) -> Postmaster | None:
        """None until the file is complete, and once its process has gone."""
        try:
            lines = self.pid_file.read_bytes().splitlines()
            pid, _data, _started, _port, socket_folder, _address, _memory, status = lines
            os.kill(int(pid), 0)
        except (FileNotFoundError, ProcessLookupError, PermissionError, ValueError):
            return None
        return Postmaster(int(pid), os.fsdecode(socket_folder), status.strip() == b"ready")
