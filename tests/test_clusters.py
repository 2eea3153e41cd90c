"""The helper that other tests trust to crash, replicate and pool."""

import psycopg

from tests.support.clusters import Cluster
from tests.support.databases import execute


def test_a_cluster_replicates_pools_and_recovers():
    with Cluster() as primary, primary.standby() as standby:
        execute(primary.url, "CREATE TABLE kept AS SELECT 1")
        standby.catch_up()
        assert execute(standby.url, "SELECT pg_is_in_recovery(), * FROM kept") == [(True, 1)]

        primary.crash()
        primary.start()
        assert "automatic recovery" in (primary.folder / "log").read_text()
        assert execute(primary.url, "TABLE kept") == [(1,)]

        with primary.pooler(default_pool_size=1) as url, psycopg.connect(url, autocommit=True) as first:
            backend = "SELECT pg_backend_pid()"
            assert first.execute(backend).fetchall() == execute(url, backend)
