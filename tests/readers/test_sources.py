import gzip
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from simsearch.errors import InputError, InvalidArgumentError
from simsearch.readers import Document, Problem, ReadOptions, read_paths
from tests.readers.files import summary, xlsx


def outline(*paths, **options):
    return [
        result.key if isinstance(result, Document) else (result.origin, result.skipped)
        for result in read_paths(paths, ReadOptions(**options))
    ]


def test_a_folder(read):
    for name in ("b.txt", "a/é z.MD", "c.png", ".git/x.txt", "~$essay.docx", "bad.pdf"):
        read.save(f"in/{name}", "gold")
    read.save("in/rows.csv", "id,text\n007,tin\n")
    assert outline("in") == ["a/é z.MD", "b.txt", ("in/bad.pdf", False), ("in/c.png", True), "007"]


def test_a_file_has_one_key_however_it_is_reached(read):
    read.save("in/b.txt", "gold")
    assert outline("in/b.txt", "in/", "./in/../in", read.folder / "in") == ["b.txt"] * 4


def test_links_and_pipes_in_a_folder(read):
    read.save("in/a.txt", "gold")
    Path("in/b.txt").symlink_to("a.txt")
    Path("in/broken.txt").symlink_to("gone")
    Path("in/loop").symlink_to(".")
    os.mkfifo("in/pipe.txt")
    Path("link").symlink_to("in")
    passed_over = [("link/broken.txt", False), ("link/loop", True), ("link/pipe.txt", True)]
    assert outline("link") == ["a.txt", "b.txt", *passed_over]


def test_a_path_that_was_asked_for_is_never_merely_skipped(read):
    assert outline(read.save("a.doc", "x"), "gone", "x" * 300) == [
        ("a.doc", False),
        ("gone", False),
        ("x" * 300, False),
    ]


def test_an_empty_path_is_not_the_current_folder():
    with pytest.raises(InputError, match="a path is empty"):
        outline("")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_unicode(read):
    read.save(os.fsdecode(b"in/caf\xe9.txt"), "gold")
    assert outline("in") == [(r"in/caf\xe9.txt", False)]


def test_format_overrides_the_extension(read):
    read.save("in/1001", "gold")
    assert outline("in", format="txt") == ["1001"]


@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: data[:-8] + bytes(8)])
def test_damaged_gzip(read, damage):
    content = damage(gzip.compress(b'{"id": 1, "text": "gold"}\n' * 100))
    assert read.results("a.jsonl.gz", content)[-1].message.startswith("the gzip data is damaged or cut short")


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl"])
def test_an_empty_export_is_a_failure(read, name):
    assert read.results(name, "") == [Problem(name, "it is empty")]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b'\n{"id": "a", "text": "gold"}', None),
        (b'[{"id": "a", "text": "gold"}]', None),
        (b"id\ttext\na\tgold", None),
        (gzip.compress(b"id,text\na,gold"), None),
        pytest.param(xlsx(Data=[["id", "text"], ["a", "gold"]]), "xlsx", id="xlsx"),
    ],
    ids=["lines", "array", "tabs", "gzip", None],
)
def test_standard_input(monkeypatch, content, kind):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    [document] = read_paths(["-"], ReadOptions(format=kind))
    assert summary(document) == ("a", None, "gold", {})
    assert document.origin.startswith("standard input, ")
    assert not sys.stdin.closed


def test_piped_texts_do_not_replace_each_other(monkeypatch):
    keys = []
    for content in (b"gold", b"tin", b"gold"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        keys += outline("-", format="txt")
    assert keys[0] == keys[2] != keys[1]


@pytest.mark.parametrize("options", [{"encoding": "utf-9"}, {"encoding": "hex"}, {"format": "doc"}])
def test_unknown_options(options):
    with pytest.raises(InvalidArgumentError, match="unknown"):
        ReadOptions(**options)


def test_importing_loads_no_format_library():
    script = "import sys, simsearch.readers; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"docx", "openpyxl", "pypdf", "selectolax"} & set(modules.split())
