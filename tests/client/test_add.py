import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

import simsearch
from simsearch import errors
from simsearch.client import ingest
from tests.client.conftest import PAPER, keys, numbered
from tests.client.test_connect import terminate_others

RUSSIAN = "Он сказал, что поезд уже ушёл, и мы с ним пошли на станцию, но там никого не было. "
GERMAN = "Er sagte, dass der Zug schon weg war, und wir gingen mit ihm zu dem Bahnhof, aber da war nichts. "
ENGLISH = "He said that the train had gone, and we went with him to the station, but nobody was there. "
CHINESE = "火车 已经 离开 车站 我们 没有 找到 任何 人 "
PRODUCTS = "Steel bolt M8, copper pipe, brass valve, rubber seal, garden hose, cordless drill. "


def counts(report):
    return report.added, report.replaced, report.unchanged, report.removed


def versions(connection):
    """Each stored row's physical version, which any write or lock changes."""
    rows = connection.execute("SELECT key, (ctid, xmin, xmax)::text FROM simsearch_texts.notes")
    return dict(rows.fetchall())


@pytest.fixture
def notes(db):
    return db.index("notes")


@pytest.mark.parametrize("jobs", [1, 3])
def test_only_what_changed_is_written(notes, connection, small_batches, jobs):
    awkward = {
        "id": "ü\t\\",
        "title": "É",
        "text": "a\\N\tb\r\n\0😀",
        "n": 1e22,
        "m": {"b": [None], "a": 1.5},
    }
    records = [*numbered(34), awkward]
    assert counts(notes.add(records, jobs=jobs)) == (35, 0, 0, 0)
    assert notes.status().pending == 0
    before = versions(connection)

    assert counts(notes.add(records, jobs=jobs)) == (0, 0, 35, 0)
    assert versions(connection) == before

    records[1]["text"] = "otter"
    records[12]["title"] = "Walrus"
    records[23]["topic"] = "seals"
    assert counts(notes.add([*records, *numbered(1, 90)], jobs=jobs)) == (1, 3, 32, 0)
    assert {key for key, _ in versions(connection).items() - before.items()} == {
        "0001",
        "0012",
        "0023",
        "0090",
    }
    assert sorted(keys(notes.search("otter walrus"))) == ["0001", "0012"]
    assert notes.verify() == []


def test_an_edit_made_in_sql_is_seen(notes, connection):
    notes.add(PAPER)
    connection.execute("UPDATE simsearch_texts.notes SET text = 'otter' WHERE key = 'D1'")
    assert counts(notes.add(PAPER)) == (0, 1, 2, 0)


def test_strings_need_no_keys(notes):
    notes.add(["gold", "silver"])
    assert counts(notes.add(["copper", "gold"])) == (1, 0, 1, 0)
    with pytest.raises(errors.InvalidArgumentError, match="Files"):
        notes.add("essays/")


def test_a_repeated_key_is_reported_across_batches(notes, small_batches):
    with pytest.raises(simsearch.IncompleteError, match=r'item 26: .*item 3 .*"0002"') as caught:
        notes.add([*numbered(25), {"id": "0002", "text": "otter"}])
    assert (caught.value.report.added, caught.value.report.failed) == (25, 1)
    assert notes.search("otter") == []


FAILURES = [
    ("notes", PAPER, {"language": "klingon"}, errors.InvalidArgumentError),
    ("notes", PAPER, {"weights": [1, 2, 3]}, errors.InvalidArgumentError),
    ("notes", PAPER, {"lexicon": "no_such_table"}, errors.InvalidArgumentError),
    ("notes", PAPER, {"langauge": "french"}, errors.InvalidArgumentError),
    ("notes", PAPER, {"jobs": 0}, errors.InvalidArgumentError),
    ("n" * 70, PAPER, {}, errors.InvalidArgumentError),
    ("notes", [], {}, simsearch.IncompleteError),
    ("notes", simsearch.Files("no such folder"), {}, simsearch.IncompleteError),
]


def test_a_failure_leaves_nothing_half_made(db):
    for name, documents, options, error in FAILURES:
        with pytest.raises(error):
            db.index(name).add(documents, **options)
        assert db.indexes() == db.stored_texts() == []


SETTINGS = {
    "language": ("french", "german"),
    "tf": ("log", "raw"),
    "idf": ("smooth", "padded"),
    "weights": ((3, 1), (1, 1)),
    "stop_words": (["Gold", "don’t", "a"], ["gold"]),
    "lexicon": ([("geese", "goose"), ("Mice", "mouse")], [("geese", "bird"), ("Mice", "mouse")]),
}


