"""Records from the sheets of an xlsx workbook, each cell as the text that a CSV copy would hold."""

import datetime
import io
import re
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from simsearch.readers import limits
from simsearch.readers.libraries import check_package, reading
from simsearch.readers.model import Problem, ReadOptions, Record, UnreadableError
from simsearch.readers.tables import Row, table_records

_LAST_ROW = 1_048_576
_NOT_CALCULATED = "a formula has no saved result; open the workbook in a spreadsheet program and save it"
_ZERO_PADDED = re.compile(r"0+(\\?[- ]0+)*")  # 000, or 00000\-0000


class _Sheet(NamedTuple):
    origin: str
    visible: bool
    rows: Callable[[], Iterator[Row | Problem]]


def excel_records(data: bytes, source: str, options: ReadOptions) -> Iterator[Record | Problem]:
    """Reads every visible sheet that has the header. The others are a fault only if none has it."""
    passed_over = []
    found = False
    with reading("xlsx"):
        for sheet in _sheets(data, source):
            try:
                if not sheet.visible:
                    raise UnreadableError("the sheet is hidden")
                records = table_records(sheet.rows(), options, ragged=True)
            except UnreadableError as error:
                passed_over.append((sheet, error.message))
                continue
            found = True
            yield from records

    if not found and not passed_over:
        raise UnreadableError("every sheet is empty")
    for sheet, message in passed_over:
        yield Problem(sheet.origin, message, skipped=found, keys=_cells(sheet))


def excel_rows(data: bytes, source: str) -> Iterator[Row | Problem]:
    """The rows of the first visible sheet that has any."""
    with reading("xlsx"):
        if sheet := next((sheet for sheet in _sheets(data, source) if sheet.visible), None):
            yield from sheet.rows()


def _sheets(data: bytes, source: str) -> Iterator[_Sheet]:
    """The sheets that are not empty."""
    check_package(data, limits.WORKBOOK, limits.WORKBOOK)
    formulas = cache(lambda: _load(data, results=False))
    for sheet in _load(data, results=True).worksheets:
        origin = f"{source}, sheet {sheet.title!r}"
        rows = partial(_rows, sheet, origin, formulas)
        if any(rows()):
            yield _Sheet(origin, sheet.sheet_state == "visible", rows)


def _cells(sheet: _Sheet) -> Iterator[str]:
    """With no header to go by, any cell may be a key."""
    with reading("xlsx"):
        for row in sheet.rows():
            if isinstance(row, Problem):
                raise UnreadableError(row.message)
            yield from (cell.strip() for cell in row[1] if 0 < len(cell.strip()) <= limits.KEY)


def _load(data: bytes, *, results: bool) -> Any:
    import openpyxl

    # It warns of styles and extensions that it would lose on saving.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results, keep_links=False)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # a wrong declared size would hide rows
    return workbook


def _rows(sheet: Any, origin: str, formulas: Callable[[], Any]) -> Iterator[Row | Problem]:
    """The rows that hold something."""
    from openpyxl.cell.read_only import EMPTY_CELL

    # A formula that was never calculated looks like a blank cell; only a second reading tells them apart.
    typed_rows = None
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_ROW:
            raise limits.exceeded("a sheet", _LAST_ROW, "rows")
        shown = ["" if cell.value is None else _as_shown(cell) for cell in cells]
        blanks = [at for at, cell in enumerate(cells) if cell is not EMPTY_CELL and _is_blank(cell)]
        if blanks:
            typed_rows = typed_rows or enumerate(formulas()[sheet.title].iter_rows(), 1)
            typed = next(row for at, row in typed_rows if at == number)
            if any(typed[at].data_type == "f" for at in blanks):
                yield Problem(f"{origin}, row {number}", _NOT_CALCULATED)
                continue
        if any(shown):
            yield f"{origin}, row {number}", shown


def _is_blank(cell: Any) -> bool:
    return cell.value is None and cell.data_type == "n"


def _as_shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, float):
        if not value.is_integer():
            return f"{value:.15g}"
        value = int(value)
    if isinstance(value, int) and value >= 0 and _ZERO_PADDED.fullmatch(cell.number_format):
        return _pad(str(value), cell.number_format.replace("\\", ""))
    return str(value)


def _pad(number: str, pattern: str) -> str:
    """A key typed as 007 is often stored as 7, under the format 000."""
    digits = list(number)
    shown = [digits.pop() if mark == "0" and digits else mark for mark in reversed(pattern)]
    return "".join([*digits, *reversed(shown)])
