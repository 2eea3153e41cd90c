"""Every release's database, as release.py dumped it, opens with today's code."""

import gzip
import json
import subprocess

import pytest

from simsearch import embedded, schema
from simsearch.version import __version__
from tests.operations import notes
from tests.operations.release import FOLDER
from tests.support import databases
from tests.support.oracle import assert_same_hits

RELEASES = {__version__, *(path.stem for path in FOLDER.glob("*.jsonl"))}


@pytest.mark.parametrize("release", sorted(RELEASES))
def test_it_gives_the_same_scores_and_keeps_indexing(empty_database_url, release):
    dump = gzip.decompress((FOLDER / f"{release}.sql.gz").read_bytes())
    psql = [embedded.psql_path(), "-Xq", "-v", "ON_ERROR_STOP=1", empty_database_url]
    subprocess.run(psql, input=dump, check=True)
    databases.install(empty_database_url)

    with notes.connect(empty_database_url) as connection:
        assert schema.state(connection) is schema.State.CURRENT
        # The English stemmer is the server's, and changed in PostgreSQL 18.
        if connection.info.server_version >= 180000:
            connection.execute("SELECT simsearch.rebuild('stemmed')")
        for line in (FOLDER / f"{release}.jsonl").read_text(encoding="utf-8").splitlines():
            expected = json.loads(line)
            assert_same_hits(connection.execute(expected["query"]).fetchall(), expected["hits"], top=None)

        notes.assert_keeps_indexing(connection)
        connection.execute("INSERT INTO tickets VALUES ('zoo', 1, 'Geese', 'Standing about')")
        for name, query in [("tickets", "goose"), ("stemmed", "stands")]:
            hits = connection.execute(
                "SELECT key FROM simsearch.search(%s, %s, tenant => 'zoo')", [name, query]
            )
            assert hits.fetchall() == [("1",)]
            connection.execute("SELECT simsearch.maintain(%s)", [name])
            assert connection.execute("SELECT * FROM simsearch.verify(%s)", [name]).fetchall() == []
