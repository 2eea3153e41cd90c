"""Faults that users of similar tools have reported."""

import pytest

from tests.engine.harness import PAPER, SCORINGS, exactly
from tests.support.corpora import Zipf, word
from tests.support.oracle import IDF, VECTOR_MEASURES, assert_same_hits

ESSAY = """Otters live along rivers and coasts, where they hunt fish, crabs and frogs by touch. Their fur
traps air and keeps them warm through winter. Mothers teach cubs to swim, dive and crack shells on stones,
and families sleep in burrows dug beneath old willow roots. Cleaner water has brought them back to valleys
that lost them decades ago, although roads, nets and dogs still kill many young animals every spring."""
SEQUENCES = "SELECT coalesce(max(last_value::numeric / max_value), 0) FROM pg_sequences"


@pytest.mark.parametrize("idf", IDF)
def test_rows_with_no_terms(db, idf):
    db.index(["", None, "the of and"], idf=idf)
    db.insert([(4, None), (5, " ... "), (6, "to be")])
    for scoring in SCORINGS:
        assert db.keys("the otter", **scoring) == db.keys("", **scoring) == []
        assert db.similar_to("docs", "3", **scoring) == []
    assert db.pairs("docs", 0.1) == db.keywords("docs", "2") == db.verify("docs") == []
    assert db.status().rows == 6


@pytest.mark.parametrize("idf", IDF)
def test_one_row_matches_its_own_text(db, idf):
    db.index([ESSAY], idf=idf)
    for measure in VECTOR_MEASURES:
        assert db.search("docs", ESSAY, measure=measure) == [("1", 1, 1)]


def test_one_essay_with_two_signatures(db):
    db.index([ESSAY + " Alice", ESSAY + " Bob"])
    [hit] = db.similar_to("docs", "1")
    assert 0.8 < hit.score < 1


@pytest.mark.parametrize("measure", VECTOR_MEASURES)
def test_copies_score_exactly_one(db, measure):
    db.index([ESSAY, ESSAY, *PAPER.values()])
    assert db.similar_to("docs", "1", measure=measure, min_score=1) == [("2", 1, 1)]
    assert db.search("docs", ESSAY, measure=measure, min_score=1) == [("1", 1, 1), ("2", 1, 2)]
    assert db.pairs("docs", 1, measure=measure) == [("1", "2", 1)]


@pytest.mark.parametrize("rows", [30, 700])
def test_equal_scores_come_in_key_order(db, rows):
    db.index([f"otter {word(number)}" for number in range(rows)], language="simple")
    in_order = sorted(map(str, range(1, rows + 1)))
    for scoring in SCORINGS:
        for top in (10, 20, 30):
            assert db.keys("otter", top=top, **scoring) == in_order[:top]


def test_among_applies_before_the_cut(db):
    db.index(["otter"] * 50 + [ESSAY])
    assert db.keys("otter", top=5, among=["51"]) == ["51"]


def test_a_row_whose_words_each_occur_once_has_neighbours(db):
    db.index(PAPER)
    assert [hit.key for hit in db.similar_to("docs", "D3")] == ["D1", "D2"]


def test_scores_after_writes_equal_a_fresh_builds(db):
    zipf = Zipf(1)
    db.index(zipf.texts(200))
    for key in range(1, 30):
        db.run("UPDATE docs SET body = %s WHERE id = %s", zipf.text(), key)
    db.run("DELETE FROM docs WHERE mod(id, 3) = 0")
    db.create_index("fresh", "docs", ["body"])
    for scoring in SCORINGS:
        query = zipf.text()
        fresh = [(hit.key, hit.score) for hit in db.search("fresh", query, top=None, **scoring)]
        assert fresh
        assert_same_hits(db.search("docs", query, top=None, **scoring), fresh, None)


def test_truncate(db):
    db.index(PAPER)
    db.run("TRUNCATE docs")
    assert db.keys("gold") == db.run("SELECT * FROM simsearch.idf") == []
    assert db.status().rows == db.terms("docs", "gold")[0].df == 0
    db.insert([("D1", "gold")])
    assert db.search("docs", "gold") == [("D1", 1, 1)]


def test_a_column_goes_from_null_to_a_word_and_back(db):
    db.run("CREATE TABLE docs (id int PRIMARY KEY, title text, body text); INSERT INTO docs VALUES (1)")
    db.create_index("docs", "docs", ["title", "body"])
    db.run("UPDATE docs SET body = 'otter'")
    assert db.keys("otter") == ["1"]
    db.run("UPDATE docs SET body = NULL")
    assert db.keys("otter") == []


def test_a_key_is_updated(db):
    db.index(PAPER)
    db.run("UPDATE docs SET id = 'D9' WHERE id = 'D2'")
    assert db.keys("silver") == ["D9"]


def test_writing_the_same_words_uses_up_no_sequence(db):
    """At the rate seen here, the fullest sequence must outlast a million million more writes."""
    db.index(["otter river"])
    before = db.value(SEQUENCES)
    for number in range(100):
        db.run("UPDATE docs SET body = %s", "otter river" + " fish" * (number % 2))
    assert (db.value(SEQUENCES) - before) / 100 * 10**12 < 1


def test_a_prepared_query_gives_the_same_rows_ten_times(db):
    db.index(Zipf(2).texts(300), language="simple")
    expected = db.oracle().search({"wa": 1, "wk": 1}, top=None)
    for _ in range(10):
        query = "SELECT * FROM simsearch.search(%s, %s::text, top => %s)"
        assert_same_hits(
            db.connection.execute(query, ["docs", "wa wk", 10], prepare=True).fetchall(), expected
        )


def test_a_token_of_ten_thousand_letters(db):
    db.index(language="simple")
    db.insert([(1, f"before {'x' * 10_000} after")])
    assert db.stored_counts() == {"1": {"before": 1, "after": 1}}


def test_eighty_thousand_combining_marks(db):
    db.index(language="simple")
    db.insert([(1, "before a" + "\u0301\u0323" * 40_000 + " after")])
    assert db.stored_counts() == {"1": {"before": 1, "after": 1}}


def test_forty_thousand_han_characters(db):
    db.index(language="simple")
    db.insert([(1, "東京天気" * 10_000)])
    assert db.stored_counts() == {"1": {"東京": 10_000, "京天": 10_000, "天気": 10_000, "気東": 9_999}}


def test_two_megabytes_of_distinct_words(db):
    words = [word(number).ljust(24, "0") for number in range(85_000)]
    db.index(language="simple")
    db.insert([(1, " ".join(words))])
    assert db.value("SELECT count(*) FROM simsearch.postings WHERE n = 1") == len(words)
    assert db.search("docs", words[-1]) == [("1", exactly(len(words) ** -0.5), 1)]


def test_a_word_repeated_seventy_thousand_times(db):
    db.index(["otter river", "river"], language="simple")
    db.insert([(3, "otter " * 70_000 + "river")])
    assert db.stored_counts()["3"] == {"otter": 70_000, "river": 1}
    for scoring in SCORINGS:
        db.check_search(db.oracle(), "otter river", top=2, **scoring)
