"""Importing this package gives Alembic's `op` the operations for search indexes."""

from simsearch.orm.alembic import operations

__all__ = ["operations"]
