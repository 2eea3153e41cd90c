"""A progress bar on stderr, when that is a terminal and the work takes a while."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simsearch.client.results import Progress

_DELAY_SECONDS = 0.5
_REDRAW_SECONDS = 0.2


class _Bar:
    """Drawn by a thread of its own, so that its clock runs while the server is busy."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.latest: tuple[str, int, int | None] | None = None
        self._drawn: Any = None

    def report(self, step: str, done: int, total: int | None) -> None:
        self.latest = step, done, total

    def draw_until(self, finished: Event, unit: str) -> None:
        finished.wait(_DELAY_SECONDS)
        while not finished.is_set():
            with self.lock:
                if self.latest:
                    self._draw(*self.latest, unit)
            finished.wait(_REDRAW_SECONDS)
        with self.lock:
            self._close()

    def wipe(self) -> None:
        if self._drawn is not None:
            self._drawn.clear()

    def _draw(self, step: str, done: int, total: int | None, unit: str) -> None:
        from tqdm import tqdm

        layout = None if done or total else "{desc}… {elapsed}"
        if self._drawn is None or self._drawn.desc != step:
            self._close()
            self._drawn = tqdm(desc=step, unit=f" {unit}", initial=done, bar_format=layout, leave=False)
        self._drawn.n, self._drawn.total, self._drawn.bar_format = done, total, layout
        self._drawn.refresh()

    def _close(self) -> None:
        if self._drawn is not None:
            self._drawn.close()
        self._drawn = None


_bar = _Bar()


@contextmanager
def progress_bar(unit: str = "rows") -> Iterator[Progress]:
    """Yields a callback for the library's `progress`. The bar is wiped when the block ends."""
    finished = Event()
    painter = Thread(target=_bar.draw_until, args=(finished, unit), daemon=True)
    _bar.latest = None
    if sys.stderr.isatty():
        painter.start()
    try:
        yield _bar.report
    finally:
        finished.set()
        if painter.is_alive():
            painter.join()


@contextmanager
def above_the_bar() -> Iterator[None]:
    """For writing whole lines to the terminal."""
    with _bar.lock:
        _bar.wipe()
        yield
