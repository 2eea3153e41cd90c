"""From text to terms, in a database with a UTF-8 locale and in one with the C locale."""

import json
import random
import sys
import unicodedata
from collections import Counter, defaultdict
from functools import cache

import psycopg
import pytest

from tests.engine.harness import Session, seeds
from tests.support import databases
from tests.support import reference_analyser as reference

TERMS_OF_EACH = """
    SELECT (SELECT coalesce(jsonb_object_agg(term, n), '{}') FROM simsearch.terms('simple', text)) AS terms
    FROM unnest(%s::text[]) WITH ORDINALITY AS given (text, place)
    ORDER BY place
"""
# What the rules single out, to be met far more often than chance would have it.
PIECES = [
    *"aAsSzZ019  \t\n..,:--''’_/\\^]&|ßẞςΣİıǅﬁ™½²℃㎏éÉёЁ東京のカｶﾞー한하٣३ａ．＇",
    *"\u0301\u0308\u0323\u093f\u00a0\u00ad\u200d\ufe0f\u2028\u3000\U000e0100\U0001f600\U00020000\uffff",
    *["'s", "U.S.", "e.g. ", "3.14", "o'clock", "x" * 49, "é" * 50],
]


@pytest.fixture(scope="module", params=["C.UTF-8", "C"])
def db(request, server_url):
    options = f"TEMPLATE template0 ENCODING 'UTF8' LOCALE '{request.param}'"
    with databases.new_database(server_url, options) as url:
        databases.install(url)
        with psycopg.connect(url, autocommit=True) as connection:
            session = Session(connection)
            session.table(["Кот"])
            for language in ("simple", "english", "russian"):
                session.create_index(language, "docs", ["body"], language=language)
            yield session


@cache
def characters_by_category():
    """Those on which Python and the engine, which keeps to Unicode 14, are sure to agree."""
    known = unicodedata if unicodedata.unidata_version == "14.0.0" else unicodedata.ucd_3_2_0
    found = defaultdict(list)
    for character in map(chr, range(1, sys.maxunicode + 1)):
        category = known.category(character)
        if category not in ("Cn", "Co", "Cs") and category == unicodedata.category(character):
            found[category].append(character)
    return found


def assert_same_as_reference(db, texts):
    found = [row.terms for row in db.run(TERMS_OF_EACH, texts)]
    wrong = [(t, terms) for t, terms in zip(texts, found, strict=True) if terms != reference.terms(t)]
    assert not wrong, "\n".join(f"{t!a}: {terms!a}, not {reference.terms(t)!a}" for t, terms in wrong[:10])


def test_the_reported_cases(db, data):
    for case in json.loads((data.parent / "cases" / "terms.json").read_bytes()):
        assert db.counts(case["text"], case["language"]) == case["terms"], case["text"]


def test_the_reference_passes_the_reported_cases(data):
    cases = json.loads((data.parent / "cases" / "terms.json").read_bytes())
    simple = [case for case in cases if case["language"] == "simple"]
    assert [reference.terms(case["text"]) for case in simple] == [case["terms"] for case in simple]


def test_case_is_folded_in_stored_rows(db):
    assert db.search("simple", "кот") == [("1", 1, 1)]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Acme™ 1½", "acme tm 1 1 2"),
        ("ΟΔΟΣ οδος Maße İ", "οδοσ οδοσ masse i"),
        ("a\u200db c\ufe0fd e\u00ad\u0301", "ab cd é"),
        ("1.a a.1 1..2 1-2-3 1, 2", "1 a a 1 1 2 1-2-3 1 2"),
        ("rock'n'roll dogs' it's a''b 90's", "rock'n'roll dogs it a b 90 s"),
        ("e.g. the U.K.'s end.Next", "eg the uk end next"),
        ("猫 東京tower 한국어 コーヒー", "猫 東京 tower 한국 국어 コー ーヒ ヒー"),
        ("\u0301a \u0301", "a"),
        (f"{'x' * 100} {'y' * 101} {'я' * 100}", f"{'x' * 100} {'я' * 100}"),
        ("a\U00050000b c\ue000d", "a b c d"),
        ("", ""),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_the_token_rules(db, text, terms):
    assert db.counts(text, "simple") == Counter(terms.split())


def test_english_drops_contractions_and_stems(db):
    assert db.counts("Don't! They’re running; the dog's dogs weren't", "english") == {"run": 1, "dog": 2}


@pytest.mark.parametrize("seed", seeds(1))
def test_arbitrary_unicode_gives_the_references_terms(db, seed):
    rng = random.Random(seed)
    categories = list(characters_by_category().values())

    def piece():
        return rng.choice(PIECES if rng.random() < 0.7 else rng.choice(categories))

    texts = ("".join(piece() for _ in range(rng.randint(1, 14))) for _ in range(1500))
    assert_same_as_reference(db, list(filter(reference.is_settled, texts)))


def test_every_character_that_folds_or_decomposes(db):
    characters = [c for group in characters_by_category().values() for c in group]
    changing = [c for c in characters if unicodedata.normalize("NFKC", c).casefold() != c]
    words = list(filter(reference.is_settled, (f"xx{character}yy" for character in changing)))
    assert_same_as_reference(db, [" ".join(words[at : at + 20]) for at in range(0, len(words), 20)])


def test_rows_and_queries_get_the_same_terms_even_where_the_rules_are_open(db):
    rng = random.Random(0)
    alphabet = PIECES + [rng.choice(group) for group in characters_by_category().values() for _ in range(5)]
    texts = ["".join(rng.choices(alphabet, k=30)) for _ in range(200)]
    with db.transaction(commit=False):
        db.insert(enumerate(texts, 2))
        stored = db.stored_counts("simple")
    assert [stored[str(key)] for key in range(2, 202)] == [row.terms for row in db.run(TERMS_OF_EACH, texts)]
