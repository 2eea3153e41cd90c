"""Exact TF-IDF document similarity inside PostgreSQL."""
