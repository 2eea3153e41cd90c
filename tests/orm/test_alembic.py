"""A host project that autogenerates its migrations, with nothing about simsearch in its env.py."""

import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from simsearch import SearchIndex
from tests.support.clusters import wait_until
from tests.support.databases import database_name, engine, execute

TEMPLATE = Path(__file__).parents[2] / "examples/helpdesk/migrations/script.py.mako"

ENV = """
from alembic import context

options = dict(context.config.attributes)
with options.pop("engine").connect() as connection:
    context.configure(connection, include_schemas=True, transaction_per_migration=True, **options)
    context.run_migrations()
"""


class Host:
    def __init__(self, folder, url):
        (folder / "versions").mkdir()
        (folder / "env.py").write_text(ENV)
        shutil.copy(TEMPLATE, folder)
        self.url = url
        self.config = Config(attributes={"engine": engine(url)})
        self.config.set_main_option("script_location", str(folder))

    def generate(self, table):
        self.config.attributes["target_metadata"] = table.metadata
        return Path(command.revision(self.config, "change", autogenerate=True).path)

    def migrate(self, table):
        """Generate and apply a migration, which must leave nothing to do. Returns its operations' names."""
        path = self.generate(table)
        command.upgrade(self.config, "head")
        command.check(self.config)
        return re.findall(r"op\.(\w+)\(", path.read_text().partition("def downgrade")[0])

    def downgrade(self):
        command.downgrade(self.config, "-1")

    def indexes(self):
        return execute(
            self.url,
            "SELECT name, source, key, columns, weights, tenant, language, stop_words, lexicon, tf, idf "
            "FROM simsearch.indexes ORDER BY name",
        )

    def search(self, query):
        return [key for (key,) in execute(self.url, "SELECT key FROM simsearch.search('posts', %s)", [query])]


@pytest.fixture
def host(tmp_path, empty_database_url):
    return Host(tmp_path, empty_database_url)


def posts(*indexed, schema=None, body=sa.Text, extra=(), **options):
    metadata = sa.MetaData()
    words = sa.Table("Words", metadata, sa.Column("word", sa.Text), sa.Column("lemma", sa.Text))
    table = sa.Table(
        "posts",
        metadata,
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("blog", sa.Integer, nullable=False, server_default="1"),
        sa.Column("body", body),
        *(sa.Column(name, sa.Text) for name in extra),
        schema=schema,
    )
    if indexed:
        objects = {"lexicon": words, "tenant": table.c.blog}
        options = {name: objects.get(name, value) for name, value in options.items()}
        SearchIndex("posts", *(table.c[name] for name in indexed), **options)
    return table


def test_an_index_is_added_and_removed(host):
    host.migrate(posts())
    execute(host.url, "INSERT INTO posts (id, body) VALUES (1, 'otters')")
    assert host.migrate(posts("body")) == ["install_simsearch", "create_search_index"]
    assert host.search("otter") == ["1"]
    assert host.migrate(posts()) == ["drop_search_index"]
    assert host.indexes() == []
    host.downgrade()
    assert host.search("otter") == ["1"]
    host.downgrade()
    assert execute(host.url, "SELECT to_regnamespace('simsearch'), body FROM posts") == [(None, "otters")]


