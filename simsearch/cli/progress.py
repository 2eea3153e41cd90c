"""Progress bars on stderr, when that is a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simsearch.client.results import Progress

# Work that ends sooner than this shows no bar.
_DELAY_SECONDS = 0.5


@contextmanager
def progress_bar(unit: str = "rows", shown: bool = True) -> Iterator[Progress]:
    """A callback for the library's `progress`, with a bar for each step. It is wiped when the work ends."""
    if not (shown and sys.stderr.isatty()):
        yield lambda step, done, total: None
        return

    from threading import Event, Lock, Thread

    from tqdm import tqdm

    bars: dict[str, Any] = {}
    lock, finished = Lock(), Event()

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    def report(step: str, done: int, total: int | None) -> None:
        with lock:
            if step not in bars:
                close()
                bars[step] = tqdm(desc=step, unit=f" {unit}", leave=False, delay=_DELAY_SECONDS, miniters=0)
            bar = bars[step]
            bar.total, bar.bar_format = total, None if done or total else "{desc}… {elapsed}"
            bar.update(done - bar.n)

    def keep_the_clock_running() -> None:
        while not finished.wait(_DELAY_SECONDS):
            with lock:
                for bar in bars.values():
                    bar.update(0)

    clock = Thread(target=keep_the_clock_running, daemon=True)
    clock.start()
    try:
        yield report
    finally:
        finished.set()
        clock.join()
        close()
