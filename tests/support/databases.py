"""Databases and roles that tests make, under names that no other test or run can share."""

import secrets
from contextlib import contextmanager
from urllib.parse import quote, urlencode

import psycopg
import sqlalchemy
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from simsearch import schema


def unique_name():
    return f"simsearch_test_{secrets.token_hex(6)}"


def url_with(url, **changes):
    """The same libpq URL with other parameters, such as `dbname` or `user`."""
    parameters = conninfo_to_dict(url) | changes
    login = quote(parameters.pop("user", ""), safe="")
    if password := parameters.pop("password", None):
        login += f":{quote(password, safe='')}"
    database = quote(parameters.pop("dbname", ""), safe="")
    query = urlencode(parameters, safe="/", quote_via=quote)
    return f"postgresql://{login}{'@' if login else ''}/{database}?{query}"


def sqlalchemy_url(url, driver="psycopg"):
    return sqlalchemy.make_url(url).set(drivername=f"postgresql+{driver}")


def engine(url, **options):
    """An engine that keeps no connection open, and so needs no disposal."""
    return sqlalchemy.create_engine(sqlalchemy_url(url), poolclass=sqlalchemy.NullPool, **options)


def execute(url, statement, parameters=None):
    """Run a statement on a connection of its own, and return its rows, if any."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters)
        return None if cursor.description is None else cursor.fetchall()


def install(url):
    try:
        execute(url, schema.script())
    except psycopg.Error as error:
        # The driver's message would quote whole files.
        position = int(error.diag.internal_position or 1)
        near = (error.diag.internal_query or "")[position - 1 :][:200]
        raise RuntimeError(f"installing failed: {error.diag.message_primary}\n{near}") from None


@contextmanager
def new_database(server_url, options="TEMPLATE template0 ENCODING 'UTF8'"):
    """Yields the URL of a database that is dropped afterwards. `options` follows CREATE DATABASE."""
    name = unique_name()
    execute(server_url, sql.SQL("CREATE DATABASE {} {}").format(sql.Identifier(name), sql.SQL(options)))
    try:
        yield url_with(server_url, dbname=name)
    finally:
        execute(server_url, sql.SQL("DROP DATABASE {} WITH (FORCE)").format(sql.Identifier(name)))


def database_name(url):
    return conninfo_to_dict(url)["dbname"]


class Role:
    """A role with a login and no privilege. Its name needs no quoting."""

    def __init__(self, server_url):
        self.name = unique_name()
        self._password = secrets.token_hex(12)
        statement = sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}")
        execute(server_url, statement.format(sql.Identifier(self.name), self._password))

    def url(self, database_url):
        return url_with(database_url, user=self.name, password=self._password)
