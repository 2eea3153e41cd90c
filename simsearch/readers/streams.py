"""From a path to bytes, and from bytes to text, never holding more than a limit allows."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from simsearch.readers import limits
from simsearch.readers.model import UnreadableError

_PIECE = 1 << 16
_LINE_ENDS = ("\n", "\r")


class _Borrowed(io.RawIOBase):
    """Reads a stream that is someone else's to close."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_bytes(path: Path | None) -> Iterator[io.BufferedReader]:
    """The bytes of a file, or of standard input for None, with gzip undone."""
    try:
        with ExitStack() as stack:
            raw = path.open("rb", buffering=0) if path else _Borrowed(sys.stdin.buffer)
            stream: io.BufferedReader = stack.enter_context(io.BufferedReader(raw, _PIECE))
            if stream.peek().startswith(b"\x1f\x8b"):
                stream = stack.enter_context(io.BufferedReader(gzip.GzipFile(fileobj=stream)))
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UnreadableError(f"the gzip data is damaged or cut short ({error})") from error
    except OSError as error:
        raise UnreadableError(error.strerror or str(error)) from error


def read_bytes(stream: io.BufferedReader, limit: int) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise limits.exceeded("the file", limit, "bytes")
    return data


def read_whole(stream: io.BufferedReader, encoding: str, limit: int) -> str:
    with _decoding(stream, encoding) as codec:
        return unify_line_ends(read_bytes(stream, limit).decode(codec))


def read_pieces(stream: io.BufferedReader, encoding: str) -> Iterator[str]:
    """The text line by line, ends kept, with a long line cut into several pieces."""
    lines = 0
    try:
        with _decoding(stream, encoding) as codec, io.TextIOWrapper(stream, codec, newline="") as text:
            while piece := text.readline(_PIECE):
                lines += piece.endswith(_LINE_ENDS)
                yield piece
    except UnreadableError as error:
        # The decoder counts from the start of the block that it was given.
        raise UnreadableError(error.message, error.line and error.line + lines) from error


def whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    held: list[str] = []
    size = 0
    number = 1
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size > limits.DOCUMENT:
            raise limits.exceeded("the line", limits.DOCUMENT, "characters", number)
        if piece.endswith(_LINE_ENDS):
            yield "".join(held)
            held, size, number = [], 0, number + 1
    if held:
        yield "".join(held)


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@contextmanager
def _decoding(stream: io.BufferedReader, encoding: str) -> Iterator[str]:
    """Gives the codec to read the stream with, and explains its failure."""
    message = (
        f"not {encoding} text; save it as UTF-8, or name its encoding with --encoding "
        "(such as cp1252, cp1251 or utf-16)"
    )
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    # UTF-16 with no byte-order mark can be valid UTF-8, in which every other character is a control.
    head = stream.peek()[:256]
    if is_utf8 and len(head) >= 16 and sum(byte < 9 for byte in head) > 0.4 * len(head):
        raise UnreadableError(message)
    try:
        yield "utf-8-sig" if is_utf8 else encoding
    except UnicodeDecodeError as error:
        raise UnreadableError(message, error.object.count(b"\n", 0, error.start) + 1) from error
    except UnicodeError as error:
        raise UnreadableError(message) from error
