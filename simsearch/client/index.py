"""`Index`: every question that can be put to one index."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from psycopg import sql

from simsearch.client import catalog, excerpts, filters, lifecycle, matrix, settings, texts
from simsearch.client.calls import as_text, as_texts, call, select, storable
from simsearch.client.filters import Where
from simsearch.client.link import Link, Row
from simsearch.client.results import (
    AddReport,
    Contribution,
    Disagreement,
    Hit,
    Match,
    Member,
    Pair,
    Posting,
    Progress,
    Status,
    StoredText,
    Term,
    TermFrequency,
    no_progress,
)
from simsearch.errors import InvalidArgumentError, UnknownIndexError, UnknownKeyError

if TYPE_CHECKING:
    from simsearch.client.ingest import Documents
    from simsearch.readers import Problem

Key = object
"""Keys and tenants may be given as their own types. They come back as str."""
Query = str | Sequence[str | None]
"""One text, or one per indexed column."""

JOBS = 2
_TEXTS_PER_MATCH = 100
# Parts show progress and give early results, but each one reads the whole corpus again.
_ROWS_PER_PART = 120_000
_MAX_PARTS = 10

_WITH_TITLES = sql.SQL("""
SELECT hit.key, hit.score, hit.rank, stored.title, stored.fields
FROM {} AS hit
LEFT JOIN LATERAL (SELECT title, fields FROM {} WHERE key = hit.key COLLATE "C" OFFSET 0) AS stored ON true
ORDER BY hit.rank
""")


class Scope(TypedDict, total=False):
    """Which rows take part, and how they are scored."""

    measure: str | None
    min_score: float | None
    among: Iterable[Key] | None
    where: Where | None
    tenant: Key | None


class Ranking(Scope, total=False):
    top: int | None
    alpha: float | None
    budget: int | None


class Index:
    """A handle on an index, from `Database.index`. Making one costs no query."""

    def __init__(self, link: Link, name: str) -> None:
        self._link = link
        self.name = name
        # Whether hits have titles and fields to join. It is remembered, to save each search a round trip.
        self._stored: bool | None = None

    def __repr__(self) -> str:
        return f"Index({self.name!r})"

    # Ranking

    def search(self, query: Query, *, excerpt: bool = False, **ranking: Unpack[Ranking]) -> list[Hit]:
        """The rows most like a text, best first."""
        query = storable(query)
        hits = self._hits("search", {"query": query, **self._arguments(ranking, Ranking)})
        if not (excerpt and hits):
            return hits
        words = query if isinstance(query, str) else " ".join(filter(None, query))
        return self._with_excerpts(hits, words, as_text(ranking.get("tenant")))

    def similar_to(self, key: Key, *, excerpt: bool = False, **ranking: Unpack[Ranking]) -> list[Hit]:
        """The rows most like a stored one, which is left out."""
        hits = self._hits("similar_to", {"key": str(key), **self._arguments(ranking, Ranking)})
        if not (excerpt and hits):
            return hits
        source, tenant = self._source(), as_text(ranking.get("tenant"))
        found = excerpts.read_texts(self._link, source, source.columns, [str(key)], tenant)
        return self._with_excerpts(hits, *next(iter(found.values()), ("", tenant)))

    def match(self, queries: Iterable[str], **ranking: Unpack[Ranking]) -> Iterator[list[Hit]]:
        """The hits of each text in turn, many texts to a round trip."""
        if isinstance(queries, str):
            raise InvalidArgumentError("match takes a list of texts, not one string", "Use search for one.")
        hits, parameters = self._hits_query("search", self._arguments(ranking, Ranking), query="given.text")
        statement = sql.SQL(
            "SELECT given.position::int - 1, hit.* "
            "FROM unnest({}::text[]) WITH ORDINALITY AS given (text, position), LATERAL ({}) AS hit "
            "ORDER BY given.position, hit.rank"
        ).format(sql.SQL(f"${len(parameters) + 1}"), sql.SQL(hits))
        remaining = iter(queries)
        while batch := list(islice(remaining, _TEXTS_PER_MATCH)):
            answers: list[list[Hit]] = [[] for _ in batch]
            for position, *hit in self._link.fetch(statement, *parameters, storable(batch)):
                answers[position].append(Hit(*hit))
            yield from answers

    def match_table(
        self, table: str, columns: Sequence[str], *, key: str = "id", **ranking: Unpack[Ranking]
    ) -> Iterator[Match]:
        """The hits of each row of another table. Its texts never leave the server."""
        catalog.require(self._link, self.name)
        text = sql.SQL("concat_ws(' ', {})").format(
            sql.SQL(", ").join(sql.Identifier("other", column) for column in as_texts(columns, "columns"))
        )
        arguments = {"name": self.name, **self._arguments(ranking, Ranking)}
        search, parameters = call("search", arguments, query=text.as_string())
        statement = sql.SQL(
            "SELECT {key}::text, hit.* FROM (SELECT * FROM {} ORDER BY {}) AS other, LATERAL {} AS hit"
        ).format(
            sql.SQL(catalog.table_name(self._link, table)),
            sql.Identifier(key),
            sql.SQL(search),
            key=sql.Identifier("other", key),
        )
        return (Match(*row) for row in self._link.stream(statement, *parameters))

    def similarity(
        self,
        a: str,
        b: str,
        *,
        measure: str | None = None,
        tenant: Key | None = None,
        alpha: float | None = None,
    ) -> float:
        """The score of two texts under the corpus's idf."""
        rows = self._call("similarity", tenant, a=storable(a), b=storable(b), measure=measure, alpha=alpha)
        score: float = rows[0][0]
        return score

    def pair_scores(
        self, key_a: Key, key_b: Key, *, tenant: Key | None = None, alpha: float | None = None
    ) -> dict[str, float]:
        """The score of two stored rows under each measure."""
        return dict(self._call("pair_scores", tenant, key_a=str(key_a), key_b=str(key_b), alpha=alpha))

    # Reasons

    def terms(self, query: Query, *, tenant: Key | None = None) -> list[Term]:
        """The terms of a text, heaviest first."""
        return [Term(*row) for row in self._call("terms", tenant, query=storable(query))]

    def keywords(self, key: Key, *, top: int | None = 10, tenant: Key | None = None) -> list[Term]:
        """The heaviest terms of a stored row."""
        return [Term(*row) for row in self._call("keywords", tenant, key=str(key), top=top)]

    def explain(self, query: Query, key: Key, *, tenant: Key | None = None) -> list[Contribution]:
        """The terms that a text shares with a stored row."""
        rows = self._call("explain", tenant, query=storable(query), key=str(key))
        return [Contribution(*row) for row in rows]

    def explain_pair(self, key_a: Key, key_b: Key, *, tenant: Key | None = None) -> list[Contribution]:
        """The terms that two stored rows share."""
        rows = self._call("explain_pair", tenant, key_a=str(key_a), key_b=str(key_b))
        return [Contribution(*row) for row in rows]

    def highlight(
        self,
        document: str,
        query: str,
        *,
        start_mark: str = "<mark>",
        end_mark: str = "</mark>",
        escape: bool = True,
    ) -> str:
        """The document, HTML-escaped, with the words that match the query marked."""
        marks = {"start_mark": start_mark, "end_mark": end_mark, "escape": escape}
        rows = self._call("highlight", None, document=storable(document), query=storable(query), **marks)
        marked: str = rows[0][0]
        return marked

    # Near-duplicates

    def pairs(self, *, progress: Progress = no_progress, **scope: Unpack[Scope]) -> Iterator[Pair]:
        """Every pair that scores at least `min_score`, once, streamed a part at a time."""
        arguments = {"name": self.name, **self._arguments(scope, Scope)}
        keys, tenant = arguments.get("among"), arguments["tenant"]
        if keys is None and tenant is not None:
            keys = self.keys(tenant=tenant)
        parts = min((self.status().rows if keys is None else len(keys)) // _ROWS_PER_PART + 1, _MAX_PARTS)
        with self._link.snapshot() as link:
            for part in range(parts):
                progress("Comparing", part, parts if parts > 1 else None)
                rows = link.stream(*select("pairs", {**arguments, "part": part + 1, "parts": parts}))
                yield from (Pair(*row) for row in rows)
        progress("Comparing", parts, parts)

    def groups(self, **scope: Unpack[Scope]) -> list[Member]:
        """The rows that `pairs` connects, each with its group's representative."""
        return [Member(*row) for row in self._call("groups", **self._arguments(scope, Scope))]

    # Export

    def postings(self, *, tenant: Key | None = None) -> Iterator[Posting]:
        """The weight of each term in each row, streamed."""
        return (Posting(*row) for row in self._view("postings", Posting._fields, tenant))

    def idf(self, *, tenant: Key | None = None) -> Iterator[TermFrequency]:
        """The df and idf of each term, streamed."""
        return (TermFrequency(*row) for row in self._view("idf", TermFrequency._fields, tenant))

    def texts(self) -> Iterator[StoredText]:
        """The texts that `add` stored, in the order of their keys, streamed."""
        if self.name not in texts.names(self._link):
            catalog.require_stored(self._link, self.name)
        return texts.read(self._link, self.name)

    def matrix(self, *, tenant: Key | None = None) -> matrix.Matrix:
        """The weights as a SciPy sparse matrix, with a row for each key and a column for each term."""
        with self.snapshot() as index:
            keys = index.keys(tenant=tenant)
            terms = sorted(row.term for row in index.idf(tenant=tenant))
            return matrix.build(keys, terms, index.postings(tenant=tenant))

    def keys(self, *, where: Where | None = None, tenant: Key | None = None) -> list[str]:
        """The keys of one corpus, sorted as text."""
        return sorted(filters.keys_where(self._link, self._corpus(tenant), where or {}, as_text(tenant)))

    def field(self, name: str, *, tenant: Key | None = None) -> dict[str, Any]:
        """The value of a stored field, or of a column, by key. Rows that lack it are left out."""
        return filters.values_of(self._link, self._corpus(tenant), name, as_text(tenant))

    @contextmanager
    def snapshot(self) -> Iterator["Index"]:
        """A handle whose queries all see the rows as they are now, or as the caller's transaction does."""
        with self._link.snapshot() as link:
            yield Index(link, self.name)

    # Stored texts

    def add(
        self,
        documents: "Documents",
        *,
        key: str | None = None,
        text: str | Sequence[str] = (),
        sync: bool = False,
        jobs: int = JOBS,
        progress: Progress = no_progress,
        on_problem: "Callable[[Problem], None] | None" = None,
        **options: Unpack[settings.Settings],
    ) -> AddReport:
        """Add or replace documents by key, first making the index, with these settings, if it is new.

        Raises `IncompleteError`, after storing all the rest, if any input had to be left out.
        """
        from simsearch.client import ingest

        values = settings.given(options)
        results = ingest.read(documents, key, text)
        self._stored = None
        return ingest.Ingestion(self._link, self.name, sync, progress, on_problem).run(results, values, jobs)

    def remove(self, keys: Iterable[Key], *, missing_ok: bool = False) -> int:
        """Delete stored texts, all or none. Returns how many there were."""
        wanted = as_texts(keys, "keys")
        with self._link.transaction() as link:
            catalog.require_stored(link, self.name)
            removed = texts.remove(link, self.name, wanted)
            if not missing_ok and (unknown := [key for key in wanted if key not in removed]):
                raise UnknownKeyError(f'index "{self.name}" has no key "{unknown[0]}"; nothing was removed')
        return len(removed)

    # Upkeep

    def status(self) -> Status:
        """The settings, state, row count and size."""
        return catalog.status(self._link, self.name)

    def verify(self) -> list[Disagreement]:
        """Where the index and its table disagree. Empty when all is well."""
        return [Disagreement(*row) for row in self._call("verify")]

    def maintain(self) -> None:
        """Buy speed and space. Results stay the same."""
        lifecycle.maintain(self._link, self.name)

    def populate(self, *, progress: Progress = no_progress) -> None:
        """Fill an index that is still populating, a batch to a transaction."""
        lifecycle.populate(self._link, self.name, progress)

    def rebuild(
        self,
        *,
        columns: Sequence[str] | None = None,
        reset: Iterable[str] = (),
        live: bool = False,
        wait: float = lifecycle.WAIT_SECONDS,
        progress: Progress = no_progress,
        **options: Unpack[settings.Settings],
    ) -> None:
        """Index the table afresh. Settings not given stay; those named in `reset` return to their defaults.

        Writers wait until it is done. With `live` they go on, and queries raise in the meantime.
        """
        values = settings.given(options)
        if columns is not None:
            values["columns"] = as_texts(columns, "columns")
        self._stored = None
        lifecycle.rebuild(self._link, self.name, values, reset, live, wait, progress)

    def drop(
        self,
        *,
        delete_texts: bool = False,
        if_exists: bool = False,
        wait: float = lifecycle.WAIT_SECONDS,
        progress: Progress = no_progress,
    ) -> int:
        """Remove the index, and only on request the texts that `add` stored. Returns how many are kept."""
        self._stored = None
        return lifecycle.drop(self._link, self.name, delete_texts, if_exists, wait, progress)

    # From Python's arguments to SQL's

    def _source(self) -> catalog.Source:
        return catalog.source(self._link, self.name)

    def _corpus(self, tenant: Key | None) -> catalog.Source:
        source = self._source()
        if source.tenant and tenant is None:
            raise InvalidArgumentError(f'index "{self.name}" has a corpus per tenant', "Name the tenant.")
        if tenant is not None and not source.tenant:
            raise InvalidArgumentError(f'index "{self.name}" has no tenants', "Leave tenant out.")
        return source

    def _call(self, function: str, tenant: Key | None = None, **arguments: Any) -> list[Row]:
        with catalog.assuming_installed(self.name):
            return self._link.fetch(
                *select(function, {"name": self.name, "tenant": as_text(tenant), **arguments})
            )

    def _arguments(self, options: Scope, allowed: Any) -> dict[str, Any]:
        if unknown := options.keys() - allowed.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        arguments: dict[str, Any] = {**options, "tenant": as_text(options.get("tenant"))}
        if (among := options.get("among")) is not None:
            arguments["among"] = as_texts(among, "among")
        if where := arguments.pop("where", None):
            keys = filters.keys_where(self._link, self._source(), where, arguments["tenant"])
            arguments["among"] = keys if among is None else list(set(keys).intersection(arguments["among"]))
        return arguments

    def _hits_query(self, function: str, arguments: dict[str, Any], **columns: str) -> tuple[str, list[Any]]:
        hits, parameters = call(function, {"name": self.name, **arguments}, **columns)
        if self._stored is None:
            self._stored = self._source().stored
        if self._stored:
            return _WITH_TITLES.format(sql.SQL(hits), texts.table(self.name)).as_string(), parameters
        return "SELECT * FROM " + hits, parameters

    def _hits(self, function: str, arguments: dict[str, Any]) -> list[Hit]:
        statement, parameters = self._hits_query(function, arguments)
        try:
            with catalog.assuming_installed(self.name):
                return [Hit(*row) for row in self._link.fetch(statement, *parameters)]
        except UnknownIndexError:
            self._stored = None
            raise

    def _with_excerpts(self, hits: list[Hit], query: str, tenant: str | None) -> list[Hit]:
        keys = [hit.key for hit in hits]
        found = excerpts.excerpts(self._link, self.name, self._source(), keys, query, tenant)
        return [hit._replace(excerpt=excerpt) for hit, excerpt in zip(hits, found, strict=True)]

    def _view(self, view: str, columns: Sequence[str], tenant: Key | None) -> Iterator[Row]:
        catalog.require(self._link, self.name)
        statement = sql.SQL("SELECT {} FROM {} WHERE index_name = $1").format(
            sql.SQL(", ").join(map(sql.Identifier, columns)), sql.Identifier("simsearch", view)
        )
        if tenant is None:
            return self._link.stream(statement, self.name)
        self._corpus(tenant)
        return self._link.stream(statement + sql.SQL(" AND tenant = $2"), self.name, str(tenant))
