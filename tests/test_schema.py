"""The real schema through the installer."""

import asyncio
import subprocess

import psycopg
from sqlalchemy.ext.asyncio import create_async_engine

from simsearch import embedded, schema
from simsearch.schema import State
from tests.support.databases import database_name, engine, execute, sqlalchemy_url

INDEXED_TABLE = """
    CREATE TABLE notes (id int PRIMARY KEY, body text);
    INSERT INTO notes VALUES (1, 'gold truck'), (2, 'silver truck');
    SELECT simsearch.create_index('notes', 'notes', columns => '{body}');
"""
GOLD = "SELECT key FROM simsearch.search('notes', 'gold')"


def dump(url):
    pg_dump = embedded.psql_path().with_name("pg_dump")
    command = [pg_dump, "--restrict-key=fixed", "--exclude-table=simsearch.alembic_version", url]
    return subprocess.check_output(command, text=True).splitlines()


def test_the_migrations_reach_the_current_schema(database_url, empty_database_url):
    with psycopg.connect(empty_database_url) as connection:
        connection.execute("CREATE SCHEMA simsearch; CREATE SCHEMA simsearch_private")
        connection.execute("GRANT USAGE ON SCHEMA simsearch TO PUBLIC; SET search_path = pg_catalog, pg_temp")
        for path in sorted(schema.SQL_FOLDER.glob("*.sql")):
            connection.execute(path.read_bytes())
    assert dump(database_url) == dump(empty_database_url)


def test_an_ordinary_owner_installs_with_psql_alone(empty_database_url, new_role):
    owner = new_role()
    execute(empty_database_url, f"ALTER DATABASE {database_name(empty_database_url)} OWNER TO {owner.name}")
    url = owner.url(empty_database_url)
    script = schema.script() + INDEXED_TABLE + schema.script()
    psql = [embedded.psql_path(), "-Xq", "-v", "ON_ERROR_STOP=1", url]
    subprocess.run(psql, input=script.encode(), check=True)
    assert execute(url, GOLD) == [("1",)]


def test_asyncpg_installs(empty_database_url):
    async def install():
        engine = create_async_engine(sqlalchemy_url(empty_database_url, "asyncpg"))
        async with engine.begin() as connection:
            await connection.run_sync(schema.install)
        await engine.dispose()

    asyncio.run(install())
    with psycopg.connect(empty_database_url) as connection:
        assert schema.state(connection) is State.CURRENT


def test_the_code_can_be_replaced_under_a_filled_index(database_url):
    execute(database_url, INDEXED_TABLE)
    before = dump(database_url)
    execute(database_url, "UPDATE simsearch.alembic_version SET code_digest = 'older'")
    with engine(database_url).begin() as connection:
        schema.install(connection)
    assert dump(database_url) == before
    assert execute(database_url, GOLD) == [("1",)]


def test_uninstall_leaves_the_database_as_if_never_indexed(database_url, empty_database_url):
    execute(database_url, INDEXED_TABLE)
    with engine(database_url).begin() as connection:
        schema.uninstall(connection)
    execute(empty_database_url, INDEXED_TABLE.partition("SELECT")[0])
    assert dump(database_url) == dump(empty_database_url)
