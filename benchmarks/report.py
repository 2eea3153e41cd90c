"""Figures, targets and Markdown tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

Unit = Callable[[float], str]


def number(value: float) -> str:
    """Three significant digits or so, and never an exponent."""
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


def duration(seconds: float) -> str:
    return f"{number(seconds)} s" if seconds >= 1 else f"{number(seconds * 1000)} ms"


def megabytes(size: float | None) -> str:
    return "not visible" if size is None else f"{number(size / 1e6)} MB"


def times(ratio: float) -> str:
    return f"{number(ratio)} ×"


def _verdict(target: str, met: bool) -> list[str]:
    return [target, "yes" if met else "**no**"]


@dataclass
class Table:
    header: Sequence[str]
    note: str = ""
    rows: list[Sequence[str]] = field(default_factory=list)

    def add(self, *cells: str) -> None:
        self.rows.append([*cells, *[""] * (len(self.header) - len(cells))])

    def __str__(self) -> str:
        lines = [f"| {' | '.join(row)} |" for row in (self.header, *self.rows)]
        lines.insert(1, "|" + "---|" * len(self.header))
        return "\n".join(lines) + (f"\n\n{self.note}" if self.note else "")


class Comparison(Table):
    """A row sets a cost of ours, such as a time, beside another contender's or beside a limit."""

    def __init__(self, note: str = "") -> None:
        super().__init__(
            ["corpus", "work", "simsearch", "against", "its figure", "ratio", "target", "met"], note
        )

    def faster(
        self, corpus: str, work: str, ours: float, rival: str, theirs: float, target: float | None = None
    ) -> None:
        """The ratio is their time over ours."""
        ratio = theirs / ours
        verdict = _verdict(f"≥ {target:g} ×", ratio >= target) if target else []
        self.add(corpus, work, duration(ours), rival, duration(theirs), f"{times(ratio)} as fast", *verdict)

    def within(
        self,
        corpus: str,
        work: str,
        ours: float,
        rival: str,
        theirs: float,
        target: float | None = None,
        unit: Unit = duration,
    ) -> None:
        """The ratio is our cost over theirs."""
        ratio = ours / theirs
        verdict = _verdict(f"≤ {target:g} ×", ratio <= target) if target else []
        self.add(corpus, work, unit(ours), rival, unit(theirs), f"{times(ratio)} as much", *verdict)

    def at_most(
        self,
        corpus: str,
        work: str,
        ours: float | None,
        limit: float,
        unit: Unit = duration,
        beside: tuple[str, str] = ("", ""),
    ) -> None:
        if ours is None:
            self.add(corpus, work, "not visible", *beside, "", f"≤ {unit(limit)}")
        else:
            self.add(corpus, work, unit(ours), *beside, "", *_verdict(f"≤ {unit(limit)}", ours <= limit))
