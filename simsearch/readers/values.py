"""Makes keys, texts and fields into what PostgreSQL's `text` and `jsonb` can hold."""

import datetime
import hashlib
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from simsearch.readers import limits
from simsearch.readers.model import Document, UnreadableError


def make_document(
    key: object, text: object, title: object, fields: Mapping[Any, Any], origin: str
) -> Document:
    document = Document(
        as_key(key), as_text(text), as_text(title).strip() or None, as_json(fields) if fields else {}, origin
    )
    if len(document.text) + len(document.title or "") > limits.DOCUMENT:
        raise limits.exceeded("the text", limits.DOCUMENT, "characters")
    return document


def content_key(text: str) -> str:
    """The key of a text that has no name. Its position would replace another text on the next run."""
    return hashlib.sha256(storable(text).encode()).hexdigest()[:16]


def storable(text: str) -> str:
    """U+0000 becomes a space and a lone surrogate U+FFFD. Both separate words."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text.replace("\0", " ")


def as_key(value: object) -> str:
    """The key as typed. It is refused rather than mended, since mending could make two keys one."""
    if not isinstance(value, str):
        plain = as_json(value)
        if isinstance(plain, bool | list | dict):
            raise UnreadableError(f"the key must be a string or a number, not {type(value).__name__}")
        value = "" if plain is None else str(value)
    if not value.strip():
        raise UnreadableError("the key is empty")
    if storable(value) != value:
        raise UnreadableError(f"the key {value[:80]!r} holds U+0000 or is not valid Unicode")
    if len(value.encode()) > limits.KEY:
        raise limits.exceeded("the key", limits.KEY, "bytes")
    return value


def as_text(value: object) -> str:
    """A missing value is no text, a number is its digits, and a list is its paragraphs."""
    if isinstance(value, str):
        return storable(value)
    plain = as_json(value)
    if isinstance(plain, dict):
        raise UnreadableError("the text is an object, where a string or a list of strings is needed")
    if isinstance(plain, list):
        return "\n\n".join(map(as_text, plain))
    return "" if plain is None else storable(str(value))


def as_json(value: object, depth: int = 0) -> Any:
    if isinstance(value, str):
        return storable(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if depth > limits.NESTING:
        raise limits.exceeded("a field's nesting", limits.NESTING, "levels")
    if isinstance(value, list | tuple):
        return [as_json(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {storable(str(name)): as_json(item, depth + 1) for name, item in value.items()}
    if isinstance(value, set | frozenset):
        return as_json(sorted(value, key=str), depth)
    if isinstance(value, bytes | bytearray | memoryview):
        raise UnreadableError("a value is bytes; decode it first")
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if hasattr(value, "tolist"):  # numpy's scalars and arrays
        return as_json(value.tolist(), depth + 1)
    return storable(str(value))
