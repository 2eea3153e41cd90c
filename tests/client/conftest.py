import json

import pytest
from click.testing import CliRunner

import simsearch
from simsearch.cli import main
from simsearch.client import ingest

PAPER = [
    {"id": "D1", "text": "Shipment of gold damaged in a fire", "topic": "metals", "year": 1987},
    {"id": "D2", "text": "Delivery of silver arrived in a silver truck", "topic": ["metals", "roads"]},
    {"id": "D3", "text": "Shipment of gold arrived in a truck", "topic": "roads", "year": "1987"},
]


def numbered(count, start=0):
    return [{"id": f"{n:04}", "text": f"word{n} word{n + 1} common"} for n in range(start, start + count)]


def keys(hits):
    return [hit.key for hit in hits]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def db(database_url):
    with simsearch.connect(database_url) as db:
        yield db


@pytest.fixture
def paper(db):
    index = db.create_index("paper", idf="plain")
    index.add(PAPER)
    return index


@pytest.fixture
def articles(connection):
    connection.execute("CREATE TABLE articles (id int PRIMARY KEY, title text, body text, shop int NOT NULL)")
    connection.execute(
        "INSERT INTO articles VALUES (1, 'Gold', 'a shipment of gold', 1), (2, NULL, 'gold and silver', 1),"
        " (10, 'Otters', 'otters like gold', 2), (11, NULL, NULL, 2), (12, 'More otters', 'two otters', 2)"
    )


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(ingest, "BATCH_DOCUMENTS", 10)


@pytest.fixture
def run(database_url):
    """Runs the command line, checks its exit status, and returns click's result."""

    def run(*arguments, status=0, input=None, url=database_url):
        result = CliRunner().invoke(main, ["--db", url, *map(str, arguments)], input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
