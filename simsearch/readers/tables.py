"""What CSV files and spreadsheets share: finding the header, and naming the cells beneath it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from simsearch.readers.layout import find_layout, fold, missing
from simsearch.readers.model import Problem, ReadOptions, Record, UnreadableError
from simsearch.readers.streams import unify_line_ends

HEAD = 50  # the header is among this many first rows

# Where a row was read, and its cells.
Row = tuple[str, list[str]]


def table_records(
    rows: Iterator[Row | Problem], options: ReadOptions | None, *, ragged: bool = False
) -> Iterator[Record | Problem]:
    """Finds the header at once, and returns the records under it.

    The header is the first row with the key and text fields of `options`, or without `options` the first
    row of the table's usual width. Only in a `ragged` table may a row end wherever it likes.
    """
    rows = (row for row in rows if isinstance(row, Problem) or filled(row[1]))
    head = list(islice(rows, HEAD))
    cells = [[] if isinstance(row, Problem) else row[1] for row in head]
    if not head:
        raise UnreadableError("it is empty, with not even a header")
    at = next((at for at, row in enumerate(cells) if options and is_header(row, options)), None)
    if at is None:
        width, _ = usual_width([filled(row) for row in cells])
        at = next(at for at, row in enumerate(cells) if filled(row) >= width)
    if not cells[at]:
        return (row for row in chain(head, rows) if isinstance(row, Problem))

    header = [fold(cell) for cell in cells[at]]
    needed = _cells_needed(header, options) if options else 0
    body = chain(head[at + 1 :], rows)
    return _name_cells(map(_unify, body) if options else body, header, needed, ragged)


def is_header(cells: Sequence[str], options: ReadOptions) -> bool:
    try:
        _cells_needed([fold(cell[:200]) for cell in cells], options)
    except UnreadableError:
        return False
    return True


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell and not cell.isspace())


def usual_width(widths: Sequence[int]) -> tuple[int, int]:
    """The commonest width above 1, if there is one, and how many rows have it."""
    counts = Counter(width for width in widths if width > 1)
    return max(counts.items(), key=lambda entry: entry[::-1], default=(max(widths, default=0), 0))


def _cells_needed(header: list[str], options: ReadOptions) -> int:
    """How long a row must be to reach its key and text."""
    names = [name for name in header if name]
    layout = find_layout(names, options)
    if layout.absent:
        raise missing("text", min(layout.absent), names)
    return 1 + max(at for at, name in enumerate(header) if name in (layout.key, layout.title, *layout.text))


def _unify(row: Row | Problem) -> Row | Problem:
    """A document must not count as changed because its file was saved with other line ends."""
    return row if isinstance(row, Problem) else (row[0], [unify_line_ends(cell) for cell in row[1]])


def _name_cells(
    rows: Iterator[Row | Problem], header: list[str], needed: int, ragged: bool
) -> Iterator[Record | Problem]:
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        origin, cells = row
        if not ragged and (len(cells) < needed or filled(cells[len(header) :])):
            yield Problem(
                origin,
                f"the row has {len(cells)} cells and the header {len(header)}; "
                "a cell that holds a separator or a line break needs double quotes around it",
            )
        elif not _repeats(header, cells):
            record: dict[str, str] = {}
            for number, (name, cell) in enumerate(zip_longest(header, cells, fillvalue=""), 1):
                if name and name not in record:
                    record[name] = cell.strip()
                elif cell.strip():
                    record[f"column {number}"] = cell.strip()
            yield origin, record


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Files joined end to end have their header in the middle too."""
    return len(header) > 1 and all(
        fold(cell[:200]) == name for name, cell in zip_longest(header, cells, fillvalue="")
    )
