"""How much each operation reads, so that a lost plan fails with no clock. The server has default settings."""

import json
from contextlib import contextmanager

import psycopg
import pytest

from tests.support.corpora import Zipf

ROWS = 6000
READ = """
    SELECT relname, seq_tup_read + coalesce(idx_tup_fetch, 0)
    FROM pg_stat_xact_all_tables
    WHERE schemaname = 'simsearch_private'
"""


@pytest.fixture(scope="module", params=["never analysed", "analysed"])
def db(module_db, request):
    """One large tenant among many small ones, whose average misleads the planner."""
    if request.param == "analysed":
        module_db.run("ANALYZE")
        return module_db
    for (table,) in module_db.run("SELECT tablename FROM pg_tables WHERE schemaname = 'simsearch_private'"):
        module_db.run(f"ALTER TABLE simsearch_private.{table} SET (autovacuum_enabled = off)")
    module_db.run("CREATE TABLE docs (id int PRIMARY KEY, team int NOT NULL, body text)")
    module_db.run(
        "INSERT INTO docs SELECT id, greatest(0, (id - %s + 2) / 3), body "
        "FROM unnest(%s::text[]) WITH ORDINALITY AS given (body, id)",
        ROWS,
        Zipf(1, vocabulary=20_000).texts(ROWS + 600),
    )
    module_db.create_index("docs", "docs", ["body"], tenant="team", language="simple")
    return module_db


@contextmanager
def rows_read(db):
    """Rows read from each of our tables, by work that is folded and then rolled back."""
    read = {}
    with db.transaction(commit=False):
        before = dict(db.run(READ))
        yield read
        db.run("SET CONSTRAINTS ALL IMMEDIATE")
        read.update({table: rows - before[table] for table, rows in db.run(READ)})


@pytest.mark.parametrize("measure", ["cosine", "jaccard", "dice", "overlap_max", "bm25"])
def test_a_search_scores_few_documents_at_the_first_call_and_the_eighth(db, measure):
    counts = []
    for _ in range(8):
        with rows_read(db) as read:
            assert len(db.similar_to("docs", "77", tenant="0", measure=measure)) == 10
        counts.append(read)
    assert counts[0] == counts[-1]
    assert 10 <= read["documents"] < ROWS / 10
    assert read["postings"] < 200
    assert read["terms"] < 300


def test_a_small_tenant_costs_what_it_holds(db):
    with rows_read(db) as read:
        assert db.search("docs", "wa wb wc", tenant="5")
    assert sum(read.values()) < 50


@pytest.mark.parametrize(
    "write",
    [
        "INSERT INTO docs SELECT -1, 0, body FROM docs WHERE id = 77",
        "UPDATE docs SET body = body || ' more' WHERE id = 77",
        "DELETE FROM docs WHERE id = 77",
    ],
)
def test_a_small_write_reads_little(db, write):
    with rows_read(db) as read:
        db.run(write)
    assert read["postings"] > 0
    assert read["documents"] < 200
    assert sum(read.values()) < 2000


def test_a_large_write_reads_the_log_a_few_times(db):
    with rows_read(db) as read:
        db.run("INSERT INTO docs SELECT -id, 0, 'heavy' FROM generate_series(1, 1000) AS id")
    assert 1000 <= read["changes"] < 10_000


def test_small_functions_inline(db):
    with db.transaction(commit=False):
        db.run("SET LOCAL track_functions = 'all'")
        db.run("INSERT INTO docs SELECT -id, 0, body FROM docs WHERE id <= 300")
        db.similar_to("docs", "77", tenant="0", measure="dice")
        db.run("SET CONSTRAINTS ALL IMMEDIATE")
        db.search("docs", "wa wxy wzz", tenant="0", measure="bm25")
        calls = db.run(
            "SELECT funcname, calls FROM pg_stat_xact_user_functions JOIN pg_proc ON oid = funcid "
            "WHERE prolang = (SELECT oid FROM pg_language WHERE lanname = 'sql')"
        )
    assert calls
    assert [name for name, count in calls if count > 100] == []


def _nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        yield from _nodes(child)


def test_what_is_joined_to_each_document_is_hashed_once(db):
    try:
        db.run("LOAD 'auto_explain'")
    except psycopg.errors.UndefinedFile:
        pytest.skip("this server has no auto_explain")
    plans = []

    def collect(notice):
        plans.append(json.loads(notice.message_primary.partition("plan:")[2]))

    db.connection.add_notice_handler(collect)
    with db.transaction(commit=False):
        for setting in ("min_duration = 0", "analyze = on", "timing = off", "nested_statements = on"):
            db.run(f"SET LOCAL auto_explain.log_{setting}")
        db.run("SET LOCAL auto_explain.log_format = json; SET LOCAL auto_explain.log_level = notice")
        db.run("INSERT INTO docs SELECT -id, 0, body FROM docs WHERE id <= 500")
        db.run("SET CONSTRAINTS ALL IMMEDIATE")
        pairs = db.pairs("docs", 0.95, tenant="0")
    db.connection.remove_notice_handler(collect)

    def hash_joins(statement):
        [plan] = [plan["Plan"] for plan in plans if plan["Query Text"].startswith(statement)]
        return [node for node in _nodes(plan) if node["Node Type"] == "Hash Join"]

    for statement, expected in (("WITH dictionary", 1), ("WITH used", 1), ("WITH sliced", 2)):
        joins = hash_joins(statement)
        assert len(joins) == expected
        for join in joins:
            assert join["Actual Loops"] >= 500
            assert join["Plans"][-1]["Actual Loops"] == 1
    # Each copy is scored against its original, and the filters let little else through.
    [scoring] = hash_joins("SELECT one.key, other.key")
    assert 500 <= scoring["Actual Loops"] < 2 * len(pairs)
