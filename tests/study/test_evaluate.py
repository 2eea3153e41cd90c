import json
import random

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, ndcg_score

from simsearch import errors, study
from simsearch.study import metrics
from tests.client.conftest import PAPER, jsonl
from tests.study.conftest import RECORDS, nearest


def test_metrics_equal_scikit_learns():
    rng = random.Random(1)
    ranking = [str(n) for n in range(30)]
    for _ in range(30):
        relevant = set(rng.sample(ranking, rng.randint(1, 20)))
        truth, scores = [key in relevant for key in ranking], list(range(30, 0, -1))
        assert metrics.ndcg(ranking, relevant, 10) == pytest.approx(ndcg_score([truth], [scores], k=10))
        assert metrics.average_precision(ranking, relevant) == pytest.approx(
            average_precision_score(truth, scores)
        )


def test_a_margin_is_paired():
    best, close = [0.9, 0.5, 0.7, 0.2], [0.8, 0.5, 0.4, 0.3]
    assert metrics.margins({"close": close, "best": best}) == {
        "close": pytest.approx(1.96 * stats.sem(np.subtract(best, close)), rel=1e-4),
        "best": None,
    }


def test_queries(db):
    index = db.index("paper")
    index.add(PAPER)
    queries = {1: "gold silver truck", 2: "otter", 3: "fire"}
    judgements = [(1, "D3", 2), (1, "D1", 1), (1, "D2", 0), (2, "D1", 1), (1, "D9", 1), (4, "D1", 1)]
    [result], notices = study.evaluate_queries(index, queries, judgements, measures=["cosine"], top=2)
    # The first query ranks D2, D3, D1, and the second finds nothing.
    second = 1 / np.log2(3)
    assert result == ("cosine", 2, pytest.approx(second / (1 + second) / 2), None, pytest.approx(7 / 24))
    assert [notice.rpartition(" ")[2] for notice in notices] == ['"4"', '"D9"', '"3"']
    [shallow], _ = study.evaluate_queries(index, queries, judgements, measures=["cosine"], top=2, depth=2)
    assert (shallow.ndcg, shallow.map) == (result.ndcg, pytest.approx(1 / 8))
    with pytest.raises(errors.InvalidArgumentError, match="no query has a relevant row"):
        study.evaluate_queries(index, queries, [("D1", 1, 1)])


def test_labels_equal_brute_force(corpus, expected):
    results, notices = study.evaluate_labels(corpus, "Topic", top=5)
    assert notices == []
    assert {result.measure: result.precision for result in results} == {
        name: pytest.approx(
            np.mean([[n % 3 == row % 3 for n in nearest(scores, row, 5)] for row in range(45)])
        )
        for name, scores in expected.items()
    }
    assert results == sorted(results, key=lambda result: -result.precision)
    assert results[0].margin is None


def test_only_labelled_rows_take_part_and_any_shared_label_counts(corpus, expected):
    labels = {f"{n:02}": [n % 3, str(n % 5)] for n in range(20)} | {"20": [], "21": "", "99": "a"}
    [result], notices = study.evaluate_labels(corpus, labels, measures=["dice"], top=3)
    shared = [
        bool({row % 3, row % 5} & {n % 3, n % 5})
        for row in range(20)
        for n in nearest(expected["dice"], row, 3, range(20))
    ]
    assert result[:3] == ("dice", 20, pytest.approx(sum(shared) / 60))
    assert notices == [
        'left out labelled keys that are not in the index: 1, such as "99"',
        'left out rows with no label: 25, such as "20"',
    ]


def test_labels_from_a_column_of_one_tenant(db, articles, connection):
    connection.execute("ALTER TABLE articles ADD tags text[]")
    connection.execute("UPDATE articles SET tags = ARRAY['all', id::text] WHERE body IS NOT NULL")
    index = db.create_index("shops", "articles", ["body"], tenant="shop")
    assert index.field("tags", tenant=2) == {"10": ["all", "10"], "12": ["all", "12"]}
    results, _ = study.evaluate_labels(index, "tags", tenant=2)
    assert {result[1:3] for result in results} == {(2, 1)}


