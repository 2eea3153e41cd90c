"""Texts to test with: seeded made-up ones, and the public corpora."""

import gzip
import json
import random
from collections import Counter
from itertools import accumulate, islice
from string import ascii_lowercase

from psycopg import sql


def word(number):
    """A different lower-case word for each number."""
    rest, letter = divmod(number, 26)
    return (word(rest - 1) if rest else "w") + ascii_lowercase[letter]


def counts(text):
    """What language => 'simple' makes of lower-case words between spaces."""
    return Counter((text or "").split())


class Zipf:
    """Texts in which the r-th commonest word has a frequency of 1/r, as in real ones."""

    def __init__(self, seed, vocabulary=3000):
        self.random = random.Random(seed)
        self.vocabulary = [word(number) for number in range(vocabulary)]
        self._cumulative = list(accumulate(1 / rank for rank in range(1, vocabulary + 1)))

    def words(self, length):
        return self.random.choices(self.vocabulary, cum_weights=self._cumulative, k=length)

    def text(self, length=None):
        """Without `length`, about 20 words, but anything from one to a few hundred."""
        if length is None:
            length = 1 + int(self.random.lognormvariate(2.8, 0.9))
        return " ".join(self.words(length))

    def near_copy(self, text, change=0.1):
        """The text with about that share of its words replaced."""
        return " ".join(self.words(1)[0] if self.random.random() < change else w for w in text.split())

    def texts(self, number, copies=0.0):
        """`copies` is the share of them that repeat an earlier one, exactly or nearly."""
        texts = []
        for _ in range(number):
            if texts and self.random.random() < copies:
                texts.append(self.near_copy(self.random.choice(texts), self.random.choice([0, 0.1, 0.3])))
            else:
                texts.append(self.text())
        return texts


def documents(folder, limit=None):
    """The records of a public corpus, such as `data / "reuters"`."""
    [path] = folder.glob("docs.jsonl*")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        return [json.loads(line) for line in islice(lines, limit)]


def load(connection, folder, table="docs", limit=None):
    """Copy a public corpus into a new table (id text, title, body), and return its records."""
    records = documents(folder, limit)
    name = sql.Identifier(table)
    connection.execute(sql.SQL("CREATE TABLE {} (id text PRIMARY KEY, title text, body text)").format(name))
    with connection.cursor().copy(sql.SQL("COPY {} FROM STDIN").format(name)) as copy:
        for record in records:
            copy.write_row((record["id"], record.get("title"), record["text"]))
    return records
