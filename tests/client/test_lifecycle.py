import psycopg
import pytest

import simsearch
from simsearch import errors
from tests.client.conftest import PAPER, keys
from tests.support import databases


def count(connection, table):
    return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_attach_steps_aside_for_an_open_transaction(db, articles, connection, database_url):
    with psycopg.connect(database_url) as writer:
        writer.execute("INSERT INTO articles VALUES (20, NULL, 'walrus', 1)")
        with pytest.raises(errors.LockTimeoutError, match="nothing was changed"):
            db.attach("news", "articles", ["body"], wait=0)
        assert db.indexes() == []

        def commit_when_waited_for(step, done, total):
            if step.startswith("Waiting"):
                connection.execute("INSERT INTO articles VALUES (21, NULL, 'walrus', 1)")
                writer.commit()

        index = db.attach("news", "articles", ["body"], progress=commit_when_waited_for)
    assert keys(index.search("walrus")) == ["20", "21"]


def test_attach_resumes_but_not_with_other_settings(db, articles):
    def interrupt(step, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        db.attach("news", "articles", ["title", "body"], weights=[2, 1], progress=interrupt)
    with pytest.raises(errors.NotPopulatedError):
        db.index("news").search("gold")
    with pytest.raises(errors.InvalidArgumentError, match="columns"):
        db.attach("news", "articles", ["body"])
    index = db.attach("news", "public.articles", ["title", "body"], weights=[2, 1])
    assert (index.status().state, index.status().rows, index.verify()) == ("ready", 5, [])


@pytest.mark.parametrize(
    ("table", "columns"), [("absent", ["body"]), ("articles", ["absent"]), ("a b", ["body"])]
)
def test_attach_names_what_is_missing(db, articles, table, columns):
    with pytest.raises(errors.InvalidArgumentError):
        db.attach("news", table, columns)
    assert db.indexes() == []


def test_a_users_table_is_never_written_or_dropped(db, articles, connection):
    index = db.create_index("news", "articles", ["body"])
    for call in (lambda: index.add(PAPER), lambda: index.remove([1]), index.texts):
        with pytest.raises(errors.UnsupportedError, match="articles"):
            call()
    index.drop(delete_texts=True)
    assert count(connection, "articles") == 5


def test_a_users_table_beside_the_stored_texts_is_theirs(db, paper, connection):
    connection.execute(
        "CREATE TABLE simsearch_texts.mine AS SELECT key, title, text FROM simsearch_texts.paper"
    )
    connection.execute("ALTER TABLE simsearch_texts.mine ADD PRIMARY KEY (key)")
    with pytest.raises(errors.Error, match="mine"):
        db.index("mine").add(PAPER)
    mine = db.create_index("mine", "simsearch_texts.mine", ["text"])
    assert keys(mine.search("silver")) == ["D2"]
    with pytest.raises(errors.UnsupportedError):
        mine.remove(["D1"])
    mine.drop(delete_texts=True)
    db.uninstall(delete_texts=True)
    assert db.stored_texts() == []
    assert count(connection, "simsearch_texts.mine") == 3


def test_drop_keeps_the_texts_until_asked(db, paper):
    assert paper.drop() == 3
    assert (db.indexes(), keys(paper.texts())) == ([], ["D1", "D2", "D3"])
    assert "3 texts" in paper.add(["otter"]).notices[0]
    assert keys(paper.search("silver")) == ["D2"]
    assert paper.drop() == 4
    assert paper.drop(delete_texts=True) == 0
    assert db.stored_texts() == []
    assert paper.drop(if_exists=True) == 0


def test_uninstall_keeps_the_texts_until_asked(db, paper, articles, connection):
    db.create_index("news", "articles", ["body"])
    db.uninstall()
    assert db.indexes() == []
    assert count(connection, "simsearch_texts.paper") == 3
    db.uninstall(delete_texts=True)
    assert count(connection, "pg_namespace WHERE nspname LIKE 'simsearch%'") == 0
    connection.execute("INSERT INTO articles VALUES (20, NULL, 'walrus', 1)")
    assert count(connection, "articles") == 6


def test_a_failed_first_index_installs_nothing(empty_database_url):
    with simsearch.connect(empty_database_url) as db, pytest.raises(errors.InvalidArgumentError):
        db.create_index("notes", tf="cubic")
    assert databases.execute(empty_database_url, "SELECT to_regnamespace('simsearch')") == [(None,)]


def test_a_name_is_taken_once(db, paper):
    with pytest.raises(errors.IndexExistsError):
        db.create_index("paper")


@pytest.mark.parametrize("live", [False, True])
def test_rebuild_changes_keeps_and_resets_settings(paper, live):
    paper.rebuild(lexicon=iter([("lorry", "truck"), ("truck", "truck")]), stop_words=["gold"], live=live)
    paper.rebuild(tf="binary", live=live)
    assert sorted(keys(paper.search("lorry gold"))) == ["D2", "D3"]
    paper.rebuild(reset=["lexicon", "stop_words"], live=live)
    assert sorted(keys(paper.search("lorry gold"))) == ["D1", "D3"]
    assert (paper.status().tf, paper.status().idf) == ("binary", "plain")


def test_a_lexicon_from_a_table(db, connection):
    connection.execute("""CREATE TABLE "My words" AS SELECT 'geese' AS word, 'bird' AS lemma""")
    index = db.index("notes")
    for _ in range(2):
        index.add([{"id": "a", "text": "geese"}], lexicon='"My words"')
    assert keys(index.search("bird")) == ["a"]


def test_an_ordinary_role_does_it_all(empty_database_url, new_role, small_batches):
    role = new_role()
    name = databases.database_name(empty_database_url)
    databases.execute(empty_database_url, f"GRANT CREATE ON DATABASE {name} TO {role.name}")
    with simsearch.connect(role.url(empty_database_url)) as db:
        db.index("notes").add([*PAPER, *(f"text {n}" for n in range(20))])
        assert keys(db.index("notes").search("silver", excerpt=True)) == ["D2"]
        db.uninstall(delete_texts=True)
    with (
        simsearch.connect(new_role().url(empty_database_url)) as db,
        pytest.raises(errors.PermissionDeniedError),
    ):
        db.create_index("notes")