def test_ratings_equal_brute_force(corpus, expected):
    pairs = [(a, b) for a in range(9) for b in range(a)]
    truth = [(a % 3 == b % 3) + a / 100 for a, b in pairs]
    ratings = [(f"{a:02}", f"{b:02}", rating) for (a, b), rating in zip(pairs, truth, strict=True)]
    results, notices = study.evaluate_ratings(corpus, [*ratings, ("00", "99", 1)])
    assert len(results) == 5
    assert '"99"' in notices[0]
    for measure, count, pearson, spearman in results:
        scores = [expected[measure][pair] for pair in pairs]
        assert (count, pearson) == (36, pytest.approx(np.corrcoef(scores, truth)[0, 1]))
        assert spearman == pytest.approx(np.corrcoef(stats.rankdata(scores), stats.rankdata(truth))[0, 1])


def test_pairs_that_all_score_alike_have_no_correlation(db):
    index = db.index("notes")
    index.add({"id": word, "text": word} for word in ("gold", "otter", "train"))
    results, _ = study.evaluate_ratings(index, [("gold", "otter", 1), ("gold", "train", 2)])
    assert {result[1:] for result in results} == {(2, None, None)}


@pytest.mark.parametrize(
    "content",
    [
        "query-id\tdoc-id\tgrade\n1\t007\t2\n1\tb\t0\n",
        "1,007,2\r\n1,b,0\r\n",
        "1;007;2,0\n1;b;0,0\n",
        "1 0 007 2\n1 Q0 b 0\n",
    ],
)
def test_judgements_in_their_usual_forms(tmp_path, content):
    (tmp_path / "qrels").write_text(content)
    assert study.read_judgements(tmp_path / "qrels") == [("1", "007", 2), ("1", "b", 0)]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in {
        "queries.jsonl": jsonl({"id": topic, "text": f"{topic}1 {topic}2 w3"} for topic in "abc"),
        "qrels.csv": "".join(f"{record['topic']},{record['id']},1\n" for record in RECORDS),
        "ratings.csv": "a,b,rating\n00,03,1\n00,01,0\n01,04,0.5\n",
        "nan.csv": "00,03,1\n00,01,nan\n",
        "short.csv": "00,03,1\n00,01\n",
        "twice.csv": "id,text\na,gold\na,silver\n",
    }.items():
        (tmp_path / name).write_text(content)


def test_the_command(run, corpus, files):
    queries, judgements = study.read_queries("queries.jsonl"), study.read_judgements("qrels.csv")
    for arguments, count, (results, _) in [
        ("--queries queries.jsonl --qrels qrels.csv", 6, study.evaluate_queries(corpus, queries, judgements)),
        (
            "--label topic --sample 5 --seed 3 --measure dice,cosine",
            2,
            study.evaluate_labels(corpus, "topic", sample=5, seed=3, measures=["dice", "cosine"]),
        ),
        ("--ratings ratings.csv", 5, study.evaluate_ratings(corpus, study.read_ratings("ratings.csv"))),
    ]:
        shown = run("evaluate", "corpus", *arguments.split(), "--format", "json")
        assert json.loads(shown.stdout) == [result._asdict() for result in results]
        assert (len(results), shown.stderr) == (count, "")


def test_mistakes(run, corpus, files):
    for arguments, status, words in [
        ("", 2, "--label"),
        ("--queries queries.jsonl", 2, "--judgements"),
        ("--label topic --ratings ratings.csv", 2, "or"),
        ("--ratings ratings.csv --top 3", 2, "--top"),
        ("--label topik", 1, "topic"),
        ("--label topic --measure euclid", 1, "euclid"),
        ("--label topic --top 0", 1, "top"),
        ("--ratings ratings.csv --measure bm25", 1, "bm25"),
        ("--ratings qrels.csv", 1, "not in the index"),
        ("--ratings absent.csv", 1, "absent.csv"),
        ("--ratings nan.csv", 1, "nan.csv, line 2"),
        ("--ratings short.csv", 1, "short.csv, line 2"),
        ("--queries twice.csv --judgements qrels.csv", 1, "twice.csv, line 3"),
    ]:
        result = run("evaluate", "corpus", *arguments.split(), status=status)
        assert (result.stdout, result.stderr.count("Error: ")) == ("", 1)
        assert words in result.stderr, arguments
