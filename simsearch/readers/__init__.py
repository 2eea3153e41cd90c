"""Turns files, folders, standard input and Python objects into a stream of documents.

Nothing here touches the database, and a format's library is imported only when a file needs it.
"""

from simsearch.readers.model import FORMATS, Document, Problem, ReadOptions
from simsearch.readers.records import read_items
from simsearch.readers.sources import read_paths, read_rows, read_text

__all__ = [
    "FORMATS",
    "Document",
    "Problem",
    "ReadOptions",
    "read_items",
    "read_paths",
    "read_rows",
    "read_text",
]
