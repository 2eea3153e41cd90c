"""Writers that never touch each other's rows, and readers that check each answer."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import psycopg

from tests.operations import notes
from tests.support.clusters import wait_until
from tests.support.corpora import Zipf, word
from tests.support.oracle import MEASURES

_UPSERT = """
    INSERT INTO notes SELECT * FROM unnest(%s::int[], %s::int[], %s::text[])
    ON CONFLICT (id) DO UPDATE SET team = excluded.team, body = excluded.body
"""


def report_lock_waits(connection, waits):
    """Have the server name each lock that this connection waits a millisecond for."""

    def record(notice):
        wait = re.search("still waiting for .* on (.*) after", notice.message_primary)
        # Any two writers of one table take turns to add a page to it.
        if wait and not wait[1].startswith("extension of"):
            waits.append(wait[1])

    connection.add_notice_handler(record)
    connection.execute(
        "SET lc_messages = 'C'; SET log_lock_waits = on; SET deadlock_timeout = '1ms';"
        "SET client_min_messages = log; SET lock_timeout = '30s'"
    )


class Traffic:
    """Runs while it is entered. Leaving raises the first error that a writer or reader met."""

    WRITERS = 8
    KEYS = 400

    def __init__(self, url, tenants=False):
        self.lock_waits = []
        self.transactions = [0] * self.WRITERS
        self.comparisons = 0
        self._url, self._tenants = url, tenants
        self._stop = threading.Event()

    def __enter__(self):
        self._threads = ThreadPoolExecutor(self.WRITERS + 2)
        self._work = [self._threads.submit(self._write, number) for number in range(self.WRITERS)]
        self._work += [self._threads.submit(self._read, level) for level in notes.LEVELS[:2]]
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._threads.shutdown()
        for work in self._work:
            work.result()

    def let_run(self, transactions, comparisons=0):
        """Return when each writer has ended that many more transactions, and the readers have compared."""
        goals = [done + transactions for done in self.transactions]
        comparisons += self.comparisons
        wait_until(
            lambda: (
                any(work.done() for work in self._work)
                or (all(map(int.__ge__, self.transactions, goals)) and self.comparisons >= comparisons)
            )
        )

    def _write(self, number):
        level = notes.LEVELS[number % 3]
        texts = Zipf(number, vocabulary=300)
        choose = texts.random
        own_keys = range(number + 1, self.KEYS + 1, self.WRITERS)
        with notes.connect(self._url) as connection:
            report_lock_waits(connection, self.lock_waits)
            for step in count():
                connection.execute(f"BEGIN ISOLATION LEVEL {level}")
                for _ in range(choose.randint(1, 3)):
                    keys = choose.sample(own_keys, choose.choice([1, 1, 1, 2, 12]))
                    # SERIALIZABLE transactions that read can fail each other with no index in play.
                    # An upsert reads nothing.
                    if level != "SERIALIZABLE" and choose.random() < 0.3:
                        connection.execute("DELETE FROM notes WHERE id = ANY(%s)", [keys])
                    else:
                        # Every writer brings in the same new word at about the same time.
                        bodies = [f"{texts.text()} {word(1000 + step)}" for _ in keys]
                        connection.execute(_UPSERT, [keys, choose.choices(notes.TEAMS, k=len(keys)), bodies])
                connection.execute("ROLLBACK" if choose.random() < 0.2 else "COMMIT")
                self.transactions[number] += 1
                if self._stop.wait(0.01):
                    return

    def _read(self, level):
        texts = Zipf(level, vocabulary=300)
        choose = texts.random
        with notes.connect(self._url) as connection:
            while not self._stop.wait(0.01):
                connection.execute(f"BEGIN ISOLATION LEVEL {level}")
                # TRUNCATE takes rows from under any snapshot that is older than the reader's lock.
                connection.execute("LOCK TABLE notes IN ACCESS SHARE MODE")
                try:
                    for _ in range(2):
                        notes.assert_search_is_exact(
                            connection,
                            query=texts.text(),
                            measure=choose.choice(MEASURES),
                            top=choose.choice([1, 5, None]),
                            team=choose.choice(notes.TEAMS) if self._tenants else None,
                        )
                        self.comparisons += 1
                except psycopg.Error as error:
                    if error.sqlstate != "SS006":
                        raise
                connection.execute("ROLLBACK")
