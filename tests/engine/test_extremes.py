"""Values at the edge of what a table allows. No write may fail on them, and no score may slip."""

import random

import pytest

from tests.engine.harness import SCORINGS, exactly
from tests.support.corpora import Zipf, counts
from tests.support.oracle import TF, Oracle, assert_same_hits

SAME_HASH = """
    SELECT array_agg(word ORDER BY word)
    FROM (SELECT 'w' || n AS word FROM generate_series(1, 200000) AS n) AS words
    GROUP BY hashtext(word) HAVING count(*) = 2 ORDER BY 1 LIMIT 1
"""


def test_keys_tenants_and_terms_with_the_same_hash_stay_apart(db):
    twins = db.value(SAME_HASH)
    db.run("CREATE TABLE docs (org text, id text, body text, PRIMARY KEY (org, id))")
    db.create_index("docs", "docs", ["body"], key="id", tenant="org", language="simple")
    db.insert((org, key, key) for org in twins for key in twins)
    first, second = twins
    with db.transaction():
        db.run("DELETE FROM docs WHERE org = %s AND id = %s", first, second)
        assert db.keys(second, tenant=first) == []
    assert db.keys(f"{first} {second}", tenant=first) == [first]
    assert db.search("docs", second, tenant=second) == [(second, 1, 1)]
    assert db.verify("docs") == []


def test_the_longest_key_and_a_longer_tenant(db):
    """Random digits do not compress, and the key nearly fills an entry of the table's own index."""
    key, org = (random.Random(size).randbytes(size).hex() for size in (1344, 10_000))
    db.run("CREATE TABLE docs (id text PRIMARY KEY, org text NOT NULL, body text)")
    db.create_index("docs", "docs", ["body"], tenant="org")
    db.insert([(key, org, "seal"), ("short", org, "otter")])
    db.run("UPDATE docs SET body = 'otter'")
    assert db.similar_to("docs", "short") == [(key, 1, 1)]


@pytest.mark.parametrize("tf", TF)
def test_the_largest_weight_on_a_repeated_word(db, tf):
    texts = ["otter river", "river seal", "otter " * 5000 + "seal"]
    db.index(texts[:2], weights=[10**6], language="simple", tf=tf)
    db.insert([(3, texts[2])])
    rows = {key: {term: n * 10**6 for term, n in counts(text).items()} for key, text in enumerate(texts, 1)}
    oracle = Oracle(rows, tf)
    assert db.stored_counts() == oracle.rows
    for scoring in SCORINGS:
        db.check_similar(oracle, 1, top=1, **scoring)
        db.check_search(oracle, "seal", **scoring)


def test_keys_change_places_in_one_transaction(db):
    db.index(["otter", "seal", "otter"])
    with db.transaction():
        db.run("UPDATE docs SET id = -id; UPDATE docs SET id = mod(-id, 3) + 1")
        assert (db.keys("otter"), db.keys("seal")) == (["1", "2"], ["3"])
    assert (db.keys("otter"), db.keys("seal")) == (["1", "2"], ["3"])


@pytest.mark.parametrize("idf", ["plain", "plus_one"])
def test_rows_made_only_of_words_that_every_row_holds(db, idf):
    """Their norms are near 1e-6, so overlap and skewed Dice put them far above all others."""
    zipf = Zipf(12)
    texts = [f"all every {zipf.text()}" for _ in range(500)] + ["all " * n + "every" for n in range(1, 9)]
    db.index(texts, language="simple", idf=idf)
    oracle = db.oracle(idf=idf)
    for scoring in [*SCORINGS, {"measure": "dice", "alpha": 0}, {"measure": "dice", "alpha": 1}]:
        for query in ("all", "all every wq", "wa wz every"):
            db.check_search(oracle, query, top=3, **scoring)


def test_a_query_of_thousands_of_words(db):
    zipf = Zipf(13)
    db.index(zipf.texts(300), language="simple")
    query = zipf.text(20_000)
    oracle = db.oracle()
    for measure in ("cosine", "overlap", "bm25"):
        assert_same_hits(
            db.search("docs", query, measure=measure), oracle.search(counts(query), measure, None)
        )
    assert db.scalar("similarity", "docs", query, query) == exactly(1)
