"""`sync` removes what is gone, and never what was merely not read."""

import gzip

import pytest

import simsearch
from tests.client.conftest import PAPER, jsonl, keys, numbered
from tests.readers.files import saved, workbook, xlsx

HEADER = ["id", "text"]


@pytest.fixture
def notes(db):
    return db.index("notes")


def sync(notes, *paths):
    return notes.add(simsearch.Files(*paths), sync=True)


def test_it_removes_what_is_gone(notes, small_batches, monkeypatch):
    monkeypatch.setattr("simsearch.client.texts._PAGE_KEYS", 4)
    notes.add(numbered(30))
    report = notes.add(numbered(20, 15), sync=True)
    assert (report.added, report.unchanged, report.removed) == (5, 15, 15)
    assert keys(notes.texts()) == [record["id"] for record in numbered(20, 15)]


def test_a_file_of_another_type_does_not_stop_it(notes, tmp_path):
    notes.add(PAPER)
    (tmp_path / "a.txt").write_text("otter")
    (tmp_path / "b.png").write_bytes(b"\x89PNG")
    problems = []
    report = notes.add(simsearch.Files(tmp_path), sync=True, on_problem=problems.append)
    assert (report.added, report.removed, report.skipped, report.notices) == (1, 3, 1, [])
    assert problems[0].origin.endswith("b.png")


def test_it_refuses_input_that_is_empty_or_partly_read(notes, tmp_path):
    notes.add(PAPER)
    (tmp_path / "empty").mkdir()
    with pytest.raises(simsearch.IncompleteError, match="nothing was removed"):
        sync(notes, tmp_path / "empty")

    (tmp_path / "good.jsonl").write_text(jsonl(PAPER[:1]))
    rest = jsonl(PAPER[1:]).encode()
    for name, content in {
        "empty": None,
        "absent": None,
        "broken.jsonl": rest[:-9],
        "cut.jsonl.gz": gzip.compress(rest)[:-9],
        "cut.json": b'[{"id": "D1", "text": "Gold"},',
        "nothing.json": b"[]",
        "header.csv": b"id,text\n",
        "renamed.csv": b"key,text\nD2,silver\n",
        "latin.csv": b"id,text\nD2,caf\xe9\n",
        "damaged.xlsx": b"PK",
    }.items():
        if content:
            (tmp_path / name).write_bytes(content)
        with pytest.raises(simsearch.IncompleteError, match=f"(?s)nothing was removed.*{name}"):
            sync(notes, tmp_path / "good.jsonl", tmp_path / name)
    assert notes.keys() == ["D1", "D2", "D3"]


def test_an_iterable_that_fails_removes_nothing(notes, small_batches):
    def failing():
        yield from numbered(25)
        raise TimeoutError

    notes.add(PAPER)
    with pytest.raises(TimeoutError):
        notes.add(failing(), sync=True)
    assert notes.keys()[-3:] == ["D1", "D2", "D3"]


def test_a_sheet_that_is_hidden_or_lost_its_header_keeps_its_documents(notes, tmp_path):
    path = tmp_path / "a.xlsx"
    path.write_bytes(
        xlsx(A=[HEADER, ["a", "gold"], ["gone", "tin"]], B=[HEADER, ["b", "silver"]], C=[HEADER, [3, "iron"]])
    )
    sync(notes, path)
    book = workbook(A=[HEADER, ["a", "gold"]], B=[HEADER, ["b", "silver"]], C=[["no.", "text"], [3, "iron"]])
    book["B"].sheet_state = "hidden"
    path.write_bytes(saved(book.save))
    report = sync(notes, path)
    assert notes.keys() == ["3", "a", "b"]
    assert "kept 2" in report.notices[0]


def test_files_that_were_read_under_a_named_format_keep_their_documents(notes, tmp_path):
    (tmp_path / "page.rst").write_text("otter")
    (tmp_path / "records.dat").write_text(jsonl(PAPER))
    notes.add(simsearch.Files(tmp_path / "page.rst", format="txt"))
    notes.add(simsearch.Files(tmp_path / "records.dat", format="jsonl"))
    notes.add(["gone"])
    (tmp_path / "new.txt").write_text("walrus")
    assert sync(notes, tmp_path).removed == 1
    assert notes.keys() == ["D1", "D2", "D3", "new.txt", "page.rst"]

    (tmp_path / "records.dat").write_text(jsonl(PAPER)[:-9])
    with pytest.raises(simsearch.IncompleteError, match=r"nothing was removed.*records\.dat"):
        sync(notes, tmp_path)


def test_rows_that_are_passed_over_keep_their_documents(notes, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("id,text\nz,gold\na,silver\nTotal,oil\n")
    sync(notes, path)
    path.write_text("a,silver\nid,text\nz,gold\nTotal,\n")
    assert sync(notes, path).skipped == 2
    assert notes.keys() == ["Total", "a", "z"]


def test_a_folder_that_became_a_link_keeps_its_documents(notes, tmp_path):
    folder = tmp_path / "essays"
    (folder / "old").mkdir(parents=True)
    (folder / "a.txt").write_text("gold")
    (folder / "old" / "b.txt").write_text("silver")
    sync(notes, folder)
    (folder / "old").symlink_to((folder / "old").rename(tmp_path / "moved"))
    with pytest.raises(simsearch.IncompleteError, match=r"nothing was removed.*old: a link"):
        sync(notes, folder)
    assert notes.remove(["old/b.txt"]) == 1
    assert sync(notes, folder).unchanged == 1
