import os
import subprocess
import sys
from pathlib import Path

import pytest

from simsearch import embedded, schema
from tests.support.databases import database_name, execute, sqlalchemy_url

EXAMPLES = Path(__file__).parent.parent / "examples"

HELP_DESK_OUTPUT = """\
Already reported: Forgot my password
Solved before: Receipt printer jams
Open: Label printer is offline (nearest: Receipt printer jams)
Open: Oven timer drifts (nearest: none)
"""

RECIPES_OUTPUT = """\
Best matches for a query:
Chicken soup
Lentil soup
Vegetarian dishes like the chicken soup:
Lentil soup
Carrot cake
Near-duplicates:
1|4|1.00
The term that counts most in that match:
lentil
"""


@pytest.fixture
def url(empty_database_url, new_role):
    """A database as a managed service gives it: its owner is no superuser."""
    owner = new_role()
    execute(empty_database_url, f"ALTER DATABASE {database_name(empty_database_url)} OWNER TO {owner.name}")
    return owner.url(empty_database_url)


def psql(url, script):
    command = [embedded.psql_path(), "-XqAt", "-v", "ON_ERROR_STOP=1", url]
    return subprocess.check_output(command, input=script, encoding="utf-8")


def help_desk(url, *arguments):
    environment = os.environ | {"HELPDESK_DB": sqlalchemy_url(url).render_as_string(hide_password=False)}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=EXAMPLES / "helpdesk", env=environment, encoding="utf-8")


def test_the_help_desk_migrates_runs_and_migrates_back(url):
    help_desk(url, "-m", "alembic", "upgrade", "head")
    assert help_desk(url, "helpdesk.py") == HELP_DESK_OUTPUT
    assert "No new upgrade operations" in help_desk(url, "-m", "alembic", "check")
    help_desk(url, "-m", "alembic", "downgrade", "1")
    assert execute(url, "SELECT to_regnamespace('simsearch'), count(*) FROM tickets") == [(None, 0)]


def test_the_help_desk_migrates_offline(url):
    psql(url, help_desk(url, "-m", "alembic", "upgrade", "head", "--sql"))
    assert help_desk(url, "helpdesk.py") == HELP_DESK_OUTPUT
    psql(url, help_desk(url, "-m", "alembic", "downgrade", "head:base", "--sql"))
    assert execute(url, "SELECT to_regnamespace('simsearch'), to_regclass('tickets')") == [(None, None)]


def test_the_psql_script(url):
    output = psql(url, schema.script() + (EXAMPLES / "recipes.sql").read_text(encoding="utf-8"))
    assert output.lstrip() == RECIPES_OUTPUT
