"""Search indexes that are declared beside SQLAlchemy models, and queried inside the caller's statements."""

from simsearch.orm.index import SearchIndex

__all__ = ["SearchIndex"]
