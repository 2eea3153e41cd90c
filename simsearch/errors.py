"""Every error that simsearch raises. Those that begin in SQL are known by their SQLSTATE."""

from typing import ClassVar


class Error(Exception):
    """The root of the tree. `message` names the cause and `hint`, if any, the fix."""

    sqlstate: ClassVar[str | None] = None

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\nHint: {self.hint}" if self.hint else self.message


class UnknownIndexError(Error):
    """No index has that name."""

    sqlstate = "SS001"


class IndexExistsError(Error):
    """The name is taken."""

    sqlstate = "SS002"


class InvalidArgumentError(Error):
    """An unknown measure, language or column, a number out of range, or options that conflict."""

    sqlstate = "SS003"


class UnknownKeyError(Error):
    """No row that the role may see has that key."""

    sqlstate = "SS004"


class StaleIndexError(Error):
    """Something changed that no trigger can see; the index needs a rebuild."""

    sqlstate = "SS005"


class NotPopulatedError(Error):
    """The index is still being filled."""

    sqlstate = "SS006"


class UnsupportedError(Error):
    """The table, database or transaction is of a kind in which results could not be kept exact."""

    sqlstate = "SS007"


class SchemaVersionError(Error):
    """The schema is missing, or is not of a version that this release works with."""

    sqlstate = "SS008"


class PermissionDeniedError(Error):
    """The role lacks a privilege."""

    sqlstate = "42501"


class DatabaseError(Error):
    """Any other failure that the server or the driver reports."""


class ConnectionFailedError(DatabaseError):
    """The server cannot be reached, or went away."""


class InputError(Error):
    """A file or record cannot be read."""


class MissingExtraError(Error):
    """An optional part is not installed."""

    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(
            f"{purpose} needs the '{extra}' extra",
            f"In the simsearch source folder, run: pip install '.[{extra}]'",
        )


class MissingDataError(Error):
    """NLTK's stop lists or WordNet are not on this machine."""


class LockTimeoutError(DatabaseError):
    """Another transaction held a lock for longer than `lock_timeout`."""

    sqlstate = "55P03"


# A broken connection, a refused login, no such database, and a server that is stopping or starting.
_CONNECTION_STATES = ("08", "28", "3D000", "53300", "57P")
# A value that its type cannot hold, and a table name that is malformed.
_BAD_VALUE_STATES = ("22", "42602")


def from_driver(exception: BaseException) -> Error:
    """Translate an exception of psycopg or asyncpg, wrapped by SQLAlchemy or not.

    The drivers are known by their attributes, so that none has to be imported here.
    """
    if isinstance(exception, Error):
        return exception
    cause = _unwrap(exception)
    sqlstate = getattr(cause, "sqlstate", None)
    if diagnostic := getattr(cause, "diag", None):
        message, hint = diagnostic.message_primary, diagnostic.message_hint
    else:
        message, hint = getattr(cause, "message", None), getattr(cause, "hint", None)
    message = message or str(cause).strip() or type(cause).__name__

    if sqlstate.startswith(_CONNECTION_STATES) if sqlstate else _is_network_failure(cause):
        return ConnectionFailedError(message, hint)
    if sqlstate and sqlstate.startswith(_BAD_VALUE_STATES):
        return InvalidArgumentError(message, hint)
    return _class_of(sqlstate)(message, hint)


def _unwrap(exception: BaseException) -> BaseException:
    """The driver's own exception. SQLAlchemy wraps psycopg's once and asyncpg's twice."""
    cause: BaseException = getattr(exception, "orig", None) or exception
    if type(cause).__module__.startswith("sqlalchemy.") and cause.__cause__:
        return cause.__cause__
    return cause


def _is_network_failure(exception: BaseException) -> bool:
    """For an error that the server did not send: asyncpg raises OSError, psycopg OperationalError."""
    return any(kind.__name__ in ("OSError", "OperationalError") for kind in type(exception).__mro__)


def _class_of(sqlstate: str | None) -> type[Error]:
    for kind in (*Error.__subclasses__(), *DatabaseError.__subclasses__()):
        if sqlstate and vars(kind).get("sqlstate") == sqlstate:
            return kind
    return DatabaseError
