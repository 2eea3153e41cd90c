import asyncio
import subprocess
import sys

import asyncpg
import psycopg
import pytest
import sqlalchemy
from psycopg.rows import dict_row
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

import simsearch
from simsearch import errors
from tests.client.conftest import PAPER, keys, numbered
from tests.support import databases
from tests.support.clusters import Cluster


@pytest.fixture(params=["psycopg", "connection", "session"])
def borrowed(request, empty_database_url):
    if request.param == "psycopg":
        opened = psycopg.connect(empty_database_url, row_factory=dict_row)
    elif request.param == "connection":
        opened = databases.engine(empty_database_url).connect()
    else:
        opened = Session(databases.engine(empty_database_url))
    with opened:
        yield opened


def index_names(url):
    with simsearch.connect(url) as db:
        return [status.name for status in db.indexes()]


@pytest.mark.parametrize(("ending", "left"), [("commit", ["notes"]), ("rollback", [])])
def test_the_caller_ends_its_own_transaction(borrowed, empty_database_url, small_batches, ending, left):
    with simsearch.connect(borrowed) as db:
        notes = db.index("notes")
        notes.add(PAPER + numbered(25))
        assert keys(notes.search("silver")) == ["D2"]
        assert len(list(notes.texts())) == 28
        assert list(notes.pairs(min_score=1)) == []
    assert index_names(empty_database_url) == []
    getattr(borrowed, ending)()
    assert index_names(empty_database_url) == left


def test_a_failed_change_leaves_the_callers_transaction_usable(borrowed):
    db = simsearch.connect(borrowed)
    db.index("notes").add(PAPER)
    with pytest.raises(errors.InvalidArgumentError):
        db.create_index("other", language="klingon")
    with pytest.raises(errors.UnsupportedError, match="transaction"):
        db.attach("other", "simsearch_texts.notes", ["text"])
    assert db.stored_texts() == ["notes"]


def test_a_session_is_flushed_before_a_search(db, articles, database_url):
    class Base(DeclarativeBase):
        pass

    class Article(Base):
        __tablename__ = "articles"
        id: Mapped[int] = mapped_column(primary_key=True)
        body: Mapped[str]
        shop: Mapped[int]

    db.create_index("news", "articles", ["body"])
    with Session(databases.engine(database_url)) as session:
        session.add(Article(id=50, body="walrus", shop=1))
        assert keys(simsearch.connect(session).index("news").search("walrus")) == ["50"]


@pytest.mark.parametrize("level", ["READ COMMITTED", "SERIALIZABLE", "AUTOCOMMIT"])
def test_an_engine_commits_each_call(empty_database_url, small_batches, level):
    engine = sqlalchemy.create_engine(databases.sqlalchemy_url(empty_database_url), isolation_level=level)
    notes = simsearch.connect(engine).index("notes")
    notes.add(numbered(35))
    assert len(list(notes.postings())) == 105
    assert notes.status().pending == 0
    assert engine.pool.checkedout() == 0
    assert index_names(empty_database_url) == ["notes"]
    engine.dispose()


def test_an_autocommit_connection_is_left_as_it_was(connection, small_batches):
    with simsearch.connect(connection) as db:
        db.index("notes").add(numbered(35))
        stream = db.index("notes").texts()
        assert next(stream).key == "0000"
    assert connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
    assert len(list(stream)) == 34
    assert connection.execute("SELECT count(*) FROM pg_cursors WHERE name <> ''").fetchone() == (0,)


def test_the_environment_names_the_database(paper, database_url, monkeypatch):
    monkeypatch.setenv("SIMSEARCH_DB", database_url.replace("postgresql:", "postgresql+psycopg:"))
    assert index_names(None) == ["paper"]


@pytest.mark.parametrize("target", ["", "mysql://me:secret@/db", "postgresql://me:secret%zz@/db", 5])
def test_a_bad_address_is_refused_without_showing_its_password(target):
    with pytest.raises(errors.InvalidArgumentError) as caught:
        simsearch.connect(target)
    assert "secret" not in str(caught.value)


def test_an_unreachable_server(tmp_path):
    url = f"postgresql:///db?host={tmp_path}"
    with pytest.raises(errors.ConnectionFailedError):
        simsearch.connect(url)
    with pytest.raises(errors.ConnectionFailedError):
        simsearch.connect(databases.engine(url)).indexes()


def terminate_others(connection):
    connection.execute(
        "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
        " WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
    )


def test_a_lost_connection_is_reported_and_then_replaced(paper, connection):
    terminate_others(connection)
    with pytest.raises(errors.ConnectionFailedError):
        paper.search("gold")
    assert paper.search("gold")


def test_through_a_pooler_in_transaction_mode(small_batches):
    with Cluster() as cluster, cluster.pooler() as url, simsearch.connect(url) as db:
        notes = db.index("notes")
        notes.add(numbered(45), jobs=3, lexicon=[("geese", "common")])
        expected = notes.search("word3 geese")
        assert len(expected) == 10
        assert all(notes.search("word3 geese") == expected for _ in range(12))
        assert len(list(notes.postings())) == 135
        assert notes.verify() == []


RAISE = "DO $$ BEGIN RAISE 'the cause' USING ERRCODE = '{}', HINT = 'the fix'; END $$"


async def through_asyncpg(url, statement):
    connection = await asyncpg.connect(url)
    try:
        await connection.execute(statement)
    finally:
        await connection.close()


async def through_async_engine(url, statement):
    engine = create_async_engine(databases.sqlalchemy_url(url, "asyncpg"), poolclass=sqlalchemy.NullPool)
    async with engine.connect() as connection:
        await connection.exec_driver_sql(statement)


def through_engine(url, statement):
    with databases.engine(url).connect() as connection:
        connection.exec_driver_sql(statement)


@pytest.mark.parametrize(
    "execute",
    [
        databases.execute,
        through_engine,
        lambda *arguments: asyncio.run(through_asyncpg(*arguments)),
        lambda *arguments: asyncio.run(through_async_engine(*arguments)),
    ],
)
def test_each_drivers_errors_are_known_by_sqlstate(server_url, execute):
    for sqlstate, kind in {
        "SS001": errors.UnknownIndexError,
        "SS005": errors.StaleIndexError,
        "42501": errors.PermissionDeniedError,
        "55P03": errors.LockTimeoutError,
        "22003": errors.InvalidArgumentError,
        "53100": errors.DatabaseError,
    }.items():
        with pytest.raises(Exception, match="the cause") as caught:
            execute(server_url, RAISE.format(sqlstate))
        error = errors.from_driver(caught.value)
        assert (type(error), error.message, error.hint) == (kind, "the cause", "the fix")


def modules_loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, check=True, text=True
        ).stderr.split()
    )


HEAVY = {
    "sqlalchemy",
    "alembic",
    "numpy",
    "scipy",
    "nltk",
    "tqdm",
    "matplotlib",
    "sqlite3",
    "simsearch.readers",
}


def test_help_loads_no_driver():
    loaded = modules_loaded_by("from simsearch.cli import main; main(['--help'], standalone_mode=False)")
    assert "click" in loaded
    assert not loaded & {*HEAVY, "psycopg"}


def test_a_search_loads_only_the_driver(paper, database_url):
    arguments = ["--db", database_url, "search", "paper", "gold"]
    loaded = modules_loaded_by(f"from simsearch.cli import main; main({arguments}, standalone_mode=False)")
    assert "psycopg" in loaded
    assert not loaded & HEAVY
