import datetime

from openpyxl.styles import Font

from simsearch.readers import Problem, read_rows
from tests.readers.files import repacked, saved, workbook, xlsx

ROWS = [["id", "text"], ["a", "gold"], ["b", "silver"]]
EXPECTED = [("a", None, "gold", {}), ("b", None, "silver", {})]
SHEET = "xl/worksheets/sheet1.xml"


def test_a_table_under_a_title_and_off_the_margin(read):
    rows = [["Report"], [], [None, " ID", "Text"], [None, "a", "gold"], [], [None, "b", "silver"]]
    assert read.documents("a.XLSX", xlsx(Data=rows)) == EXPECTED
    assert read.results("a.xlsx", xlsx(Data=rows))[1].origin == "a.xlsx, sheet 'Data', row 6"


def test_cells_read_as_text(read):
    cells = [3.0, "a_x000D_\nb", 0.1 + 0.2, True, datetime.date(2024, 3, 1), None]
    content = xlsx(Data=[["id", "text", "price", "sold", "day", "note"], cells])
    fields = {"price": "0.3", "sold": "TRUE", "day": "2024-03-01", "note": ""}
    assert read.documents("a.xlsx", content) == [("3", None, "a\nb", fields)]


def test_keys_keep_the_zeros_that_the_sheet_shows(read):
    book = workbook(Data=[["id", "text"], ["007"], [8], [12345], [1234]])
    for cell, pattern in {"A3": "000", "A4": "000", "A5": r"000\-000"}.items():
        book["Data"][cell].number_format = pattern
    assert [key for key, *_ in read.documents("a.xlsx", saved(book.save))] == [
        "007",
        "008",
        "12345",
        "001-234",
    ]


def test_every_visible_sheet_with_the_header_is_read(read):
    book = workbook(Notes=[["Read me"]], One=ROWS[:2], Empty=[], Two=ROWS[::2], Old=ROWS)
    book["Old"].sheet_state = "hidden"
    a, b, notes, old = read.results("a.xlsx", saved(book.save))
    assert (a.key, b.key, notes.origin, notes.skipped) == ("a", "b", "a.xlsx, sheet 'Notes'", True)
    assert old == Problem("a.xlsx, sheet 'Old'", "the sheet is hidden", skipped=True)


def test_no_sheet_with_the_header_is_a_failure(read):
    assert "the fields found are 'no', 'body'" in read.problem(
        "a.xlsx", xlsx(Data=[["No", "Body"], [1, "a"]])
    )
    assert read.problem("a.xlsx", xlsx(Data=[])) == "a.xlsx: every sheet is empty"


def test_a_wrong_declared_size_hides_no_row(read):
    content = repacked(xlsx(Data=ROWS), SHEET, lambda xml: xml.replace(b'ref="A1:B3"', b'ref="A1:A1"'))
    assert read.documents("a.xlsx", content) == EXPECTED


def test_a_formula_gives_its_saved_result_or_a_problem(read):
    book = workbook(Data=[["id", "text"], ["a"], ["b", "=6*7"]])
    book["Data"]["B2"].font = Font(bold=True)  # a blank cell that is in the file
    content = saved(book.save)
    assert "row 3: a formula has no saved result" in read.problem("a.xlsx", content)

    calculated = repacked(content, SHEET, lambda xml: xml.replace(b"</f><v></v>", b"</f><v>42</v>"))
    assert read.documents("a.xlsx", calculated) == [("a", None, "", {}), ("b", None, "42", {})]


def test_a_file_that_is_no_workbook(read):
    assert "not a real xlsx file" in read.problem("a.xlsx", "id,text\n")
    assert "password" in read.problem("a.xlsx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")


def test_read_rows(read):
    path = read.save("a.xlsx", xlsx(Data=[["Word", "Lemma"], ["geese", "goose"]]))
    assert [cells for _, cells in read_rows(path)] == [["Word", "Lemma"], ["geese", "goose"]]
