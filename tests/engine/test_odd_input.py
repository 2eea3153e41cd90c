"""Names and texts that look like SQL, format strings, patterns or array syntax are only data."""

import pytest
from psycopg import sql

from tests.engine.harness import exactly

ODD = [
    "'; DROP TABLE canary; --",
    'a "b" c',
    "%s %I %1$L {0}",
    "$$ $body$ $1 \\",
    '{NULL,"x"} (.*[',
    "Имя 名\n\x1b[31m",
]


def quoted(name):
    return sql.Identifier(name).as_string()


@pytest.mark.parametrize("odd", ODD, ids=ascii)
def test_odd_names_and_texts_pass_through_every_function(db, odd):
    table, key, tenant, body, lexicon = (f"{prefix}{odd}" for prefix in "tkobl")
    db.run("CREATE TABLE canary ()")
    db.run(f"CREATE TABLE {quoted(lexicon)} ({quoted(key)} text, {quoted(body)} text)")
    db.insert([("lutra", "otter"), (odd, odd)], quoted(lexicon))
    columns = f"{quoted(key)} text PRIMARY KEY, {quoted(tenant)} text NOT NULL, {quoted(body)} text"
    db.run(f"CREATE TABLE {quoted(table)} ({columns})")
    text, twin = f"lutra {odd}", f"{odd}2"
    db.insert([(odd, odd, text)], quoted(table))

    db.create_index(odd, quoted(table), [body], tenant=tenant, stop_words=[odd], lexicon=quoted(lexicon))
    db.insert([(twin, odd, "seal"), ("gone", odd, text)], quoted(table))
    db.run(f"UPDATE {quoted(table)} SET {quoted(body)} = {sql.quote(text)}")
    db.run(f"DELETE FROM {quoted(table)} WHERE {quoted(key)} = 'gone'")

    assert db.search(odd, text, tenant=odd, among=[twin]) == db.similar_to(odd, odd) == [(twin, 1, 1)]
    assert db.scalar("similarity", odd, text, text, tenant=odd) == 1
    assert db.terms(odd, text, tenant=odd) == db.keywords(odd, odd, top=None)
    assert sum(row.share for row in db.explain(odd, text, odd)) == exactly(1)
    assert "otter" in [row.term for row in db.explain_pair(odd, odd, twin)]
    assert dict(db.pair_scores(odd, odd, twin))["cosine"] == 1
    assert db.scalar("highlight", odd, text, "otter", escape=False) == f"<mark>lutra</mark> {odd}"
    assert db.pairs(odd, tenant=odd, among=[odd]) == [(odd, twin, 1)]
    assert sorted(db.groups(odd, tenant=odd)) == [(odd, odd, 2), (twin, odd, 2)]
    assert db.run("SELECT DISTINCT index_name, tenant FROM simsearch.postings") == [(odd, odd)]
    status = db.status(odd)
    assert (status.key, status.columns, status.tenant) == (key, [body], tenant)

    db.maintain(odd)
    db.rebuild(odd, populate=False)
    db.run("CALL simsearch.populate(%s)", odd)
    assert db.verify(odd) == []
    db.run(f"TRUNCATE {quoted(table)}")
    db.drop_index(odd)
    assert db.value("SELECT count(*) FROM canary") == 0


@pytest.mark.parametrize(
    ("key", "body"),
    [("Id", "end"), ("key", "text"), ("name", "query"), ("tenant", "n"), ("new", "old"), ("source", "term")],
)
def test_columns_named_like_keywords_or_the_engines_own(db, key, body):
    table = '"it\'s a table"'
    db.run(f'CREATE TABLE {table} ("{key}" int PRIMARY KEY, "{body}" text, score int, keys int, found int)')
    db.run(f"INSERT INTO {table} VALUES (1, 'otter')")
    db.create_index("docs", table, [body])
    db.run(f"INSERT INTO {table} VALUES (2, 'seal'); UPDATE {table} SET \"{body}\" = 'otter'")
    assert db.keys("otter") == ["1", "2"]
    assert db.similar_to("docs", "1") == [("2", 1, 1)]
    assert db.pairs("docs") == [("1", "2", 1)]
    assert db.verify("docs") == []


def test_the_longest_names_differ_in_their_last_character(db):
    db.table(["otters"])
    stemmed, simple = "n" * 62 + "a", "n" * 62 + "b"
    db.create_index(stemmed, "docs", ["body"])
    db.create_index(simple, "docs", ["body"], language="simple")
    db.insert([(2, "otters")])
    assert [len(db.search(name, "otter")) for name in (stemmed, simple)] == [2, 0]
