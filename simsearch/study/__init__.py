"""How the measures differ on a corpus, and which of them ranks best there.

Every score comes from SQL. This package chooses what to ask, and sums up the answers.
"""

from simsearch.study.comparison import Comparison, Contrast, PairScores, compare
from simsearch.study.evaluation import (
    Correlation,
    Evaluation,
    Precision,
    Relevance,
    evaluate_labels,
    evaluate_queries,
    evaluate_ratings,
)
from simsearch.study.inputs import read_judgements, read_queries, read_ratings
from simsearch.study.plots import plot

__all__ = [
    "Comparison",
    "Contrast",
    "Correlation",
    "Evaluation",
    "PairScores",
    "Precision",
    "Relevance",
    "compare",
    "evaluate_labels",
    "evaluate_queries",
    "evaluate_ratings",
    "plot",
    "read_judgements",
    "read_queries",
    "read_ratings",
]
