"""Guards around the libraries that read binary formats."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from simsearch.errors import Error, MissingExtraError
from simsearch.readers import limits
from simsearch.readers.model import UnreadableError


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Explains a missing library, and a damaged file, on which these libraries raise almost anything."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(f"Reading {kind} files", "formats") from error
    except Error:
        raise
    except Exception as error:
        raise UnreadableError(f"damaged, or not a real {kind} file ({error!r:.200})") from error


def check_package(data: bytes, limit: int, xml_limit: int) -> None:
    """Checks the sizes that a zip container declares; `zipfile` never unpacks more than those."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableError("it has a password or is in an old Office format; save a plain copy")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
        raise UnreadableError("it is compressed in a way that Office files never are")
    if sum(part.file_size for part in parts) > limit:
        raise limits.exceeded("the unpacked file", limit, "bytes")
    if sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels"))) > xml_limit:
        raise limits.exceeded("the unpacked XML", xml_limit, "bytes")
