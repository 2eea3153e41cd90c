"""The manual's examples run, its links lead somewhere, and it covers the whole SQL interface.

Each page runs top to bottom in a database of its own, named by $SIMSEARCH_DB, in a folder that holds a copy
of examples/. A comment on the line above a fence changes what is done with the block:

    <!-- not run: the reason -->    it is passed over
    <!-- output -->                 its lines must appear, in order, in what the previous block printed
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
import textwrap
import types
from pathlib import Path

import pytest

from simsearch import embedded

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
FENCE = re.compile(
    r"(?ms)^(?: *<!-- (?P<note>[^\n]*) -->\n)?(?P<indent> *)```(?P<tag>[^\n]*)\n(?P<code>.*?)^(?P=indent)```$"
)
NOT_CODE = ("text", "mermaid", "ini", "toml", "yaml", "json", "csv")

PUBLIC_OBJECTS = """
SELECT proname || '(', obj_description(oid, 'pg_proc'), coalesce(proargnames, '{}')
FROM pg_proc
WHERE pronamespace = 'simsearch'::regnamespace
UNION ALL
SELECT relname, obj_description(oid, 'pg_class'),
       ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = pg_class.oid AND attnum > 0)
FROM pg_class
WHERE relnamespace = 'simsearch'::regnamespace AND relkind = 'v'
"""


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def printed_by(command, input=None):
    result = subprocess.run(command, input=input or "", capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def run_block(tag, code, place, namespace):
    if tag == "sql":
        return printed_by(["psql", "-X", "--set=ON_ERROR_STOP=1", os.environ["SIMSEARCH_DB"]], code)
    if tag == "sh":
        return printed_by(["bash", "-e", "-o", "pipefail", "-c", code])
    assert tag == "python", f"a fence's tag is sql, python, sh or one of {NOT_CODE}"
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(compile(code, place, "exec"), namespace)
    return output.getvalue()


def assert_shown(expected, printed):
    remaining = ("".join(line.split()) for line in printed.splitlines())
    for line in filter(str.strip, expected.splitlines()):
        assert any("".join(line.split()) in found for found in remaining), f"no {line!r} in:\n{printed}"


@pytest.fixture
def namespace(database_url, tmp_path, monkeypatch):
    """Sets the scene for a page, and gives the globals of its Python."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SIMSEARCH_DB", database_url)
    folders = [Path(sys.executable).parent, embedded.psql_path().parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    # SQLAlchemy looks a model's annotations up in its module.
    monkeypatch.setitem(sys.modules, "page", types.ModuleType("page"))
    return vars(sys.modules["page"])


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, namespace):
    text, printed = read(page), ""
    for block in FENCE.finditer(text):
        note, code = block["note"] or "", textwrap.dedent(block["code"])
        place = f"{page}, line {text.count(chr(10), 0, block.start('code'))}"
        try:
            if note == "output":
                assert_shown(code, printed)
            elif not note.startswith("not run: ") and block["tag"] not in NOT_CODE:
                printed = run_block(block["tag"], code, place, namespace)
        except Exception as error:
            error.add_note(f"In the block at {place}")
            raise


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))
    for path, anchor in links:
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert [page for page in PAGES[1:] if f"]({page}" not in read("README.md")] == []


def test_every_public_sql_object_has_a_comment_and_is_in_the_reference(connection):
    code = " ".join(re.findall(r"`([^`]+)`", prose("docs/sql.md")))
    words = {*re.findall(r"\w+", code), *re.findall(r"\w+\(", code)}
    objects = connection.execute(PUBLIC_OBJECTS).fetchall()
    assert {"search(", "populate(", "postings"} <= {name for name, _, _ in objects}
    assert [name for name, comment, _ in objects if not comment] == []
    assert [(name, word) for name, _, parts in objects for word in (name, *parts) if word not in words] == []
