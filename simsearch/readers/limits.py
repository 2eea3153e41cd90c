"""How much one input may hold. Sizes are counted after decompression, and before the work that they bound."""

from simsearch.readers.model import UnreadableError

DOCUMENT = 20_000_000  # characters of a record or of extracted text; bytes of a text file
MARKUP = 50_000_000  # bytes of an HTML file, or of the XML in a docx file
BINARY = 250_000_000  # bytes of a PDF, docx or xlsx file, and of all that a docx file unpacks to
WORKBOOK = 1_000_000_000  # bytes that an xlsx file unpacks to
KEY = 1_000  # bytes; an entry of a B-tree holds about 2,700
ROW_LINES = 1_000_000  # lines in one row of a CSV file
HTML_DEPTH = 20_000  # blocks open at once; parsing time grows with its square
NESTING = 100  # levels of lists and objects in a field


def exceeded(what: str, limit: int, unit: str, line: int | None = None) -> UnreadableError:
    return UnreadableError(f"{what} is over the limit of {limit:,} {unit}", line)
