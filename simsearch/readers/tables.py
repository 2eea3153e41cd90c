"""What CSV files and spreadsheets share: finding the header, and naming the cells beneath it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from simsearch.readers.layout import find_layout, fold, missing
from simsearch.readers.model import Problem, ReadOptions, Record, UnreadableError
from simsearch.readers.streams import unify_line_ends

HEAD = 50  # the header is among this many first rows
_TOTALS = ("total", "totals", "grand total")

# Where a row was read, and its cells.
Row = tuple[str, list[str]]


def table_records(
    rows: Iterator[Row | Problem], options: ReadOptions, *, ragged: bool = False
) -> Iterator[Record | Problem]:
    """Finds the header at once, and returns the records under it.

    The header is the first row with the key and text fields. Only in a `ragged` table may a row end
    wherever it likes.
    """
    rows = (row for row in rows if isinstance(row, Problem) or filled(row[1]))
    head = list(islice(rows, HEAD))
    cells = [[] if isinstance(row, Problem) else row[1] for row in head]
    if not head:
        raise UnreadableError("it is empty, with not even a header")
    at = next((at for at, row in enumerate(cells) if is_header(row, options)), None)
    if at is None:
        # The first row that is mostly filled has the fields that the refusal will list.
        width, _ = usual_width([filled(row) for row in cells])
        at = next((at for at, row in enumerate(cells) if filled(row) > width / 2), 0)
    if not cells[at]:
        return (row for row in chain(head, rows) if isinstance(row, Problem))

    header = [fold(cell) for cell in cells[at]]
    columns = _columns(header, options)
    body = (_as_document(row, columns) for row in chain(head[at + 1 :], rows))
    return chain(_misplaced(head[:at], columns), _name_cells(body, header, max(columns) + 1, ragged))


def is_header(cells: Sequence[str], options: ReadOptions) -> bool:
    try:
        _columns([fold(cell[:200]) for cell in cells], options)
    except UnreadableError:
        return False
    return True


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell and not cell.isspace())


def usual_width(widths: Sequence[int]) -> tuple[int, int]:
    """The commonest width above 1, if there is one, and how many rows have it."""
    counts = Counter(width for width in widths if width > 1)
    return max(counts.items(), key=lambda entry: entry[::-1], default=(max(widths, default=0), 0))


def _columns(header: list[str], options: ReadOptions) -> list[int]:
    """The position of the key, then those of the title and text."""
    names = [name for name in header if name]
    layout = find_layout(names, options)
    if layout.absent:
        raise missing("text", min(layout.absent), names)
    return [header.index(str(name)) for name in (layout.key, layout.title, *layout.text) if name]


def _misplaced(rows: list[Row | Problem], columns: list[int]) -> Iterator[Problem]:
    """Rows above the header are titles. Those with a key and a text may be records, moved there by a sort."""
    for row in rows:
        if not isinstance(row, Problem) and len(row[1]) > max(columns):
            key, *texts = _pick(row[1], columns)
            if key and filled(texts):
                yield Problem(row[0], "a row above the header is no document", skipped=True, keys=[key])


def _pick(cells: list[str], columns: list[int]) -> list[str]:
    return [cells[at].strip() if at < len(cells) else "" for at in columns]


def _as_document(row: Row | Problem, columns: list[int]) -> Row | Problem:
    if isinstance(row, Problem):
        return row
    origin, cells = row
    key, *texts = _pick(cells, columns)
    if not filled(texts) and fold(key).removesuffix(":") in _TOTALS:
        return Problem(origin, "a row of totals is no document", skipped=True, keys=[key])
    # A document must not count as changed because its file was saved with other line ends.
    return origin, [unify_line_ends(cell) for cell in cells]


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
                f"the header has {len(header)} cells and this row {len(cells)}; "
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
