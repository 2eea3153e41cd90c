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
