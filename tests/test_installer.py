"""The installer's own rules, on a schema small enough to change from one release to the next."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from simsearch import embedded, schema
from simsearch.errors import Error, PermissionDeniedError, SchemaVersionError, UnsupportedError
from simsearch.schema import State
from tests.support.clusters import wait_until
from tests.support.databases import database_name, engine, execute, new_database

SECOND_REVISION = '''
"""Add a column."""
import sqlalchemy as sa

revision = "0002"
down_revision = "0001"

def upgrade(op):
    op.add_column("things", sa.Column("share", sa.Text, server_default="100%"), schema="simsearch_private")
'''


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    migrations = tmp_path / "migrations"
    shutil.copytree(schema.MIGRATIONS_FOLDER, migrations, ignore=shutil.ignore_patterns("versions"))
    (migrations / "versions").mkdir()
    shutil.copy(schema.MIGRATIONS_FOLDER / "versions/0001_initial.py", migrations / "versions")
    (migrations / "versions/0001_initial.sql").write_text("CREATE TABLE simsearch_private.things (id int);")
    (tmp_path / "sql").mkdir()
    write_code(tmp_path, "one")
    monkeypatch.setattr(schema, "MIGRATIONS_FOLDER", migrations)
    monkeypatch.setattr(schema, "SQL_FOLDER", tmp_path / "sql")
    return tmp_path


@pytest.fixture
def url(empty_database_url):
    return empty_database_url


def write_code(source, word):
    (source / "sql/10_code.sql").write_text(
        f"CREATE OR REPLACE FUNCTION simsearch.word() RETURNS text IMMUTABLE RETURN '{word}';\n"
        "CREATE OR REPLACE VIEW simsearch.things AS SELECT id FROM simsearch_private.things;",
        encoding="utf-8",
    )


def install(url):
    with engine(url).begin() as connection:
        schema.install(connection)


def uninstall(url, **options):
    with engine(url).begin() as connection:
        schema.uninstall(connection, **options)


def state(url):
    with psycopg.connect(url) as connection:
        return schema.state(connection)


def test_repeating_writes_nothing_and_needs_no_privilege(url, new_role):
    assert state(url) is State.MISSING
    install(url)
    with engine(new_role().url(url)).begin() as connection:
        schema.install(connection)
        assert connection.exec_driver_sql("SELECT pg_current_xact_id_if_assigned()").scalar() is None
    assert state(new_role().url(url)) is State.CURRENT


def test_it_stays_in_the_callers_transaction_and_keeps_their_search_path(url):
    with engine(url).connect() as connection:
        connection.exec_driver_sql("SET search_path = mine, public")
        for step in (schema.install, schema.install, schema.uninstall, schema.install):
            step(connection)
            assert connection.exec_driver_sql("SHOW search_path").scalar() == "mine, public"
        connection.rollback()
    assert state(url) is State.MISSING


def test_a_role_without_the_privilege_is_told(url, new_role):
    with pytest.raises(PermissionDeniedError, match="for database"):
        install(new_role().url(url))


def test_schemas_made_by_an_administrator_are_enough(url, new_role):
    role = new_role()
    for name in ("simsearch", "simsearch_private"):
        execute(url, f"CREATE SCHEMA {name} AUTHORIZATION {role.name}")
    install(role.url(url))
    assert state(url) is State.CURRENT


def test_default_privileges_do_not_open_the_private_schema(url, new_role):
    role = new_role()
    for objects in ("SCHEMAS", "TABLES"):
        execute(url, f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {objects} TO {role.name}, PUBLIC")
    install(url)
    for statement in ("TABLE simsearch_private.things", "DELETE FROM simsearch.alembic_version"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            execute(role.url(url), statement)


def test_the_loser_of_a_race_finds_the_work_done(url):
    def look_then_install():
        with engine(url).begin() as connection:
            assert schema.state(connection.connection.driver_connection) is State.MISSING
            schema.install(connection)

    with ThreadPoolExecutor() as threads, engine(url).connect() as winner:
        schema.install(winner)
        losers = [threads.submit(look_then_install) for _ in range(2)]
        waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = %s"
        wait_until(lambda: execute(url, waiting, [database_name(url)]) == [(2,)])
        winner.commit()
        for loser in losers:
            loser.result()
    assert state(url) is State.CURRENT


def test_changed_code_is_installed_again_to_the_letter(url, source):
    install(url)
    word = "50% :two {2} \\ $$ ё"
    write_code(source, word)
    assert state(url) is State.OUTDATED
    install(url)
    assert execute(url, "SELECT simsearch.word()") == [(word,)]
    assert state(url) is State.CURRENT


def test_a_new_revision_keeps_the_data_and_shuts_out_the_old_release(url, source):
    install(url)
    execute(url, "INSERT INTO simsearch_private.things VALUES (7)")
    second = source / "migrations/versions/0002_share.py"
    second.write_text(SECOND_REVISION)
    assert state(url) is State.OUTDATED
    install(url)
    assert execute(url, "TABLE simsearch_private.things") == [(7, "100%")]

    second.unlink()
    assert state(url) is State.NEWER
    with pytest.raises(SchemaVersionError, match="newer"):
        install(url)


def test_an_older_release_does_not_overwrite_newer_code(url, source):
    install(url)
    execute(url, "UPDATE simsearch.alembic_version SET release = '{99,0,0}'")
    write_code(source, "older")
    assert state(url) is State.NEWER
    with pytest.raises(SchemaVersionError, match=r"99\.0\.0"):
        install(url)


def test_a_failure_leaves_nothing_even_in_autocommit(url, source):
    (source / "sql/20_broken.sql").write_text("SELECT 1 / 0;")
    with engine(url, isolation_level="AUTOCOMMIT").connect() as connection, pytest.raises(Error):
        schema.install(connection)
    assert execute(url, "SELECT to_regnamespace('simsearch')") == [(None,)]


def test_a_database_that_is_not_utf8_is_refused(server_url):
    options = "TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'"
    if int(execute(server_url, "SHOW server_version_num")[0][0]) >= 170000:
        options += " LOCALE_PROVIDER libc"
    with new_database(server_url, options) as url, pytest.raises(UnsupportedError, match="LATIN1"):
        install(url)


def test_a_server_below_the_oldest_version_is_refused(url):
    with pytest.raises(psycopg.Error, match="needs PostgreSQL 15"):
        execute(url, schema.script().replace("150000", "990000"))


def test_psql_runs_the_script_twice(url):
    for _ in range(2):
        command = [embedded.psql_path(), "-Xq", "-v", "ON_ERROR_STOP=1", url]
        subprocess.run(command, input=schema.script().encode(), check=True)
    assert state(url) is State.CURRENT


def test_checking_the_state_imports_neither_sqlalchemy_nor_alembic(url):
    code = (
        "import sys, psycopg; from simsearch import schema;"
        "print(schema.state(psycopg.connect(sys.argv[1])).name, {'sqlalchemy', 'alembic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, url], text=True) == "MISSING set()\n"


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE VIEW mine AS SELECT simsearch.word()",
        "CREATE MATERIALIZED VIEW mine AS TABLE simsearch.things",
        "CREATE TABLE mine (a text DEFAULT simsearch.word())",
        "CREATE TABLE mine (a text GENERATED ALWAYS AS (simsearch.word()) STORED)",
        "CREATE TABLE mine (a text CHECK (a <> simsearch.word()))",
        "CREATE TABLE mine (a simsearch.things)",
        "CREATE TABLE mine (a simsearch.things[])",
        "CREATE TABLE t (a text); CREATE INDEX mine ON t ((a || simsearch.word()))",
        "CREATE TABLE t (a text); CREATE POLICY mine ON t USING (a = simsearch.word())",
        "CREATE FUNCTION mine() RETURNS text RETURN simsearch.word()",
        "CREATE DOMAIN mine AS text CHECK (VALUE <> simsearch.word())",
        "CREATE TABLE simsearch.mine (a int)",
        "CREATE VIEW simsearch.mine AS SELECT 1",
    ],
)
def test_uninstall_names_what_it_would_take_along(url, source, statement):
    install(url)
    execute(url, statement)
    write_code(source, "upgraded")
    install(url)
    with pytest.raises(Error, match=r"would also drop: .*mine"):
        uninstall(url)
    assert state(url) is State.CURRENT


def test_a_schema_restored_without_its_data_can_be_replaced(url):
    install(url)
    execute(url, "DELETE FROM simsearch.alembic_version")
    assert state(url) is State.OUTDATED
    with pytest.raises(SchemaVersionError, match="no record"):
        install(url)
    uninstall(url)
    install(url)
    assert state(url) is State.CURRENT


def test_stored_texts_go_only_when_asked(url):
    install(url)
    execute(url, "CREATE SCHEMA simsearch_texts; CREATE TABLE simsearch_texts.notes AS SELECT 'kept'")
    uninstall(url)
    assert state(url) is State.MISSING
    assert execute(url, "TABLE simsearch_texts.notes") == [("kept",)]

    execute(url, "CREATE VIEW mine AS TABLE simsearch_texts.notes")
    with pytest.raises(Error, match="depend"):
        uninstall(url, delete_texts=True)
    execute(url, "DROP VIEW mine")
    uninstall(url, delete_texts=True)
    assert execute(url, "SELECT nspname FROM pg_namespace WHERE nspname LIKE 'simsearch%'") == []
