import gzip

import pytest

from simsearch.readers import ReadOptions, limits, read_items
from tests.readers.files import pdf, repacked, run, saved, word_file, xlsx


@pytest.mark.parametrize(
    ("name", "opening", "filling", "message"),
    [
        ("a.txt.gz", b"", b"a", "the file is over the limit of 20,000,000 bytes"),
        ("a.html.gz", b"", b"a", "the file is over the limit of 50,000,000 bytes"),
        ("a.jsonl.gz", b'{"text": "', b"a", "line 1: the line is over the limit"),
        ("a.json.gz", b'[{"text": "', b"a", "line 1: the record is over the limit"),
        ("a.csv.gz", b"id,text\n1,", b"a", "line 2: the line is over the limit"),
        ("a.csv.gz", b'id,text\n1,"', b"a" * 99 + b"\n", "open?) is over the limit of 20,000,000 characters"),
        ("a.csv.gz", b'id,text\n1,"', b"\n", "open?) is over the limit of 1,000,000 lines"),
    ],
)
def test_compressed_input_is_refused_without_being_read_to_its_end(read, name, opening, filling, message):
    megabyte = gzip.compress(filling * (1_000_000 // len(filling)))
    assert message in read.problem(name, gzip.compress(opening) + megabyte * 60 + b"never reached")


def test_text_at_the_limit_is_read():
    texts = ["a" * limits.DOCUMENT, "a" * (limits.DOCUMENT + 1)]
    document, problem = read_items(texts, ReadOptions())
    assert len(document.text) == limits.DOCUMENT
    assert problem.message == "the text is over the limit of 20,000,000 characters"


def test_docx_is_refused_by_the_size_of_its_xml(read):
    content = repacked(saved(word_file(run("a")).save), "word/document.xml", lambda _: bytes(limits.MARKUP))
    assert "the unpacked XML is over the limit" in read.problem("a.docx", content)


def test_xlsx_is_refused_by_its_unpacked_size(read, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK", 30_000)
    content = xlsx(Data=[["id", "text"], [1, "a" * 30_000]])
    assert len(content) < 30_000
    assert "the unpacked file is over the limit" in read.problem("a.xlsx", content)


def test_a_row_number_beyond_any_sheet(read):
    content = xlsx(Data=[["id", "text"], [1, "a"]])
    content = repacked(
        content, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b'r="2"', b'r="9000000000"')
    )
    assert "over the limit of 1,048,576 rows" in read.problem("a.xlsx", content)


def test_pdf_text_is_limited(read, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT", 10)
    assert "the text is over the limit" in read.problem("a.pdf", pdf(["shipment"], ["of gold"]))


def test_html_nesting(read):
    assert read.text("a.html", "<div>" * 5000 + "gold") == "gold"
    assert "nesting is over the limit" in read.problem("a.html", "<div>" * 100_000)
