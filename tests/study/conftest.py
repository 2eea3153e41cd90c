import random

import numpy as np
import pytest

from tests.client.conftest import articles, db, run

__all__ = ["articles", "db", "run"]


def records():
    """Three topics with words of their own and words in common, in texts of very different lengths."""
    rng = random.Random(4)
    for number in range(45):
        topic = "abc"[number % 3]
        words = [f"{topic}{n}" for n in range(12)] + [f"w{n}" for n in range(25)]
        yield {
            "id": f"{number:02}",
            "text": " ".join(rng.choices(words, k=rng.randint(3, 30))),
            "topic": topic,
        }


RECORDS = list(records())


@pytest.fixture
def corpus(db):
    index = db.index("corpus")
    index.add(RECORDS, language="simple")
    return index


@pytest.fixture(scope="session")
def expected():
    """Every pair's score under each measure, by brute force from the texts."""
    texts = [record["text"].split() for record in RECORDS]
    terms = sorted({word for text in texts for word in text})
    tf = np.array([[text.count(term) / len(text) for term in terms] for text in texts])
    weights = tf * np.log10((len(texts) + 1) / (tf > 0).sum(axis=0))
    p = weights @ weights.T
    a, b = np.diag(p)[:, None], np.diag(p)[None, :]
    return {
        "overlap": p / np.minimum(a, b),
        "cosine": p / np.sqrt(a * b),
        "dice": 2 * p / (a + b),
        "jaccard": p / (a + b - p),
        "overlap_max": p / np.maximum(a, b),
    }


def nearest(scores, row, top, among=None):
    others = [other for other in among or range(len(scores)) if other != row and scores[row, other] > 0]
    return sorted(others, key=lambda other: -round(scores[row, other], 12))[:top]
