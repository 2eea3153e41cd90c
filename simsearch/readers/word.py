"""The text of a docx file: its body, tables, text boxes and notes, with tracked changes accepted."""

import io
from collections.abc import Iterator
from typing import Any

from simsearch.readers import limits
from simsearch.readers.libraries import check_package, reading

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}tab": "\t", f"{_W}ptab": "\t", f"{_W}noBreakHyphen": "-"}
_LEFT_OUT = {
    f"{_W}del",
    f"{_W}moveFrom",
    f"{_W}pPr",
    # A second copy of each text box, for old versions of Word.
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}


def word_text(data: bytes) -> str:
    with reading("docx"):
        import docx
        from docx.oxml.parser import parse_xml

        check_package(data, limits.BINARY, limits.MARKUP)
        document = docx.Document(io.BytesIO(data))
        notes = [
            parse_xml(relation.target_part.blob)
            for relation in document.part.rels.values()
            if relation.reltype.endswith(("/footnotes", "/endnotes"))
        ]
        # Its `paragraphs` would miss tables, text boxes, content controls and tracked insertions.
        text = "".join(piece for root in (document.element, *notes) for piece in _pieces(root))
    return "\n".join(line for line in text.split("\n") if line.strip())


def _pieces(element: Any) -> Iterator[str]:
    for child in element:
        if child.tag == f"{_W}t":
            yield child.text or ""
        elif child.tag in _MARKS:
            yield _MARKS[child.tag]
        elif child.tag == f"{_W}p":
            yield "\n"
            yield from _pieces(child)
            yield "\n"
        elif child.tag not in _LEFT_OUT:
            yield from _pieces(child)
