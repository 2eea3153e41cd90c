"""The quickest of the figures in docs/measures.md, measured again."""

from pathlib import Path

import pytest

import simsearch
from simsearch import study

PAGE = Path(__file__).parents[2] / "docs" / "measures.md"


def published(corpus):
    """Each measure's figure in the corpus's column of the main table."""
    table = PAGE.read_text(encoding="utf-8").partition("## Which ranks best")[2].split("\n\n")[2]
    header, *rows = ([cell.strip(" `*") for cell in line.split("|")[1:]] for line in table.splitlines())
    return {row[0]: row[header.index(corpus)] for row in rows}


def assert_published(corpus, measured):
    figures = published(corpus)
    # The allowance is for the stemmers of other PostgreSQL versions.
    assert measured == pytest.approx({measure: float(figures[measure]) for measure in measured}, abs=0.005)


def test_med(db, data):
    index = db.index("med")
    index.add(simsearch.Files(data / "med" / "docs.jsonl"))
    queries = study.read_queries(data / "med" / "queries.jsonl")
    judgements = study.read_judgements(data / "med" / "qrels.tsv")
    results, notices = study.evaluate_queries(index, queries, judgements, depth=10)
    assert (len(results), notices) == (6, [])
    assert_published("MED", {result.measure: result.ndcg for result in results})


def test_lee(db, data):
    index = db.index("lee")
    index.add(simsearch.Files(data / "lee" / "docs.jsonl", data / "lee-background" / "docs.jsonl"))
    results, notices = study.evaluate_ratings(index, study.read_ratings(data / "lee" / "pairs.tsv"))
    assert (len(results), notices) == (5, [])
    assert_published("Lee", {result.measure: result.pearson for result in results})
