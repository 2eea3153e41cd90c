"""PostgreSQL clusters of a test's own, to crash, replicate, pool or run at another version.

    with Cluster() as primary, primary.standby() as standby, primary.pooler() as pooled_url: ...

They listen only on a socket in a private folder. Under root they run as nobody, so a bin folder that is
passed in must be one that nobody can reach.
"""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import pytest

from simsearch.embedded import binaries
from tests.support.databases import execute, url_with


def bin_folder(major):
    """$SIMSEARCH_TEST_BIN_17 and its like name the programs of one version. Skips the test without it."""
    variable = f"SIMSEARCH_TEST_BIN_{major}"
    return Path(os.environ.get(variable) or pytest.skip(f"{variable} is not set"))


def wait_until(condition, seconds=60):
    """Poll until `condition()` is true. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def accepts_connections(url):
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True


def unprivileged():
    """The arguments with which a subprocess does not run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Cluster:
    """`programs` is a bin folder: by default $SIMSEARCH_TEST_BIN, else the embedded server's.

    `settings` are server settings, as in Cluster(wal_level="logical").
    """

    def __init__(self, programs=None, **settings):
        self._programs = programs or os.environ.get("SIMSEARCH_TEST_BIN")
        self._settings = {"fsync": "off", **settings}
        self._primary = None
        self._postgres = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="test-cluster-", dir="/tmp"))
        self.data = self.folder / "data"
        self.url = f"postgresql://postgres@/postgres?host={self.folder}&port=5432"
        try:
            self.programs = Path(self._programs or self._embedded_programs())
            if account := unprivileged():
                os.chown(self.folder, account["user"], account["group"])
            if self._primary:
                self.run("pg_basebackup", "-d", self._primary.url, "-D", self.data, "-R", "-c", "fast", "-N")
            else:
                self.run("initdb", "-D", self.data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "-N")
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def run(self, program, *arguments, input=None):
        """Run one of the cluster's programs, such as pg_dump, and return its output as bytes."""
        command = [self.programs / program, *arguments]
        result = subprocess.run(command, input=input, capture_output=True, **self._process_options())
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout

    def start(self):
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        command = [self.programs / "postgres", "-D", self.data, "-h", "", "-k", self.folder, *settings]
        self._postgres = self._serve(command, self.url)

    def stop(self):
        if self._postgres:
            self._postgres.send_signal(signal.SIGINT)
            self._postgres.wait()

    def crash(self):
        """kill -9 every process of the server. `start` then recovers it."""
        postmaster = psutil.Process(self._postgres.pid)
        postmaster.suspend()
        children = postmaster.children()
        for process in [*children, postmaster]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._postgres.wait()
        wait_until(lambda: all(map(_has_ended, children)))

    def standby(self):
        """A streaming replica from pg_basebackup, to be entered with `with`."""
        standby = Cluster(self.programs, **self._settings)
        standby._primary = self
        return standby

    def catch_up(self):
        """Wait until this standby has replayed all that its primary has committed."""
        [(position,)] = execute(self._primary.url, "SELECT pg_current_wal_flush_lsn()")
        wait_until(lambda: execute(self.url, "SELECT pg_last_wal_replay_lsn() >= %s", [position])[0][0])

    @contextmanager
    def pooler(self, **settings):
        """PgBouncer in transaction mode. Yields its URL; any database can be asked for."""
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        if not program:
            pytest.skip("pgbouncer is not installed")
        settings = {
            "unix_socket_dir": self.folder,
            "listen_port": 6432,
            "auth_type": "any",
            "pool_mode": "transaction",
            "server_round_robin": 1,
            **settings,
        }
        lines = ["[databases]", f"* = host={self.folder} port=5432 user=postgres", "[pgbouncer]"]
        configuration = self.folder / "pgbouncer.ini"
        configuration.write_text("\n".join(lines + [f"{name} = {value}" for name, value in settings.items()]))
        configuration.chmod(0o644)
        url = url_with(self.url, port="6432")
        with self._serve([program, configuration], url) as process:
            try:
                yield url
            finally:
                process.kill()

    def _embedded_programs(self):
        if unprivileged():
            return binaries.public_copy(binaries.NEWEST_MAJOR, self.folder / "programs")
        return binaries.bin_folder(binaries.NEWEST_MAJOR)

    def _process_options(self):
        return {"cwd": self.folder, "env": {"LC_ALL": "C.UTF-8", "PATH": os.defpath}, **unprivileged()}

    def _serve(self, command, url):
        log = self.folder / "log"
        with log.open("a") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file, **self._process_options())
        wait_until(lambda: process.poll() is not None or accepts_connections(url))
        assert process.poll() is None, log.read_text()
        return process


def _has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
