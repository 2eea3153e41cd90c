import numpy as np
import pytest

import simsearch
from simsearch import errors
from simsearch.client import excerpts
from simsearch.client import index as index_module
from tests.client.conftest import PAPER, keys, numbered


def marked(excerpt):
    return [excerpt.text[start:end] for start, end in excerpt.marks]


def test_the_papers_ranking(paper):
    hits = paper.search("gold silver truck")
    assert [(hit.key, round(hit.score, 4), hit.rank) for hit in hits] == [
        ("D2", 0.8248, 1),
        ("D3", 0.3272, 2),
        ("D1", 0.0801, 3),
    ]
    assert hits[2].fields == {"topic": "metals", "year": 1987}


def test_the_papers_weights(paper):
    paper.rebuild(tf="raw", language="simple")
    [silver] = paper.keywords("D2", top=1)
    assert (silver.term, silver.n, silver.df, round(silver.weight, 4)) == ("silver", 2, 1, 0.9542)
    assert round(paper.terms("gold")[0].weight, 4) == 0.1761


def test_ranking_arguments_reach_sql(db):
    index = db.index("many")
    index.add(numbered(30))
    assert len(index.search("common")) == 10
    assert len(index.search("common", top=3)) == 3
    assert len(index.search("common", top=None)) == 30
    assert keys(index.search("common", among=iter(["0007"]))) == ["0007"]
    assert index.search("common", among=[]) == []
    assert keys(index.search("word3 word4 common", min_score=1)) == ["0003"]
    assert keys(index.similar_to("0000", top=1, budget=10_000)) == ["0001"]
    skewed = index.search("word3", measure="dice", alpha=1, top=1)
    assert skewed[0].score == pytest.approx(1 / 3)


def test_reasons_add_up_to_the_score(paper):
    reasons = paper.explain("gold silver truck", "D2")
    assert [reason.term for reason in reasons] == ["silver", "truck"]
    assert sum(reason.share for reason in reasons) == pytest.approx(1)
    assert {reason.term for reason in paper.explain_pair("D1", "D3")} == {"gold", "shipment"}
    cosine = paper.pair_scores("D1", "D3")["cosine"]
    assert cosine == paper.similar_to("D1")[0].score
    assert cosine == pytest.approx(paper.similarity(PAPER[0]["text"], PAPER[2]["text"]))
    assert paper.highlight("<b> Trucks", "truck") == "&lt;b&gt; <mark>Trucks</mark>"


def test_a_query_may_hold_nul_or_be_one_text_per_column(paper):
    assert paper.search("gold\0truck") == paper.search("gold truck") == paper.search([None, "gold truck"])


FILTERS = [
    ({"topic": "metals"}, ["D1", "D2"]),
    ({"year": 1987}, ["D1", "D3"]),
    ({"year": "1987"}, ["D1", "D3"]),
    ({"year": 1987, "topic": "roads"}, ["D3"]),
    ({"topic": ["roads", "rivers"]}, ["D2", "D3"]),
    ({"topic": "' OR true --"}, []),
]


def test_where_filters_by_field(paper):
    for where, expected in FILTERS:
        assert sorted(keys(paper.search("gold silver", where=where))) == expected


def test_where_knows_a_field_in_any_case(paper):
    paper.add([{"id": "D4", "text": "gold", "Topic ": "roads"}])
    assert keys(paper.search("gold", where={"TOPIC": "roads"})) == ["D4", "D3"]


def test_where_and_among_both_apply(paper):
    assert keys(paper.search("gold silver", where={"topic": "metals"}, among=["D1", "D3"])) == ["D1"]


BAD_CALLS = [
    (lambda index: index.search("gold", measure="euclid"), errors.InvalidArgumentError, "euclid"),
    (lambda index: index.search("gold", top=-1), errors.InvalidArgumentError, "top"),
    (lambda index: index.search("gold", top=2**40), errors.InvalidArgumentError, "range"),
    (lambda index: index.search("gold", among="D1"), errors.InvalidArgumentError, "list"),
    (lambda index: index.search("gold", where={"topik": 1}), errors.InvalidArgumentError, "topic, year"),
    (lambda index: index.search("\udcff"), errors.InvalidArgumentError, "not valid text"),
    (lambda index: index.search(b"gold"), errors.InvalidArgumentError, "bytes"),
    (lambda index: index.search("gold", limit=3), TypeError, "limit"),
    (lambda index: index.similar_to("D9"), errors.UnknownKeyError, "D9"),
]


def test_bad_arguments_are_named(paper):
    for call, error, words in BAD_CALLS:
        with pytest.raises(error, match=words):
            call(paper)
        assert paper.search("gold")


def test_queries_install_nothing(empty_database_url):
    with simsearch.connect(empty_database_url) as db:
        index = db.index("absent")
        for call in (
            lambda: index.search("gold"),
            lambda: index.terms("gold"),
            lambda: list(index.pairs()),
            lambda: list(index.postings()),
            lambda: index.remove(["a"]),
            index.status,
            index.maintain,
            index.rebuild,
            index.drop,
        ):
            with pytest.raises(errors.UnknownIndexError, match="absent"):
                call()
        assert db.indexes() == []
        assert db._link.value("SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'simsearch%'") == 0


