import gzip
import json

import pytest

from simsearch.errors import InputError
from simsearch.readers import Problem, ReadOptions, formats, read_paths, read_rows
from simsearch.readers.streams import open_bytes

CLEAN = 'id,title,text,topic\n007,Gold,"Shipped, at\nlast",metal\n8,,Café,food\n'
EXPECTED = [("007", "Gold", "Shipped, at\nlast", {"topic": "metal"}), ("8", None, "Café", {"topic": "food"})]


def separated_by(separator):
    return CLEAN.replace(",", separator).replace(f"Shipped{separator}", "Shipped,")


VARIATIONS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "semicolons": separated_by(";"),
    "tabs": separated_by("\t"),
    "bars": separated_by("|"),
    "spaces after commas": separated_by(", "),
    "sep line": "\ufeffsep=^\r\n" + separated_by("^"),
    "title above": "Shipments, by week\n\nMarch,,,\n" + CLEAN,
    "title above semicolons": "Shipments, March\n" + separated_by(";"),
    "empty rows": "\n,,,\n" + CLEAN.replace("\n8", "\n\n , ,,\n8") + ",,,\n\n",
    "header's case and spaces": CLEAN.replace("id,title,text,topic", " ID ,Title,TEXT\u00a0,Topic "),
    "trailing separators": CLEAN.replace("topic", "topic,").replace("metal", "metal,,"),
    "two files joined": CLEAN.replace("\n8", "\n\ufeffid,title,text,topic\n8"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", ["a.csv", "A.TSV", "a.Csv.GZ"])
@pytest.mark.parametrize("variation", VARIATIONS)
def test_variations_read_as_the_clean_file(read, name, variation):
    assert read.documents(name, VARIATIONS[variation]) == EXPECTED


def test_origin_is_the_line_on_which_a_row_starts(read):
    results = read.results("a.csv", "sep=,\nReport\n" + CLEAN)
    assert [result.origin for result in results] == ["a.csv, line 4", "a.csv, line 6"]


def test_very_long_cell(read):
    text = "gold, silver\n" * 50_000 + "x" * 200_000
    assert read.text("a.csv", f'id,text\n1,"{text}"\n') == text


def test_fields_chosen_by_option(read):
    content = "Ticket No;Subject;Body;Title\n5;Late;Where is it?;Dr\n"
    assert read.documents("a.csv", content, key="ticket_no", text=("Subject", "body")) == [
        ("5", None, "Late\n\nWhere is it?", {"title": "Dr"})
    ]


def test_unnamed_and_repeated_columns_are_kept(read):
    assert read.documents("a.csv", ",id,text,note,note,last\n0,a,gold,x,y\n") == [
        ("a", None, "gold", {"column 1": "0", "note": "x", "column 5": "y", "last": ""})
    ]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Report\nname;text\na;b\n", {}, "no field 'id' for the key; the fields found are 'name', 'text'"),
        ("id,title,body\n1,a,b\n", {}, "the fields found are 'id', 'title', 'body'; choose with --text"),
        ("id,title,body\n1,a,b\n", {"text": ("title", "bdoy")}, "no field 'bdoy' for the text"),
        ("id,text,Text\n1,a,b\n", {}, "2 fields are named 'text'"),
        ("\n", {}, "it is empty"),
        (",,\n", {}, "it is empty"),
    ],
)
def test_a_header_that_does_not_serve_gives_no_document(read, content, options, message):
    [problem] = read.results("a.csv", content, **options)
    assert message in problem.message


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,gold, silver", "the header has 2 cells and this row 3"),
        ("the rest of a line", "the header has 2 cells and this row 1"),
        ('2,"gold" bars', "a quote is left open"),
        (",gold", "the key is empty"),
    ],
)
def test_a_bad_row_costs_only_itself(read, row, message):
    first, problem, last = read.results("a.csv", f"id,text\n1,a\n{row}\n3,c\n")
    assert (first.key, problem.origin, last.key) == ("1", "a.csv, line 3", "3")
    assert message in problem.message


def test_an_open_quote_names_the_lines_it_swallowed(read):
    problem = read.problem("a.csv", 'id,text\n1,"a\n2,b\n3,c\n')
    assert problem.startswith("a.csv, line 2: a quote is left open")
    assert "as far as line 4" in problem


def test_quotes_are_text_in_an_unquoted_tsv(read):
    documents = read.documents("a.tsv", 'id\ttext\n1\t"Go," he said\n2\t"Never closed\n3\t5" nail\n')
    assert [text for _, _, text, _ in documents] == ['"Go," he said', '"Never closed', '5" nail']


def test_a_row_of_totals_is_skipped(read):
    kept, total = read.results("a.csv", "id,text,price\ntotal,An essay on totals,2\nTotal:,,2\n")
    assert kept.key == "total"
    assert total == Problem("a.csv, line 3", "a row of totals is no document", skipped=True)


def test_a_record_above_the_header_is_reported(read):
    moved, below = read.results("a.csv", "Report\na,gold\nid,text\nz,silver\n")
    assert moved == Problem("a.csv, line 2", "a row above the header is no document", skipped=True)
    assert (list(moved.keys), below.key) == (["a"], "z")


@pytest.mark.parametrize("row", ['x,y,"0,5"', "x;y;0,5", "x\ty\t0,5", "x ; y;0,5;;"])
def test_rows_need_no_header(read, row):
    path = read.save("a.txt", f"\ufeff# ratings\n\n{row}\r\n")
    assert list(read_rows(path)) == [("a.txt, line 3", ["x", "y", "0,5"])]


def test_a_bad_row_is_an_error(read):
    with pytest.raises(InputError, match=r"a\.csv, line 2: a quote is left open"):
        list(read_rows(read.save("a.csv", 'a,b\n1,"2\n')))


def test_csv_spectrum(data):
    paths = sorted((data / "csv-spectrum" / "csvs").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        expected = json.loads((data / "csv-spectrum" / "json" / f"{path.stem}.json").read_bytes())
        with open_bytes(path) as stream:
            header, *rows = (cells for _, cells in formats.rows(stream, "csv", path.name, "utf-8") if cells)
        assert [dict(zip(header, row, strict=True)) for row in rows] == expected, path.name

        # As documents they are the same, but for line ends, which are unified.
        documents = read_paths([path], ReadOptions(key=header[0], text=(header[0],)))
        assert [{header[0]: document.text, **document.fields} for document in documents] == [
            {name: cell.replace("\r\n", "\n") for name, cell in record.items()} for record in expected
        ]
