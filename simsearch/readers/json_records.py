"""Records from JSON Lines and from JSON arrays, one at a time."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal

from simsearch.readers import limits
from simsearch.readers.model import Problem, Record, UnreadableError
from simsearch.readers.streams import whole_lines

# Decimal keeps a key such as 1.10 as typed.
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)
_FAILURES = (ValueError, ArithmeticError, RecursionError)
_NOT_BLANK = re.compile(r"[^ \t\r\n]")
_LONGEST_TOKEN = 16  # a token cut off by the end of the buffer fails at most this far before it


def json_lines(pieces: Iterator[str], source: str) -> Iterator[Record | Problem]:
    """One value on each line. A bad line costs only itself."""
    for number, line in enumerate(whole_lines(pieces), 1):
        # Files joined end to end have byte-order marks in the middle.
        if line := line.lstrip("\ufeff").strip():
            origin = f"{source}, line {number}"
            try:
                yield origin, _DECODER.decode(line)
            except _FAILURES as error:
                yield Problem(origin, _explain(error))


def json_values(pieces: Iterator[str], source: str) -> Iterator[Record]:
    """Each value at the top level, or, where that is an array, each of its items."""
    scanner = _Scanner(pieces)
    while scanner.peek():
        if not scanner.take("["):
            yield f"{source}, line {scanner.line}", scanner.value()
            continue
        number = 0
        while not scanner.take("]"):
            if not scanner.peek():
                raise UnreadableError("not valid JSON: the file ends inside the array", scanner.line)
            number += 1
            yield f"{source}, line {scanner.line}, record {number}", scanner.value()
            if not scanner.take(",") and scanner.peek() not in ("]", ""):
                raise UnreadableError("not valid JSON: expecting ',' or ']'", scanner.line)


def _explain(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at').removesuffix(' starting')}"
    return "the JSON is nested too deeply" if isinstance(error, RecursionError) else "a number is too large"


class _Scanner:
    """A window that slides over the text, so that the standard decoder sees one value at a time."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self.line = 1
        self._pieces = pieces
        self._text = ""
        self._at = 0

    def peek(self) -> str:
        """Moves to the next character that is not blank and returns it, or "" at the end."""
        while not (match := _NOT_BLANK.search(self._text, self._at)):
            self._move(len(self._text))
            if not self._extend():
                return ""
        self._move(match.start())
        return match.group()

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def value(self) -> object:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or len(self._text) - error.pos < _LONGEST_TOKEN
                if cut_off and self._extend():
                    continue
                line = self.line + error.doc.count("\n", self._at, error.pos)
                raise UnreadableError(_explain(error), line) from error
            except _FAILURES as error:
                raise UnreadableError(_explain(error), self.line) from error
            self._move(end)
            return value

    def _move(self, position: int) -> None:
        self.line += self._text.count("\n", self._at, position)
        self._at = position

    def _extend(self) -> bool:
        """Doubles what is unread, which keeps the retries on a long value linear. False at the end."""
        unread = len(self._text) - self._at
        if unread > limits.DOCUMENT:
            raise limits.exceeded("the record", limits.DOCUMENT, "characters", self.line)
        wanted = min(max(unread, 4096), limits.DOCUMENT - unread)
        more = []
        for piece in self._pieces:
            more.append(piece)
            wanted -= len(piece)
            if wanted < 0:
                break
        if more:
            self._text, self._at = "".join([self._text[self._at :], *more]), 0
        return bool(more)
