"""Create the tables."""

from pathlib import Path

from alembic.operations import Operations

revision = "0001"
down_revision = None


def upgrade(op: Operations) -> None:
    op.impl.static_output(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"))
