"""Index the tickets while the help desk stays open."""

from alembic import op

import simsearch.orm.alembic  # noqa: F401

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.install_simsearch()
    op.create_search_index(
        "tickets", "tickets", ["subject", "body"], tenant="company_id", weights=[2, 1], concurrently=True
    )


def downgrade() -> None:
    op.drop_search_index("tickets")
    op.uninstall_simsearch()