def test_a_handle_outlives_its_index(db, paper, articles):
    assert paper.search("gold")
    db.index("paper").drop(delete_texts=True)
    with pytest.raises(errors.UnknownIndexError):
        paper.search("gold")
    db.create_index("paper", "articles", ["body"])
    assert keys(paper.search("silver")) == ["2"]


def test_match_equals_a_search_for_each_text(paper, monkeypatch):
    monkeypatch.setattr(index_module, "_TEXTS_PER_MATCH", 2)
    queries = ["gold", "otter", "", "silver truck", "fire"]
    assert list(paper.match(iter(queries), top=2)) == [paper.search(query, top=2) for query in queries]


def test_match_table_equals_a_search_for_each_row(paper, articles):
    assert list(paper.match_table("articles", ["title", "body"], top=1)) == [
        (key, *paper.search(text, top=1)[0][:3])
        for key, text in [
            ("1", "Gold a shipment of gold"),
            ("2", "gold and silver"),
            ("10", "Otters otters like gold"),
        ]
    ]


def test_pairs_in_parts_are_all_the_pairs_and_allow_writes_meanwhile(db, monkeypatch):
    monkeypatch.setattr(index_module, "_ROWS_PER_PART", 7)
    index = db.index("copies")
    index.add({"id": f"{n}{copy}", "text": f"only{n} also{n}"} for n in range(15) for copy in "ab")
    assert len(index.groups()) == 30
    steps, found = [], []
    for pair in index.pairs(progress=lambda *step: steps.append(step)):
        found.append(pair)
        index.remove([pair.key_b])
    assert sorted(found) == sorted((f"{n}a", f"{n}b", 1) for n in range(15))
    assert steps[-1] == ("Comparing", 5, 5)
    assert index.status().rows == 15


def test_the_matrix_gives_the_scores_of_sql(paper):
    paper.add([{"id": "empty", "text": ""}])
    weights, row_keys, terms = paper.matrix()
    assert row_keys == ["D1", "D2", "D3", "empty"]
    assert terms == sorted(row.term for row in paper.idf())
    assert weights.nnz == len(list(paper.postings()))
    a, _, b, _ = weights.toarray()
    assert a @ b / np.sqrt((a @ a) * (b @ b)) == pytest.approx(paper.pair_scores("D1", "D3")["cosine"])


def test_an_attached_table_with_tenants(db, articles):
    index = db.attach("shops", "articles", ["title", "body"], tenant="shop")
    [hit] = index.search("gold", tenant=2, excerpt=True)
    assert (hit.key, hit.title, hit.excerpt.text) == ("10", None, "Otters otters like gold")
    assert marked(index.similar_to(10, excerpt=True)[0].excerpt) == ["otters", "otters"]
    assert keys(index.search("gold", tenant=1, where={"title": "Gold"})) == ["1"]
    assert [pair[:2] for pair in index.pairs(tenant=2, min_score=0.01)] == [("10", "12")]
    assert index.matrix(tenant=2).keys == ["10", "11", "12"]
    assert {posting.key for posting in index.postings(tenant=1)} == {"1", "2"}
    with pytest.raises(errors.InvalidArgumentError, match="tenant"):
        index.matrix()


def test_a_stale_index_does_not_disturb_another(db, paper, articles, connection):
    db.create_index("news", "articles", ["body"])
    connection.execute("ALTER TABLE articles DISABLE TRIGGER USER")
    assert paper.matrix().weights.shape == (3, 8)
    with pytest.raises(errors.StaleIndexError):
        list(db.index("news").postings())


def test_an_excerpt_finds_the_match_deep_in_a_long_text(db):
    index = db.index("long")
    index.add(
        [
            {
                "id": "a",
                "text": "filler \x02 " * 9000 + "a gold ring. " + "x " * 200 + "Shipments of gold. The end",
            }
        ]
    )
    excerpt = index.search("gold shipment", excerpt=True)[0].excerpt
    assert marked(excerpt) == ["Shipments", "gold"]
    assert excerpt.text.startswith("… x ")
    assert excerpt.text.endswith("The end")


@pytest.mark.parametrize("before", [0, 1, 7, 31, 32, 33, 200])
@pytest.mark.parametrize("after", [0, 30, 200])
@pytest.mark.parametrize("filler", ["word ", "語"])
def test_a_passage_holds_its_mark_and_cuts_no_word(before, after, filler):
    excerpt = excerpts.best_passage(f"{filler * before}\x02gold\x03 {filler * after}".strip())
    assert marked(excerpt) == ["gold"]
    assert len(excerpt.text) <= excerpts.WIDTH + 4
    if filler == "word ":
        assert set(excerpt.text.split()) <= {"word", "gold", "…"}
