"""An ordinary env.py: simsearch needs nothing here."""

import os

from alembic import context
from models import Base
from sqlalchemy import NullPool, create_engine

url = os.environ["HELPDESK_DB"]
options = {"target_metadata": Base.metadata, "transaction_per_migration": True}

if context.is_offline_mode():
    context.configure(url=url, literal_binds=True, dialect_opts={"paramstyle": "named"}, **options)
    context.run_migrations()
else:
    with create_engine(url, poolclass=NullPool).connect() as connection:
        context.configure(connection, **options)
        context.run_migrations()
