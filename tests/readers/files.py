"""Builds small files of each format, and reads them back."""

import io
import zipfile

import docx
import openpyxl
import pypdf
from docx.oxml.parser import parse_xml
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from simsearch.readers import Document, Problem, ReadOptions, read_paths


class Reader:
    """Saves content under a name in the current folder, and reads that file."""

    def __init__(self, folder):
        self.folder = folder

    def save(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def results(self, name, content, **options):
        return list(read_paths([self.save(name, content)], ReadOptions(**options)))

    def documents(self, name, content, **options):
        return [summary(result) for result in self.results(name, content, **options)]

    def text(self, name, content, **options):
        [(_, _, text, _)] = self.documents(name, content, **options)
        return text

    def problem(self, name, content, **options):
        [problem] = [item for item in self.results(name, content, **options) if isinstance(item, Problem)]
        assert not problem.skipped
        return str(problem)


def summary(document):
    assert isinstance(document, Document), document
    return document.key, document.title, document.text, document.fields


def saved(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def xlsx(**sheets):
    return saved(workbook(**sheets).save)


def word_file(*paragraphs):
    """Each paragraph is given as the XML inside its w:p."""
    document = docx.Document()
    namespaces = (
        'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
        'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    )
    for at, paragraph in enumerate(paragraphs):
        document.element.body.insert(at, parse_xml(f"<w:p {namespaces}>{paragraph}</w:p>"))
    return document


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def pdf(*pages, password=None):
    """Each page is a list of lines."""
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for lines in pages:
        page = writer.add_blank_page(600, 800)
        fonts = DictionaryObject({NameObject("/F"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        content = DecodedStreamObject()
        shown = " ".join(f"({line}) Tj T*" for line in lines)
        content.set_data(f"BT /F 12 Tf 14 TL 50 700 Td {shown} ET".encode())
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    return saved(writer.write)


def repacked(data, part, change):
    """The zip container with one part changed."""
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))
    return stream.getvalue()
