import asyncio
import uuid

import pytest
import sqlalchemy as sa
from sqlalchemy import func, select, true
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, aliased, mapped_column

from simsearch import SearchIndex, errors
from tests.support.databases import engine, execute, sqlalchemy_url

pytestmark = pytest.mark.filterwarnings("error::sqlalchemy.exc.SAWarning")


class Base(DeclarativeBase):
    pass


class Article(Base):
    __tablename__ = "news 'n' 100% :views"

    id: Mapped[int] = mapped_column("Id", primary_key=True)
    body: Mapped[str] = mapped_column("end")
    published: Mapped[bool] = mapped_column(default=True)


class Note(Base):
    __tablename__ = "notes"

    team: Mapped[str] = mapped_column(sa.String(4), primary_key=True)
    id: Mapped[uuid.UUID] = mapped_column(primary_key=True)
    title: Mapped[str]
    body: Mapped[str]


news = SearchIndex("news", Article.body, idf="plain")
notes = SearchIndex("notes", Note.title, Note.body, tenant=Note.team, weights=[3, 1])

PAPER = {
    1: "Shipment of gold damaged in a fire",
    2: "Delivery of silver arrived in a silver truck",
    3: "Shipment of gold arrived in a truck",
}
PAPER_SCORES = [(2, 0.8248), (3, 0.3272), (1, 0.0801)]
A, B = uuid.UUID(int=10), uuid.UUID(int=11)


def rows():
    return [
        *(Article(id=id, body=body, published=id != 2) for id, body in PAPER.items()),
        Note(team="blue", id=A, title="otter", body="river"),
        Note(team="blue", id=B, title="river", body="otter"),
        Note(team="red", id=A, title="otter", body="sea"),
    ]


@pytest.fixture
def session(database_url):
    database = engine(database_url)
    Base.metadata.create_all(database)
    with Session(database) as session:
        session.add_all(rows())
        session.flush()
        yield session


def keys(session, hit):
    return session.scalars(select(hit.c.key).order_by(hit.c.rank)).all()


def ranked_articles(hit):
    return select(Article, hit.c.score).join(hit, hit.c.key == Article.id).order_by(hit.c.rank)


def test_hits_join_the_model_inside_the_callers_transaction(session):
    found = session.execute(ranked_articles(news.search("gold silver truck")))
    assert [(article.id, round(score, 4)) for article, score in found] == PAPER_SCORES
    session.rollback()
    assert keys(session, news.search("gold")) == []


def test_a_cached_statement_takes_new_values(session):
    assert [keys(session, news.search(word)) for word in ("fire", "silver", "fire\0")] == [[1], [2], [1]]
    assert [keys(session, news.search("gold silver truck", top=top)) for top in (1, None)] == [[2], [2, 3, 1]]
    assert keys(session, news.search(None)) == []


def test_options_reach_the_function(session):
    options = {"measure": "dice", "alpha": 0.25, "min_score": 0.1, "budget": 1000}
    hit = news.search("gold silver truck", **options)
    by_hand = "SELECT key::int, score, rank FROM simsearch.search('news', 'gold silver truck', {})".format(
        ", ".join(f"{name} => {value!r}" for name, value in options.items())
    )
    assert session.execute(select(hit)).all() == session.execute(sa.text(by_hand)).all() != []


@pytest.mark.parametrize(
    ("among", "expected"),
    [
        (select(Article.id).where(Article.published), [3]),
        (select(Article.id).where(Article.id == 1).union(select(Article.id).where(sa.false())), [1]),
        ({1, 3}, [3]),
        ([], []),
    ],
)
def test_among_filters_before_the_cut(session, among, expected):
    found = session.scalars(ranked_articles(news.search("gold silver truck", among=among, top=1)))
    assert [article.id for article in found] == expected


def test_lateral_arguments_name_the_outer_row(session):
    other = aliased(Article)
    earlier = select(other.id).where(other.id < Article.id).correlate(Article)
    for hit in (
        news.similar_to(Article.id, among=earlier, top=1),
        news.search(Article.body, among=earlier, top=1),
    ):
        statement = select(Article.id, hit.c.key).select_from(Article).outerjoin(hit, true())
        assert session.execute(statement.order_by(Article.id)).all() == [(1, None), (2, None), (3, 1)]


