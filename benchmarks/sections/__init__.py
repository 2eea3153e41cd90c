"""One module to a section of the report."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchmarks.report import Table
from benchmarks.sections import (
    aged,
    budget,
    build,
    growth,
    inserts,
    loading,
    measures,
    overhead,
    pairs,
    queries,
    sizes,
    startup,
    tenant,
    throughput,
)
from benchmarks.workbench import Run


class Section(NamedTuple):
    title: str
    measure: Callable[[Run], Sequence[Table]]


# The order of a run. Throughput comes last because it writes to the shared indexes.
SECTIONS = {
    "build": Section("Build and size", build.measure),
    "queries": Section("Exact top 10", queries.measure),
    "budget": Section("Top 10 on a budget", budget.measure),
    "measures": Section("Other measures and filters", measures.measure),
    "overhead": Section("The Python layer", overhead.measure),
    "startup": Section("Starting the command", startup.measure),
    "inserts": Section("One-row inserts", inserts.measure),
    "growth": Section("Growth with the corpus", growth.measure),
    "tenant": Section("A small tenant", tenant.measure),
    "loading": Section("Loading from a file", loading.measure),
    "pairs": Section("All pairs", pairs.measure),
    "aged": Section("An aged index", aged.measure),
    "sizes": Section("Larger documents, queries and batches", sizes.measure),
    "throughput": Section("Queries beside a writer", throughput.measure),
}
