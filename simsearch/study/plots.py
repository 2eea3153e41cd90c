"""Draws a comparison: one measure against another, and four of them across the pairs."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from simsearch.errors import InvalidArgumentError, MissingExtraError
from simsearch.study.comparison import Comparison, PairScores

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")
# From Okabe and Ito's palette, which stays distinct under colour blindness.
_COLOURS = {"overlap": "#D55E00", "cosine": "#000000", "dice": "#0072B2", "jaccard": "#009E73"}


def check(path: str | os.PathLike[str] | None) -> None:
    """Raise now whatever would stop `plot`, before the work of a comparison is spent."""
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise MissingExtraError("A plot", "study") from None
    if path is not None and Path(path).suffix.lower() not in FORMATS:
        raise InvalidArgumentError(f"{os.fspath(path)}: a plot's name must end in {', '.join(FORMATS)}")
    if path is not None and not Path(path).parent.is_dir():
        raise InvalidArgumentError(f"{Path(path).parent}: no such folder")


def plot(comparison: Comparison, path: str | os.PathLike[str] | None = None) -> "Figure":
    """A matplotlib figure of three panels, saved if a path is given. It needs no display."""
    check(path)
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 8), layout="constrained")
    panels = figure.subplot_mosaic("ab;cc")
    _against(panels["a"], comparison.pairs, "cosine", "overlap")
    _against(panels["b"], comparison.pairs, "jaccard", "dice")
    _across(panels["c"], comparison.pairs)
    for panel in panels.values():
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color="0.92")
        panel.set_axisbelow(True)
    figure.suptitle(
        f"{len(comparison.pairs):,} pairs: {comparison.rows:,} documents and their nearest neighbours"
    )
    if path is not None:
        figure.savefig(path, dpi=110)
    return figure


def _dot_size(pairs: list[PairScores]) -> float:
    return 7 if len(pairs) > 200 else 24


def _against(panel: "Axes", pairs: list[PairScores], across: str, up: str) -> None:
    xs, ys = ([getattr(pair, measure) for pair in pairs] for measure in (across, up))
    panel.scatter(xs, ys, s=_dot_size(pairs), color=_COLOURS[up], alpha=0.5, linewidths=0)
    panel.axline((0, 0), slope=1, color="0.4", linestyle="--", linewidth=1, label="equal scores")
    panel.set(xlabel=across, ylabel=up, xlim=(0, 1.04 * max(xs) or 1), ylim=(0, 1.04 * max(ys) or 1))
    panel.set_title(f"{up.title()} against {across.title()}")
    panel.legend(loc="lower right", frameon=False)


def _across(panel: "Axes", pairs: list[PairScores]) -> None:
    ordered = sorted(pairs, key=lambda pair: pair.cosine)
    places = range(1, len(ordered) + 1)
    for measure, colour in _COLOURS.items():
        scores = [getattr(pair, measure) for pair in ordered]
        layer = 3 if measure == "cosine" else 2
        panel.scatter(
            places, scores, s=_dot_size(pairs), color=colour, linewidths=0, label=measure, zorder=layer
        )
    panel.set(
        xlabel="pairs, in the order of their cosine", ylabel="score", title="Four measures, pair by pair"
    )
    panel.set_ylim(bottom=0)
    panel.locator_params(axis="x", integer=True)
    panel.legend(loc="upper left", ncols=len(_COLOURS), markerscale=2)
