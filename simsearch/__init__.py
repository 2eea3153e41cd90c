"""Exact TF-IDF document similarity inside PostgreSQL.

Each name is imported when it is first used, so that `import simsearch` costs next to nothing and a query
loads no more than the driver.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simsearch.client.database import Database as Database
    from simsearch.client.database import connect as connect
    from simsearch.client.index import Index as Index
    from simsearch.client.ingest import Files as Files
    from simsearch.client.matrix import Matrix as Matrix
    from simsearch.client.results import AddReport as AddReport
    from simsearch.client.results import Contribution as Contribution
    from simsearch.client.results import Disagreement as Disagreement
    from simsearch.client.results import Excerpt as Excerpt
    from simsearch.client.results import Hit as Hit
    from simsearch.client.results import IncompleteError as IncompleteError
    from simsearch.client.results import Match as Match
    from simsearch.client.results import Member as Member
    from simsearch.client.results import Pair as Pair
    from simsearch.client.results import Posting as Posting
    from simsearch.client.results import Status as Status
    from simsearch.client.results import StoredText as StoredText
    from simsearch.client.results import Term as Term
    from simsearch.client.results import TermFrequency as TermFrequency
    from simsearch.errors import Error as Error
    from simsearch.orm import SearchIndex as SearchIndex

_EXPORTS = {
    "simsearch.client.database": "Database connect",
    "simsearch.client.index": "Index",
    "simsearch.client.ingest": "Files",
    "simsearch.client.matrix": "Matrix",
    "simsearch.client.results": "AddReport Contribution Disagreement Excerpt Hit IncompleteError Match "
    "Member Pair Posting Status StoredText Term TermFrequency",
    "simsearch.errors": "Error",
    "simsearch.orm": "SearchIndex",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name in ("errors", "lexicon", "study"):
            return import_module(f"simsearch.{name}")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'simsearch' has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF[name]), name)

    def __dir__() -> list[str]:
        return [*globals(), *_MODULE_OF]
