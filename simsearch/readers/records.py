"""One record becomes one document."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import lru_cache

from simsearch.errors import InputError
from simsearch.readers.layout import Layout, find_layout, missing
from simsearch.readers.model import Document, Problem, ReadOptions, Record, UnreadableError
from simsearch.readers.values import as_text, content_key, make_document

_REPEATS = 20  # how often one source reports the same fault before it only counts


def read_items(items: Iterable[object], options: ReadOptions) -> Iterator[Document | Problem]:
    """Documents from strings, mappings and `Document`s. A string's key is a hash of its text."""
    if isinstance(items, str | Mapping | Document):
        items = [items]
    elif hasattr(items, "columns"):  # iterating it would index the names of its columns
        raise InputError("a data frame is not an iterable of records", 'Pass frame.to_dict("records").')
    records = (
        (f"item {number}", Document(content_key(item), item) if isinstance(item, str) else item)
        for number, item in enumerate(items, 1)
    )
    return to_documents(records, "the items", options)


def to_documents(
    records: Iterable[Record | Problem], source: str, options: ReadOptions
) -> Iterator[Document | Problem]:
    """Converts one source's records. A fault that all of them share does not flood the report."""
    faults: Counter[str] = Counter()
    for result in _convert(records, source, options):
        if isinstance(result, Problem) and not result.skipped:
            if result.message in faults or len(faults) < _REPEATS:
                faults[result.message] += 1
            if faults[result.message] > _REPEATS:
                continue
        yield result
    for message, count in faults.items():
        if count > _REPEATS:
            yield Problem(source, f"{count - _REPEATS:,} more with the same fault: {message}")


def _convert(
    records: Iterable[Record | Problem], source: str, options: ReadOptions
) -> Iterator[Document | Problem]:
    never_seen = set(options.text)
    last_names: tuple[Hashable, ...] = ()

    @lru_cache(maxsize=64)
    def layout_of(names: tuple[Hashable, ...]) -> Layout:
        nonlocal last_names
        layout = find_layout(names, options)
        never_seen.intersection_update(layout.absent)
        last_names = names
        return layout

    for record in records:
        if isinstance(record, Problem):
            yield record
            continue
        origin, value = record
        try:
            if isinstance(value, Mapping):
                layout = layout_of(tuple(value))
                text = "\n\n".join(filter(None, [as_text(value[name]) for name in layout.text]))
                title = "" if layout.title is None else value[layout.title]
                fields = {name: value[name] for name in layout.others}
                yield make_document(value[layout.key], text, title, fields, origin)
            elif isinstance(value, Document):
                yield make_document(value.key, value.text, value.title, value.fields, value.origin or origin)
            else:
                yield _not_a_record(origin, value)
        except UnreadableError as error:
            yield error.problem(origin)

    # Some records may lack one of several text fields, but a name that none has is a mistake.
    if last_names:
        for wanted in sorted(never_seen):
            yield missing("text", wanted, last_names).problem(source)


def _not_a_record(origin: str, value: object) -> Problem:
    found = "null" if value is None else type(value).__name__
    return Problem(origin, f"expected a record with named fields, found {found}")
