"""Start, find and stop the server of one home folder. Finding a running one reads a few small files."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from simsearch.embedded.folder import SCRATCH_PREFIX, Folder
from simsearch.errors import ConnectionFailedError

IDLE_SECONDS = 15 * 60

# Long enough for recovery after a crash in the middle of a large load.
_PATIENCE_SECONDS = 600


class Server:
    def __init__(self, home: Path, idle_seconds: float = IDLE_SECONDS) -> None:
        # The home may be any folder of the user's, so everything goes into a private one of our own making.
        self.folder = Folder(home.resolve() / "server")
        self._idle_seconds = idle_seconds

    def url(self) -> str:
        with self._turn():
            launched = False
            while True:
                if lock := self.folder.claim():
                    with lock:
                        if launched:
                            raise self._failure("did not start")
                        self._launch(lock)
                    launched = True
                elif (postmaster := self.folder.postmaster()) and postmaster.ready:
                    break
                self._pause("start")
            if not postmaster.socket.exists():
                raise ConnectionFailedError(
                    f"the embedded server runs, but its socket {postmaster.socket} has gone",
                    "Run 'simsearch server stop' and try again.",
                )
            self.folder.mark_used()
            return postmaster.url

    def stop(self) -> bool:
        if not self.folder.path.exists():
            return False
        with self._turn():
            was_running = False
            while self.folder.is_alive():
                if not was_running and (postmaster := self.folder.postmaster()):
                    os.kill(postmaster.pid, signal.SIGINT)
                    was_running = True
                self._pause("stop")
            return was_running

    @contextmanager
    def _turn(self) -> Iterator[None]:
        path = self.folder.path
        hint = "Point SIMSEARCH_HOME at a folder of your own."
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if path.stat().st_uid != os.geteuid():
                raise ConnectionFailedError(f"the embedded server's folder {path} is another user's", hint)
            with self.folder.turn():
                self._deadline = time.monotonic() + _PATIENCE_SECONDS
                yield
        except OSError as error:
            message = f"the embedded server cannot use {error.filename or path}: {error.strerror}"
            raise ConnectionFailedError(message, hint) from error

    def _launch(self, lock: IO[str]) -> None:
        import subprocess

        from simsearch.embedded import binaries

        # Missing programs are reported from here, where the error can reach the user whole.
        binaries.bin_folder(self.folder.major() if self.folder.data.exists() else binaries.NEWEST_MAJOR)
        # We hold the lock, so a server that we started is dead, whichever process has its pid by now.
        # One that was started by hand keeps its file, and PostgreSQL refuses to start a second.
        if (postmaster := self.folder.postmaster()) and postmaster.socket_folder.startswith(SCRATCH_PREFIX):
            self.folder.pid_file.unlink()
        arguments = [str(self.folder.path), str(lock.fileno()), str(self._idle_seconds)]
        with self.folder.log.open("w") as log:
            subprocess.run(
                [sys.executable, "-m", "simsearch.embedded.keeper", *arguments],
                cwd=Path(__file__).parents[2],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )

    def _pause(self, goal: str) -> None:
        if time.monotonic() > self._deadline:
            raise self._failure(f"did not {goal} in {_PATIENCE_SECONDS} seconds")
        time.sleep(0.01)

    def _failure(self, what: str) -> ConnectionFailedError:
        last_lines = self.folder.log.read_text(errors="replace").strip().splitlines()[-4:]
        return ConnectionFailedError(
            "\n".join([f"the embedded server {what}:", *last_lines]), f"Its log is {self.folder.log}"
        )
