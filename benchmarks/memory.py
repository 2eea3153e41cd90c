"""Peak memory of a process on this machine, from Linux's /proc."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.server import Connection

_SAMPLE_SECONDS = 0.02


@dataclass
class Peak:
    """In bytes, or None if the process cannot be seen. `private` omits shared buffers and program text."""

    resident: int | None = None
    private: int | None = None

    def sample(self, pid: int) -> None:
        with suppress(OSError, KeyError):
            lines = re.findall(r"(\w+):\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
            status = {name: int(size) * 1024 for name, size in lines}
            # The kernel keeps a peak only for the total. What is shared only grows, so this never overstates.
            private = max(status["RssAnon"], status["VmHWM"] - status["RssShmem"] - status["RssFile"])
            self.resident = status["VmHWM"]
            self.private = max(self.private or 0, private)


@contextmanager
def watch(pid: int) -> Iterator[Peak]:
    peak, done = Peak(), threading.Event()

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            peak.sample(pid)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield peak
    finally:
        done.set()
        sampler.join()
        peak.sample(pid)


@contextmanager
def watch_backend(connection: Connection) -> Iterator[Peak]:
    """The peak covers the backend's whole life, so pass a new connection."""
    pid = connection.info.backend_pid
    try:
        is_local = connection.info.dbname.encode() in Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        is_local = False
    if is_local:
        with watch(pid) as peak:
            yield peak
    else:
        yield Peak()