def test_settings_may_be_repeated_but_not_contradicted(notes):
    chosen = {setting: first for setting, (first, _) in SETTINGS.items()}
    notes.add(PAPER, **chosen)
    assert notes.add(PAPER, **chosen).unchanged == 3
    for setting, (_, other) in SETTINGS.items():
        with pytest.raises(errors.InvalidArgumentError, match=setting.replace("_", ".")):
            notes.add(["otter"], **{setting: other})
    assert notes.status().rows == 3


def test_an_interrupted_run_keeps_its_batches_and_the_next_completes_it(notes, small_batches):
    def interrupt(step, done, total):
        if done >= 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        notes.add(numbered(200), progress=interrupt)
    kept = notes.status().rows
    assert 20 <= kept < 200
    assert keys(notes.search("word0")) == ["0000"]
    assert counts(notes.add(numbered(200))) == (200 - kept, 0, kept, 0)
    assert (notes.status().pending, notes.verify()) == (0, [])


def test_a_dropped_connection_is_an_error_and_the_next_run_completes(notes, connection, small_batches):
    def drop_connections(step, done, total):
        if done == 20:
            terminate_others(connection)

    with pytest.raises(errors.ConnectionFailedError):
        notes.add(numbered(200), progress=drop_connections)
    report = simsearch.connect(connection).index("notes").add(numbered(200))
    assert report.unchanged >= 20
    assert report.added + report.unchanged == 200


def test_a_role_that_may_only_write_the_table_adds_in_bulk(
    paper, connection, database_url, new_role, small_batches
):
    role = new_role()
    connection.execute(f"GRANT USAGE ON SCHEMA simsearch_texts TO {role.name}")
    connection.execute(f"GRANT SELECT, INSERT, UPDATE ON simsearch_texts.paper TO {role.name}")
    with simsearch.connect(role.url(database_url)) as db:
        report = db.index("paper").add(numbered(30))
    assert (report.added, paper.status().pending) == (30, 0)
    assert keys(paper.search("word0")) == ["0000"]


def test_two_runs_at_once_on_a_new_database(empty_database_url, small_batches):
    def add(_):
        with simsearch.connect(empty_database_url) as db:
            return db.index("notes").add(numbered(60)).added

    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(add, range(2))) == 60
    with simsearch.connect(empty_database_url) as db:
        assert db.index("notes").verify() == []


def test_memory_does_not_grow_with_the_input(notes, monkeypatch):
    monkeypatch.setattr(ingest, "BATCH_CHARACTERS", 200_000)
    notes.add(PAPER)
    tracemalloc.start()
    try:
        notes.add({"id": n, "text": "gold", "padding": "x" * 20_000} for n in range(500))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 500 * 20_000 / 2


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        (RUSSIAN, "english", "look Russian"),
        (GERMAN, "english", "look German"),
        (ENGLISH, "russian", "look English"),
        (CHINESE, "english", "CJK"),
        (ENGLISH, "english", None),
        (RUSSIAN, "russian", None),
        (RUSSIAN, "simple", None),
        (PRODUCTS, "english", None),
    ],
)
def test_a_notice_for_texts_in_another_language(notes, text, language, words):
    notices = notes.add([text * 8], language=language).notices
    assert [words in notice for notice in notices] == ([True] if words else [])


@pytest.mark.parametrize(
    ("corpus", "language", "notices"),
    [
        ("cranfield", "english", 0),
        ("ru-sib200", "russian", 0),
        ("ru-sib200", "english", 1),
        ("kk-sib200", "english", 1),
    ],
)
def test_the_notice_on_real_corpora(notes, data, corpus, language, notices):
    with (data / corpus / "docs.jsonl").open(encoding="utf-8", newline="\n") as lines:
        records = [json.loads(line) for line in lines][:200]
    assert len(notes.add(records, language=language).notices) == notices


@pytest.mark.parametrize("name", ['a"b; --', "100%s $1 {}", "Заметки", "notes_pkey"])
def test_any_name_stays_a_name(db, notes, name):
    notes.add(PAPER)
    index = db.index(name)
    index.add(PAPER)
    assert keys(index.search("silver", where={"topic": "roads"}, excerpt=True)) == ["D2"]
    assert keys(next(index.match(["silver"]))) == ["D2"]
    index.drop(delete_texts=True)
    assert db.stored_texts() == ["notes"]


def test_remove_takes_all_or_none(paper):
    with pytest.raises(errors.UnknownKeyError, match="D9"):
        paper.remove(["D1", "D9"])
    assert paper.remove(["D1", "D9"], missing_ok=True) == 1
    assert keys(paper.search("gold")) == ["D3"]