def test_keys_and_tenants_keep_their_types(session):
    assert keys(session, notes.search("otter", tenant="blue")) == [A, B]
    assert keys(session, notes.search(["river", "otter"], tenant="blue", among=[B])) == [B]
    assert keys(session, notes.similar_to(A, tenant="blue")) == [B]
    assert keys(session, notes.search("otter", tenant="bluebird")) == []


def test_pairs_groups_and_highlight(session):
    session.add(Article(id=10, body=PAPER[2]))
    session.flush()
    [(*pair, score)] = session.execute(select(news.pairs(min_score=1)))
    assert (set(pair), score) == ({2, 10}, 1)
    assert sorted(session.execute(select(news.groups(min_score=1)))) == [(2, 2, 2), (10, 2, 2)]
    marked = select(news.highlight(Article.body + " <b>", "fires")).where(Article.id == 1)
    assert session.scalar(marked) == "Shipment of gold damaged in a <mark>fire</mark> &lt;b&gt;"


def test_only_our_own_errors_are_translated(session):
    with pytest.raises(errors.UnknownKeyError), session.begin_nested():
        keys(session, news.similar_to(99))
    with pytest.raises(errors.InvalidArgumentError, match="nearest"), session.begin_nested():
        keys(session, news.search("gold", measure="nearest"))
    with pytest.raises(sa.exc.DataError):
        session.scalar(select(func.sqrt(-1)))


@pytest.mark.parametrize("driver", ["psycopg", "asyncpg"])
def test_async(empty_database_url, driver):
    async def use(database):
        async with database.begin() as connection:
            await connection.run_sync(Base.metadata.create_all)
        async with AsyncSession(database) as session:
            session.add_all(rows())
            found = await session.execute(ranked_articles(news.search("gold silver truck", among=[1, 2, 3])))
            assert [(article.id, round(score, 4)) for article, score in found] == PAPER_SCORES
            hit = notes.similar_to(
                A, tenant="blue", among=select(Note.id), min_score=0, alpha=1, measure="dice"
            )
            assert (await session.scalars(select(hit.c.key))).all() == [B]
            with pytest.raises(errors.UnknownKeyError):
                await session.execute(select(news.similar_to(99)))
        async with database.begin() as connection:
            await connection.run_sync(Base.metadata.drop_all)

    asyncio.run(use(create_async_engine(sqlalchemy_url(empty_database_url, driver), poolclass=sa.NullPool)))
    assert execute(empty_database_url, "SELECT name FROM simsearch.indexes") == []


def test_create_all_and_drop_all_repeat(empty_database_url):
    database = engine(empty_database_url)
    for step in ("create_all", "create_all", "drop_all", "create_all"):
        getattr(Base.metadata, step)(database)
    assert execute(empty_database_url, "SELECT name FROM simsearch.indexes ORDER BY 1") == [
        ("news",),
        ("notes",),
    ]


def test_create_all_makes_the_lexicon_first_and_follows_a_schema_map(database_url):
    metadata = sa.MetaData()
    essays = sa.Table(
        "essays", metadata, sa.Column("id", sa.Text, primary_key=True), sa.Column("body", sa.Text)
    )
    words = sa.Table(
        "words", metadata, sa.Column("word", sa.Text), sa.Column("lemma", sa.Text), schema="public"
    )
    SearchIndex("essays", essays.c.body, lexicon=words)
    execute(database_url, "CREATE SCHEMA school")
    metadata.create_all(engine(database_url).execution_options(schema_translate_map={None: "school"}))
    found = execute(database_url, "SELECT source::text, lexicon::text FROM simsearch.indexes")
    assert found == [("school.essays", "words")]


def test_models_still_work_on_sqlite():
    database = sa.create_engine("sqlite://")
    Base.metadata.create_all(database)
    assert "notes" in sa.inspect(database).get_table_names()
    Base.metadata.drop_all(database)
    database.dispose()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: SearchIndex("x"), "one or more columns"),
        (lambda: SearchIndex("x", Article.body, Note.body), "one table"),
        (lambda: SearchIndex("x", "body"), "not a column"),
        (lambda: SearchIndex("x", Article.body + "s"), "not a column"),
        (lambda: SearchIndex("x", Note.body), "primary key"),
        (lambda: SearchIndex("x", Article.body, stop_words="the"), "a list"),
        (lambda: SearchIndex("notes", Article.body), "twice"),
        (lambda: news.search("gold", among="12"), "list of keys"),
        (lambda: news.search("gold", tenant=1), "no tenant"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(errors.InvalidArgumentError, match=message):
        mistake()
