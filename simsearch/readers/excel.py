"""Records from the sheets of an xlsx workbook, each cell as the text that a CSV copy would hold."""

import datetime
import re
import warnings
from collections.abc import Iterator
from typing import Any

from simsearch.readers import limits
from simsearch.readers.libraries import office_package, reading
from simsearch.readers.model import Problem, ReadOptions, Record, UnreadableError
from simsearch.readers.tables import Row, table_records

_LAST_ROW = 1_048_576
_ZERO_PADDED = re.compile(r"0+(\\?[- ]0+)*")  # 000, or 00000\-0000


def excel_records(data: bytes, source: str, options: ReadOptions | None) -> Iterator[Record | Problem]:
    """Reads every visible sheet that has the header. The others are a fault only if none has it."""
    with reading("xlsx"):
        import openpyxl

        # It warns of styles and extensions that it would lose on saving.
        warnings.filterwarnings("ignore", module=r"openpyxl\.")
        package = office_package(data, limits.WORKBOOK, limits.WORKBOOK)
        workbook = openpyxl.load_workbook(package, read_only=True, data_only=True, keep_links=False)

        passed_over = []
        found = False
        for sheet in workbook.worksheets:
            origin = f"{source}, sheet {sheet.title!r}"
            if not any(any(cells) for _, cells in _rows(sheet, origin)):
                continue
            try:
                if sheet.sheet_state != "visible":
                    raise UnreadableError("the sheet is hidden")
                records = table_records(_rows(sheet, origin), options, ragged=True)
            except UnreadableError as error:
                passed_over.append((origin, error.message))
                continue
            found = True
            yield from records

    if not found and not passed_over:
        raise UnreadableError("every sheet is empty")
    for origin, message in passed_over:
        yield Problem(origin, message, skipped=found)


def _rows(sheet: Any, origin: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs declare too few rows, and the rest would go unread
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_ROW:
            raise limits.exceeded("a sheet", _LAST_ROW, "rows")
        yield f"{origin}, row {number}", ["" if cell.value is None else _as_shown(cell) for cell in cells]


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
