"""Run initdb and postgres on a data folder, as an ordinary user or on behalf of root.

PostgreSQL refuses to run as root, and no other account can enter root's home. So for root the programs run
under another user id, from a copy, and reach the data through an inherited descriptor. No account is
created, and no folder is opened to others.
"""

import hashlib
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simsearch.embedded import binaries
from simsearch.embedded.folder import PORT, SCRATCH_PREFIX, SUPERUSER, Folder
from simsearch.errors import UnsupportedError

# From a range that distributions leave unassigned. Other daemons run as nobody, and could read the data.
ROOT_STAND_IN = 65530


@contextmanager
def running(folder: Folder, lock: int) -> Iterator[subprocess.Popen[bytes]]:
    """Start postgres, on new data if there is none. Leaving waits for it to end, and tidies up."""
    is_root = os.geteuid() == 0
    if is_root and sys.platform != "linux":
        raise UnsupportedError("only on Linux can root run the embedded server")
    is_new = not folder.data.exists()
    major = binaries.NEWEST_MAJOR if is_new else folder.major()
    with _scratch(folder) as scratch:
        programs = (
            binaries.public_copy(major, scratch / "programs") if is_root else binaries.bin_folder(major)
        )
        if is_new:
            # initdb, unlike postgres, needs an account with a name.
            _initialise(programs, folder.data, lock, pwd.getpwnam("nobody").pw_uid if is_root else None)
        sockets = scratch / "socket"
        sockets.mkdir(mode=0o700)
        user = ROOT_STAND_IN if is_root else None
        _hand_over(sockets, user)
        command: list[str | Path] = [programs / "postgres", "-h", "", "-k", str(sockets), "-p", str(PORT)]
        with _spawn(command, folder.data, lock, user) as postgres:
            yield postgres


@contextmanager
def _scratch(folder: Folder) -> Iterator[Path]:
    """A folder with a path short enough for a socket, and the same at each start so that the URL is too."""
    digest = hashlib.sha256(os.fsencode(folder.path)).hexdigest()[:12]
    path = Path(f"{SCRATCH_PREFIX}{os.geteuid()}-{digest}")
    try:
        if os.path.lexists(path) and path.lstat().st_uid == os.geteuid():
            shutil.rmtree(path)
        path.mkdir(mode=0o700)
    except OSError:
        # Someone else has taken the name.
        path = Path(tempfile.mkdtemp(prefix=f"{path.name}-", dir=path.parent))
    path.chmod(0o711)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def _initialise(programs: Path, data: Path, lock: int, user: int | None) -> None:
    """The data folder appears whole or not at all."""
    draft = data.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    command: list[str | Path] = [
        programs / "initdb",
        f"--username={SUPERUSER}",
        "--auth-local=trust",
        "--auth-host=reject",
        "--encoding=UTF8",
        # The built-in locale exists on every machine, and no system upgrade changes its sort order.
        "--locale=C",
        "--locale-provider=builtin",
        "--builtin-locale=C.UTF-8",
        "--no-instructions",
    ]
    if status := _spawn(command, draft, lock, user).wait():
        raise subprocess.CalledProcessError(status, "initdb")
    draft.rename(data)


def _spawn(command: list[str | Path], data: Path, lock: int, user: int | None) -> subprocess.Popen[bytes]:
    _hand_over(data, user)
    descriptor = os.open(data, os.O_RDONLY)
    try:
        return subprocess.Popen(
            [*command, "-D", data if user is None else f"/proc/self/fd/{descriptor}"],
            cwd="/",
            env={"LC_ALL": "C", "PATH": os.defpath},
            pass_fds=[lock, descriptor],
            user=user,
            group=user,
            extra_groups=None if user is None else [],
            umask=0o077,
        )
    finally:
        os.close(descriptor)


def _hand_over(folder: Path, user: int | None) -> None:
    if user is not None and folder.stat().st_uid != user:
        # The folder itself comes last, so that an interrupted run is taken up again.
        for path in [*folder.rglob("*"), folder]:
            os.lchown(path, user, user)
