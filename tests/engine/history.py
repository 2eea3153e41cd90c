"""A random history of writes to one table, with its indexes compared to brute force all along."""

from collections import Counter
from itertools import count

from tests.engine.harness import SCORINGS
from tests.support.corpora import Zipf, counts
from tests.support.oracle import VECTOR_MEASURES, assert_same_pairs

TENANTS = ("big", "small")
# The title counts twice.
ROWS = "SELECT id, concat_ws(' ', title, title, body) FROM docs"


class History:
    """`weightings` is a list of (tf, idf), each of which gets an index. The last index has tenants."""

    def __init__(self, db, seed, weightings, size):
        self.db = db
        self.zipf = Zipf(seed, vocabulary=[2000, 300, 8000][seed % 3])
        self.random = self.zipf.random
        self.size = size
        self.indexes = {f"{tf} {idf}": (tf, idf) for tf, idf in weightings}
        self.with_tenants = list(self.indexes)[-1]
        self.fresh_keys = count(1)
        self.highest_norms = {}
        self.hits_compared = 0

    def start(self, rows):
        self.db.run("CREATE TABLE docs (id int PRIMARY KEY, org text NOT NULL, title text, body text)")
        self._insert(self.zipf.texts(rows, copies=0.05))
        for name, (tf, idf) in self.indexes.items():
            tenant = "org" if name == self.with_tenants else None
            settings = {"weights": [2, 1], "tenant": tenant, "language": "simple", "tf": tf, "idf": idf}
            self.db.create_index(name, "docs", ["title", "body"], **settings)
            self.check(name)

    def step(self):
        kinds = {self.autocommit: 8, self.transaction: 4, self.stay_pending: 4, self.savepoints: 2}
        self._do(kinds | {self.roll_back: 1, self.maintain: 1})
        self.check()

    def _do(self, frequencies):
        [action] = self.random.choices(list(frequencies), list(frequencies.values()))
        # pytest shows this trail when the test fails.
        print(action.__name__)
        action()

    # Transactions

    def autocommit(self):
        self.write()

    def transaction(self, isolation="READ COMMITTED", commit=True):
        with self.db.transaction(isolation, commit):
            if self.random.random() < 0.2:
                self.db.run("SET CONSTRAINTS ALL IMMEDIATE")
            for _ in range(self.random.randint(1, 3)):
                self.write()
            self.check()

    def stay_pending(self):
        with self.db.transaction(self.random.choice(["REPEATABLE READ", "SERIALIZABLE"])):
            self.write()

    def roll_back(self):
        self.transaction(commit=False)

    def savepoints(self):
        with self.db.transaction():
            for undo in self.random.sample([True, False], 2):
                with self.db.connection.transaction(force_rollback=undo):
                    self.write()
            self.check()

    def maintain(self):
        self.db.maintain(self.random.choice(list(self.indexes)))

    # Writes

    def write(self):
        small = [self.insert_few, self.update_few, self.delete_few, self.change_keys, self.reuse_a_key]
        shaped = [self.insert_copies, self.insert_extremes, self.change_tenants]
        aimed = [
            self.burst_of_a_rare_word,
            self.spread_a_rows_words,
            self.keep_only_one_word,
            self.delete_many,
        ]
        rows = self.db.value("SELECT count(*) FROM docs")
        self._do(
            dict.fromkeys(small + shaped + aimed, 2)
            | {self.grow: 20 if rows < self.size / 3 else 1, self.remove_a_word: 1, self.truncate: 0.5}
        )

    def insert_few(self):
        for _ in range(self.random.randint(1, 4)):
            self._insert([self.zipf.text()])

    def grow(self):
        self._insert(self.zipf.texts(self.random.choice([5, self.size // 10, self.size // 2]), copies=0.05))

    def insert_copies(self):
        self._insert([self._some_text()] * self.random.choice([1, 15, 150]))

    def insert_extremes(self):
        repeated = f"{self._some_word()} " * self.random.choice([300, 5000]) + self.zipf.text(2)
        self._insert([None, "", self._some_word(), self.zipf.text(1), self.zipf.text(1500), repeated])

    def update_few(self):
        for key in self._some_keys(3):
            column = self.random.choice(["title", "body"])
            text = self.random.choice([None, self.zipf.text(), self._some_text()])
            self.db.run(f"UPDATE docs SET {column} = %s WHERE id = %s", text, key)

    def delete_few(self):
        self.db.run("DELETE FROM docs WHERE id = ANY(%s)", self._some_keys(3))

    def change_keys(self):
        self.db.run(
            "UPDATE docs SET id = -id WHERE id = ANY(%s)", self._some_keys(self.random.choice([1, 50]))
        )

    def reuse_a_key(self):
        for key in self._some_keys(1):
            self.db.run("DELETE FROM docs WHERE id = %s", key)
            self.db.insert([(key, "big", None, self.zipf.text())])

    def change_tenants(self):
        keys = self._some_keys(self.random.choice([1, 100]))
        self.db.run("UPDATE docs SET org = %s WHERE id = ANY(%s)", self.random.choice(TENANTS), keys)

    def burst_of_a_rare_word(self):
        rare = max(self._some_text().split() or ["rare"], key=len)
        rows = self.random.choice([5, 40, self.size // 2])
        if self.random.random() < 0.5:
            self._insert([f"{rare} {self.zipf.text(2)}" for _ in range(rows)])
        else:
            self._append(rare, self._some_keys(rows))

    def spread_a_rows_words(self):
        """Nearly all of one row's norm goes at once."""
        words = list(counts(self._some_text()))[1:12]
        self._append(" ".join(words), self._some_keys(self.random.choice([20, self.size // 4])))

    def keep_only_one_word(self):
        """N falls to that word's df."""
        self.db.run("DELETE FROM docs WHERE (body ~ %s) IS NOT TRUE", rf"\m{self._some_word()}\M")

    def remove_a_word(self):
        pattern = rf"\m{self._some_word()}\M"
        self.db.run("UPDATE docs SET body = regexp_replace(body, %s, '', 'g')", pattern)

    def delete_many(self):
        self.db.run("DELETE FROM docs WHERE mod(abs(id), 97) < %s", self.random.choice([30, 60, 90, 97]))

    def truncate(self):
        self.db.run("TRUNCATE docs")

    def _insert(self, texts):
        orgs = self.random.choices(TENANTS, [9, 1], k=len(texts))
        titles = [self.zipf.text(2) if self.random.random() < 0.2 else None for _ in texts]
        self.db.insert((next(self.fresh_keys), *row) for row in zip(orgs, titles, texts, strict=True))

    def _append(self, words, keys):
        self.db.run("UPDATE docs SET body = concat_ws(' ', body, %s::text) WHERE id = ANY(%s)", words, keys)

    def _some_keys(self, number):
        keys = self.db.value("SELECT ARRAY(SELECT id FROM docs ORDER BY id)")
        return self.random.sample(keys, min(number, len(keys)))

    def _some_text(self):
        return self.db.value("SELECT (SELECT body FROM docs WHERE id = ANY(%s))", self._some_keys(1)) or ""

    def _some_word(self):
        return self.random.choice(self._some_text().split() or ["wa"])

    # Checks

    def check(self, name=None):
        name = name or self.random.choice(list(self.indexes))
        oracle, tenant = self._oracle(name)
        key = self._most_shrunken(oracle, (name, tenant))
        words = list(Counter(oracle.rows.get(key)).elements()) or ["wa"]
        for scoring in self.random.sample(SCORINGS, 4):
            query = self.random.choice([self.zipf.text(), " ".join(self.random.choices(words, k=2))])
            arguments = {"name": name, "tenant": tenant, **scoring}
            if self.random.random() < 0.15:
                arguments["among"] = self.random.sample(oracle.keys, len(oracle.keys) // 3)
            if key and self.random.random() < 0.3:
                hits = self._compare(self.db.check_similar, oracle, key, **arguments)
            else:
                # The cut falls just under the shrunken row, where a bound that is too tight would lose it.
                score = dict(oracle.search(counts(query), top=60, **scoring)).get(key)
                if score and self.random.random() < 0.5:
                    arguments |= {"min_score": score * (1 - 1e-6), "top": None}
                hits = self._compare(self.db.check_search, oracle, query, **arguments)
            self.hits_compared += len(hits)

    def check_everything(self):
        for name in self.indexes:
            assert self.db.verify(name) == []
            assert self.db.status(name).rows == self.db.value("SELECT count(*) FROM docs")
            self.check(name)
        oracle, tenant = self._oracle(name := self.random.choice(list(self.indexes)))
        among = self.random.sample(oracle.keys, min(20, len(oracle.keys)))
        arguments = {"measure": self.random.choice(list(VECTOR_MEASURES)), "among": among}
        pairs = self.db.pairs(name, 0.7, tenant=tenant, **arguments)
        assert_same_pairs(pairs, oracle.pairs(0.69, **arguments), 0.7)

    def _compare(self, check, oracle, subject, **arguments):
        arguments.setdefault("top", self.random.choice([1, 3, 10, 40]))
        print("   ", check.__name__, repr(subject), {**arguments, "among": "among" in arguments})
        return check(oracle, subject, **arguments)

    def _oracle(self, name):
        tenant = self.random.choices(TENANTS, [3, 1])[0] if name == self.with_tenants else None
        rows = f"{ROWS} WHERE org = '{tenant}'" if tenant else ROWS
        return self.db.oracle(*self.indexes[name], f"{rows} ORDER BY id"), tenant

    def _most_shrunken(self, oracle, corpus):
        """One of the rows whose norms are furthest below what they have been."""
        highest = self.highest_norms.setdefault(corpus, {})
        norms = {key: norm for key, norm in oracle.norms().items() if norm}
        highest.update({key: max(norm, highest.get(key, 0)) for key, norm in norms.items()})
        return self.random.choice(sorted(norms, key=lambda key: norms[key] / highest[key])[:5] or [None])
