"""The text of a PDF file."""

import io
import logging
import re
from typing import TYPE_CHECKING

from simsearch.readers import limits
from simsearch.readers.libraries import reading
from simsearch.readers.model import Contents, UnreadableError

if TYPE_CHECKING:
    from pypdf import PageObject

_BROKEN_WORD = re.compile(r"\b([^\W\d_]++) ?[-\u00ad\u2010] *\n\s*+([^\W\d_]+)")
_COMPOUND = re.compile(r"\b(?=([^\W\d_]++)[-\u2010]([^\W\d_]+))")

# pypdf logs each flaw that it works around, and with no handler those would be printed.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def pdf_contents(data: bytes) -> Contents:
    with reading("PDF"):
        import pypdf

        reader = pypdf.PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise UnreadableError("the PDF needs a password; save a copy without one")
        pages = []
        size = pictures = 0
        for page in reader.pages:
            pages.append(page.extract_text().strip())
            size += len(pages[-1])
            pictures += not pages[-1] and _shows_a_picture(page)
            if size > limits.DOCUMENT:
                raise limits.exceeded("the text", limits.DOCUMENT, "characters")
    if not size:
        raise UnreadableError("the PDF has no text; if it is a scan, run OCR on it first")
    omission = f"a picture with no text fills {pictures} of its {len(pages)} pages; a scan needs OCR first"
    return Contents(None, _rejoin_words("\n\n".join(filter(None, pages))), omission if pictures else None)


def _shows_a_picture(page: "PageObject") -> bool:
    drawn = page.get_contents()
    return drawn is not None and any(operator in (b"Do", b"INLINE IMAGE") for _, operator in drawn.operations)


def _rejoin_words(text: str) -> str:
    """Drops a hyphen at a line's end, but not from Anglo-Saxon or a compound that the text has elsewhere."""
    compounds = {match.groups() for match in _COMPOUND.finditer(text.lower())}

    def rejoin(match: re.Match[str]) -> str:
        left, right = match.groups()
        keep = (left[-1].islower() and right[0].isupper()) or (left.lower(), right.lower()) in compounds
        return f"{left}-{right}" if keep else left + right

    return _BROKEN_WORD.sub(rejoin, text)
