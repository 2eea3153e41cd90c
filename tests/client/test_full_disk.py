"""A limit on the size of files makes writes fail as a full disk does, and needs no privilege."""

import random
import resource
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import simsearch
from simsearch import errors
from tests.client.test_commands import PROGRAM
from tests.support.clusters import Cluster


@contextmanager
def files_limited_to(size):
    """This process, and those that it starts meanwhile."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_on_the_server_finished_batches_stay_and_the_next_run_completes(small_batches):
    rng = random.Random(0)
    records = [{"id": n, "text": f"gold word{n}", "bulk": rng.randbytes(100_000).hex()} for n in range(110)]
    with Cluster() as cluster:
        cluster.stop()
        # A little more than a segment of the write-ahead log.
        with files_limited_to(17 << 20):
            cluster.start()
        with simsearch.connect(cluster.url) as db:
            notes = db.index("notes")
            notes.add(["stale"])
            with pytest.raises(errors.DatabaseError, match="could not extend"):
                notes.add(records, sync=True)
            kept = len(notes.search("gold", top=None))
            assert 0 < kept < 110
            assert (notes.status().rows, notes.verify()) == (kept + 1, [])
        cluster.stop()
        cluster.start()
        with simsearch.connect(cluster.url) as db:
            report = db.index("notes").add(records, sync=True)
            assert (report.added, report.unchanged, report.removed) == (110 - kept, kept, 1)
            assert db.index("notes").verify() == []


def test_on_the_client_the_message_names_the_temporary_folder(paper, monkeypatch):
    monkeypatch.setattr("simsearch.client.ingest._KEY_CACHE_KILOBYTES", 100)
    records = ({"id": f"{n:0500}", "text": "gold"} for n in range(5000))
    with pytest.raises(errors.Error, match="TMPDIR"), files_limited_to(1 << 20):
        paper.add(records, sync=True)
    assert paper.keys() == ["D1", "D2", "D3"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_output_that_cannot_be_written_is_one_error(paper, database_url):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(
            [*PROGRAM, "--db", database_url, "export", "paper"],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert (result.returncode, result.stderr) == (1, "Error: No space left on device\n")
