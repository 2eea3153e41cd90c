"""The hardware, versions and settings that the figures belong to."""

import os
import platform
import re
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from benchmarks.report import Table, megabytes
from benchmarks.server import connect, value
from benchmarks.workbench import Run

_PACKAGES = ("simsearch", "psycopg", "scipy", "scikit-learn", "sparse-dot-topn")
_PGVECTOR = "SELECT max(default_version) FROM pg_available_extensions WHERE name = 'vector'"
_CHANGED_SETTINGS = """
SELECT string_agg(name || ' = ' || current_setting(name), ', ' ORDER BY name)
FROM pg_settings
WHERE category ~ '^(Resource Usage|Query Tuning|Write-Ahead Log|Autovacuum|Vacuuming)'
  AND (setting <> boot_val AND source NOT IN ('default', 'override')
       OR name IN ('shared_buffers', 'work_mem'))
"""


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return model[1] if model else platform.machine()


def describe(run: Run) -> Table:
    table = Table(
        ["what", "value"],
        "Times are medians unless the row says otherwise, and include the round trip from Python. Each query "
        "has one backend and a warm cache, and none is prepared. Exact answers are checked against brute "
        "force. A backend's private memory leaves out shared buffers.",
    )
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    table.add("date", f"{datetime.now(UTC):%Y-%m-%d}")
    table.add("machine", f"{_processor()}, {os.cpu_count()} cores, {memory / 2**30:.0f} GiB")
    table.add("system", f"{platform.system()} {platform.machine()}, Python {platform.python_version()}")
    with connect(run.options.url) as connection:
        table.add("PostgreSQL", value(connection, "SHOW server_version"))
        table.add("pgvector", value(connection, _PGVECTOR) or "not available")
        table.add("settings", f"no parallel workers, {value(connection, _CHANGED_SETTINGS)}; else defaults")
    table.add("packages", ", ".join(f"{name} {version(name)}" for name in _PACKAGES))
    for bench in run.benches:
        size = sum(len(document.whole.encode()) for document in bench.corpus.documents)
        table.add(bench.corpus.name, f"{len(bench.corpus):,} documents, {megabytes(size)} of text")
    table.add("queries", f"{run.options.queries:,} to a row, seed {run.options.seed}")
    return table