@pytest.mark.parametrize(
    "options",
    [
        {"language": "russian", "tf": "log", "idf": "smooth"},
        {"weights": [3]},
        {"stop_words": ["the", "Straße", "don’t", "50%", "the"]},
        {"stop_words": []},
        {"lexicon": True},
    ],
)
def test_other_settings_mean_a_rebuild(host, options):
    host.migrate(posts("body"))
    before = host.indexes()
    assert host.migrate(posts("body", **options)) == ["rebuild_search_index"]
    assert host.indexes() != before
    host.downgrade()
    assert host.indexes() == before


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (lambda: posts("body", "title", extra=["title"], weights=[1, 1]), []),
        (lambda: posts("body", "lead", extra=["title", "lead"]), ["add_column", "rebuild_search_index"]),
        (lambda: posts("body"), ["drop_search_index", "drop_column", "create_search_index"]),
        (
            lambda: posts("body", "title", extra=["title"], body=sa.String(500)),
            ["drop_search_index", "alter_column", "create_search_index"],
        ),
        (
            lambda: posts("body", "title", extra=["title"], tenant=True),
            ["drop_search_index", "create_search_index"],
        ),
    ],
)
def test_the_index_makes_way_for_changes_to_its_table(host, after, expected):
    host.migrate(posts("body", "title", extra=["title"]))
    before = host.indexes()
    assert host.migrate(after()) == expected
    host.downgrade()
    assert host.indexes() == before


@pytest.mark.parametrize("schema", ["public", "Other place"])
def test_tables_in_named_schemas(host, schema):
    execute(host.url, 'CREATE SCHEMA "Other place"')
    assert host.migrate(posts("body", schema=schema))[-1] == "create_search_index"
    assert host.migrate(posts("body", schema=schema)) == []


def test_what_was_made_outside_the_migrations_is_left_alone(tmp_path, database_url):
    host = Host(tmp_path, database_url)
    assert host.migrate(posts()) == ["create_table", "create_table"]
    execute(host.url, "SELECT simsearch.create_index('by hand', 'posts', columns => '{body}')")
    execute(host.url, "CREATE SCHEMA IF NOT EXISTS simsearch_texts; CREATE TABLE simsearch_texts.notes ()")
    assert host.migrate(posts()) == []
    assert host.migrate(posts("body")) == ["create_search_index"]


def test_a_table_that_the_host_excludes_keeps_its_index(host):
    host.migrate(posts("body"))
    host.config.attributes["include_object"] = lambda _object, name, *_: name != "posts"
    assert host.migrate(posts("body", tf="log")) == []


def test_a_new_release_gets_a_migration_that_is_not_undone(host):
    host.migrate(posts("body"))
    execute(host.url, "UPDATE simsearch.alembic_version SET code_digest = 'older'")
    assert host.migrate(posts("body")) == ["install_simsearch"]
    host.downgrade()
    assert len(host.indexes()) == 1


def concurrently(path):
    path.write_text(path.read_text().replace("concurrently=False", "concurrently=True"))


def test_a_concurrent_build_lets_writers_pass_while_it_waits(host):
    host.migrate(posts())
    concurrently(host.generate(posts("body")))
    sleeping = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = %s"
    with ThreadPoolExecutor() as threads, psycopg.connect(host.url) as slow_writer:
        slow_writer.execute("INSERT INTO posts (id, body) VALUES (1, 'otter')")
        build = threads.submit(command.upgrade, host.config, "head")
        wait_until(lambda: build.done() or execute(host.url, sleeping, [database_name(host.url)]))
        execute(host.url, "INSERT INTO posts (id, body) VALUES (2, 'otter')")
        assert not build.done()
    build.result()
    assert host.search("otter") == ["1", "2"]

    concurrently(host.generate(posts("body", language="simple")))
    command.upgrade(host.config, "head")
    assert (host.search("otter"), host.search("otters")) == (["1", "2"], [])


def test_an_interrupted_concurrent_build_is_taken_up(tmp_path, database_url):
    host = Host(tmp_path, database_url)
    host.migrate(posts())
    execute(host.url, "INSERT INTO posts (id, body) VALUES (1, 'otter')")
    concurrently(host.generate(posts("body")))
    execute(
        host.url, "SELECT simsearch.create_index('posts', 'posts', columns => '{body}', populate => false)"
    )
    command.upgrade(host.config, "head")
    assert host.search("otter") == ["1"]


def test_importing_alembic_loads_only_the_plugin():
    code = "import sys, alembic; print(*sorted(name for name in sys.modules if 'simsearch.' in name))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "simsearch.alembic_plugin\n"
