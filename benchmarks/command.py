"""Runs the `simsearch` command as a user would."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from benchmarks.memory import Peak, watch

SIMSEARCH = str(Path(sysconfig.get_path("scripts")) / "simsearch")


class Added(NamedTuple):
    seconds: float
    memory: Peak
    counts: dict[str, Any]


def environment(**variables: str) -> dict[str, str]:
    """Ours, but with no database or home of the user's for a command to fall back on."""
    return {name: text for name, text in os.environ.items() if not name.startswith("SIMSEARCH_")} | variables


def output(arguments: list[str], variables: dict[str, str]) -> bytes:
    return subprocess.run(arguments, env=variables, stdout=subprocess.PIPE, check=True).stdout


def add(url: str, path: Path, jobs: int) -> Added:
    arguments = [SIMSEARCH, "add", "docs", str(path), f"--jobs={jobs}", "--format=json"]
    start = perf_counter()
    with (
        subprocess.Popen(arguments, env=environment(SIMSEARCH_DB=url), stdout=subprocess.PIPE) as process,
        watch(process.pid) as memory,
    ):
        report, _ = process.communicate()
        seconds = perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return Added(seconds, memory, json.loads(report)[0])
