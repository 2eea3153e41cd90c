"""What the sections share: for each corpus a table, its indexes and its oracle, each made at first use."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]

from benchmarks import engine, rivals
from benchmarks.corpus import Corpus
from benchmarks.engine import Build, Row
from benchmarks.oracle import Oracle, Query, read_counts
from benchmarks.server import Connection, Scratch
from benchmarks.timing import WARM_UP, Contender

_SHORT_WORDS = 6


@dataclass(frozen=True)
class Options:
    url: str
    seed: int
    queries: int
    aged_documents: int | None
    topn_share: float


class Workbench:
    def __init__(self, corpus: Corpus, options: Options, cleanup: ExitStack) -> None:
        self.corpus = corpus
        self._options = options
        self._cleanup = cleanup
        self.random = Random(options.seed)

    def reseed(self, section: str) -> None:
        """A section draws the same queries whichever others ran before it."""
        self.random.seed(f"{self._options.seed} {section}")

    def rows(self, keys: Iterable[int]) -> Iterable[Row]:
        return ((key, self.corpus.documents[key]) for key in keys)

    @cached_property
    def _indexed(self) -> tuple[Scratch, Build]:
        scratch = self._cleanup.enter_context(closing(Scratch(self._options.url)))
        return scratch, engine.index_rows(scratch, enumerate(self.corpus.documents))

    @property
    def scratch(self) -> Scratch:
        """The database with the whole corpus, indexed. A section leaves its rows as it found them."""
        return self._indexed[0]

    @property
    def build(self) -> Build:
        return self._indexed[1]

    @property
    def connection(self) -> Connection:
        return self.scratch.connection

    @cached_property
    def _counts(self) -> tuple[sparse.csr_array, dict[str, int]]:
        with self.scratch.new_connection() as connection:
            return read_counts(connection, len(self.corpus))

    @cached_property
    def oracle(self) -> Oracle:
        return Oracle(self._counts[0])

    # The alternatives

    @cached_property
    def _rival_connection(self) -> Connection:
        """simsearch turns JIT off for its own functions, so the alternatives may too."""
        connection = self._cleanup.enter_context(self.scratch.new_connection())
        connection.execute("SET jit = off")
        return connection

    @cached_property
    def gin_build(self) -> Build:
        return rivals.build_gin(self.scratch)

    @cached_property
    def gin(self) -> Contender[Query]:
        _ = self.gin_build
        return rivals.gin(self._rival_connection)

    @cached_property
    def pgvector(self) -> Contender[Query]:
        contender = rivals.pgvector(self._rival_connection, self.oracle)
        self.scratch.settle()
        return contender

    # Queries

    def draw_keys(self, keys: Sequence[int] | None = None, count: int | None = None) -> list[int]:
        """Enough documents for a race, each with a body of at least six words."""
        wanted = (count or self._options.queries) + WARM_UP
        candidates = list(range(len(self.corpus)) if keys is None else keys)
        self.random.shuffle(candidates)
        drawn = []
        for key in candidates:
            if len(self.corpus.documents[key].text.split()) >= _SHORT_WORDS:
                drawn.append(key)
                if len(drawn) == wanted:
                    return drawn
        return [drawn[number % len(drawn)] for number in range(wanted)]

    def document_queries(self, keys: Sequence[int] | None = None, count: int | None = None) -> list[Query]:
        return [self.document_query(key) for key in self.draw_keys(keys, count)]

    def short_queries(self, keys: Sequence[int] | None = None, count: int | None = None) -> list[Query]:
        """Six consecutive words from anywhere in a body."""
        queries = []
        for key in self.draw_keys(keys, count):
            words = self.corpus.documents[key].text.split()
            start = self.random.randint(0, len(words) - _SHORT_WORDS)
            queries.append(self.text_query(key, " ".join(words[start : start + _SHORT_WORDS])))
        return queries

    def both_kinds(self, keys: Sequence[int] | None = None) -> dict[str, list[Query]]:
        return {"document": self.document_queries(keys), "short query": self.short_queries(keys)}

    def document_query(self, key: int) -> Query:
        counts = self._counts[0]
        row = slice(counts.indptr[key], counts.indptr[key + 1])
        return Query(
            key, self.corpus.documents[key].whole, counts.indices[row], counts.data[row], np.zeros(0)
        )

    def text_query(self, key: int, text: str) -> Query:
        columns = self._counts[1]
        counts = engine.count_terms(self.connection, text)
        known = sorted(counts.keys() & columns.keys())
        return Query(
            key,
            text,
            np.array([columns[term] for term in known], dtype=np.int32),
            np.array([counts[term] for term in known]),
            np.array([n for term, n in counts.items() if term not in columns]),
        )


class Run:
    """The options, and a workbench for Reuters and perhaps one for the large corpus."""

    def __init__(self, corpora: Sequence[Corpus], options: Options, cleanup: ExitStack) -> None:
        self.options = options
        self.benches = [Workbench(corpus, options, cleanup) for corpus in corpora]
        self.reuters = self.benches[0]
        self.largest = self.benches[-1]

    def scratch(self) -> "closing[Scratch]":
        return closing(Scratch(self.options.url))
