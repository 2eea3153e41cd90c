"""The library: `connect`, and all that a `Database` and an `Index` do. It needs only psycopg to query."""
