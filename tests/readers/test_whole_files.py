"""Formats in which one file is one document."""

import gzip
import io
import sys

import pypdf
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from PIL import Image

from simsearch.errors import InputError, MissingExtraError
from simsearch.readers import ReadOptions, read_text
from tests.readers.files import pdf, run, saved, word_file, xlsx


@pytest.mark.parametrize("name", ["a.txt", "a.MD", "a.txt.gz"])
@pytest.mark.parametrize(
    "content",
    ["Кот\nи пёс", "\ufeffКот\r\nи пёс", "Кот\rи\0пёс", gzip.compress("Кот\nи пёс".encode())],
    ids=["clean", "bom and crlf", "cr and nul", "gzip"],
)
def test_plain_text(read, name, content):
    assert read.documents(name, content) == [(name, None, "Кот\nи пёс", {})]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("name", "template"),
    [("a.txt", "%s"), ("a.html", "<p>%s"), ("a.csv", "id,text\n1,%s"), ("a.jsonl", '{"id":1,"text":"%s"}')],
)
def test_another_encoding_must_be_named(read, name, template, encoding):
    content = (template % "Кошка и собака").encode(encoding)
    [problem] = read.results(name, content)
    assert problem.origin.startswith(name)
    assert "--encoding" in problem.message
    assert read.text(name, content, encoding=encoding) == "Кошка и собака"


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_a_bad_byte_is_placed(read, name):
    content = b"id,text\n" + b"1,gold\n" * 20_000 + b"2,caf\xe9\n"
    assert read.problem(name, content).startswith(f"{name}, line 20002: not utf-8 text")


def test_html_gives_title_and_visible_text(read):
    page = """<!doctype html><title> Gold &amp;
        silver</title><style>p {}</style><body style="display: none"><!-- note -->
        <h1>News</h1><p><b>G</b>old
        bars<br>caf&eacute;<script>var a = "<p>"</script><table><tr><td>tin<td>lead</table>zinc
        <div hidden>no</div><i style="color: red; DISPLAY : none">no</i><template>no</template>
        <svg><title>no</title></svg><p hidden="until-found">iron\0ore</body></html>"""
    text = "News\nGold bars\ncafé\ntin\nlead\nzinc\niron ore"
    assert read.documents("a.htm", page) == [("a.htm", "Gold & silver", text, {})]


def test_an_icon_gives_the_page_no_title(read):
    assert read.documents("a.html", "<svg><title>Menu</title></svg>gold") == [("a.html", None, "gold", {})]


@pytest.mark.parametrize(
    ("pages", "text"),
    [
        ([["A ship-", "ment of gold"]], "A shipment of gold"),
        ([["A ship-"], ["ment"], [], ["Gold"]], "A shipment\n\nGold"),
        ([["SHIP-", "MENT"]], "SHIPMENT"),
        ([["Anglo-", "Saxon"]], "Anglo-Saxon"),
        ([["Well-known and well-", "known"]], "Well-known and well-known"),
        ([["1987-", "1990"]], "1987-\n1990"),
    ],
)
def test_pdf_rejoins_words_broken_at_a_line_end(read, pages, text):
    assert read.text("a.pdf", pdf(*pages)) == text


def test_pdf_without_text(read):
    assert "the PDF has no text" in read.problem("a.pdf", pdf([], []))


def test_scanned_pages_behind_a_typed_cover_are_reported(read):
    writer = pypdf.PdfWriter(io.BytesIO(pdf(["gold"], [])))
    writer.append(io.BytesIO(saved(lambda stream: Image.new("L", (8, 8)).save(stream, "PDF"))))
    document, problem = read.results("a.pdf", saved(writer.write))
    assert document.text == "gold"
    assert problem.skipped and "1 of its 3 pages" in problem.message
    assert list(problem.keys) == []


def test_encrypted_pdf(read):
    assert read.text("a.pdf", pdf(["gold"], password="")) == "gold"
    assert "needs a password" in read.problem("a.pdf", pdf(["gold"], password="secret"))


def test_docx_gives_all_that_a_reader_sees(read):
    box = f"<w:txbxContent><w:p>{run('boxed')}</w:p></w:txbxContent>"
    document = word_file(
        run("Ship") + run("ment") + "<w:r><w:tab/></w:r>" + f"<w:hyperlink>{run('link')}</w:hyperlink>",
        f"<w:ins>{run('new')}</w:ins><w:del><w:r><w:delText>old</w:delText></w:r></w:del>"
        f"<w:moveFrom>{run('moved')}</w:moveFrom>",
        f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>",
    )
    left, right = document.add_table(1, 2).rows[0].cells
    left.text, right.text = "tin", "lead"
    notes = f'<w:footnotes xmlns:w="{document.element.nsmap["w"]}"><w:p>{run("noted")}</w:p></w:footnotes>'
    document.part.relate_to(
        Part(PackURI("/word/footnotes.xml"), "application/xml", notes.encode()),
        "http://schemas.openxmlformats.org/officeDocument/2006/relationships/footnotes",
    )
    assert read.text("a.docx", saved(document.save)) == "Shipment\tlink\nnew\nboxed\ntin\nlead\nnoted"


@pytest.mark.parametrize(
    ("name", "module"),
    [("a.pdf", "pypdf"), ("a.docx", "docx"), ("a.xlsx", "openpyxl"), ("a.html", "selectolax.lexbor")],
)
def test_a_missing_library_names_the_extra(read, monkeypatch, name, module):
    content = b"<p>" if name == "a.html" else xlsx(Data=[])
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match="'formats' extra"):
        read.results(name, content)


def test_a_query_file(read):
    options = ReadOptions()
    assert read_text(read.save("a.html", "<title>Gold</title>bars"), options) == "Gold\n\nbars"
    assert read_text(read.save("a.docx", saved(word_file(run("tin")).save)), options) == "tin"
    assert read_text(read.save("NOTES", "a\0b"), options) == "a b"
    with pytest.raises(InputError, match=r"gone\.txt: No such file"):
        read_text("gone.txt", options)
