"""Stop words, languages and lexicons."""

import pytest

TEXT = "The geese of the kings were running"


@pytest.fixture
def lemmas(db):
    db.run("CREATE TABLE lemmas (word text, lemma text, note text)")
    db.run("INSERT INTO lemmas VALUES ('geese', 'goose'), ('goose', 'goose'), ('were', 'be')")


@pytest.mark.parametrize(
    ("settings", "terms"),
    [
        ({}, {"gees": 1, "king": 1, "run": 1}),
        ({"stop_words": []}, {"the": 2, "gees": 1, "of": 1, "king": 1, "were": 1, "run": 1}),
        ({"stop_words": ["THE", "running", "king"]}, {"gees": 1, "of": 1, "king": 1, "were": 1}),
        ({"language": "simple"}, {"the": 2, "geese": 1, "of": 1, "kings": 1, "were": 1, "running": 1}),
        ({"language": "simple", "stop_words": ["the", "of", "were"]}, {"geese": 1, "kings": 1, "running": 1}),
        ({"lexicon": "lemmas"}, {"goose": 1, "king": 1, "run": 1}),
        ({"lexicon": "lemmas", "stop_words": ["the", "of"]}, {"goose": 1, "king": 1, "be": 1, "run": 1}),
    ],
    ids=str,
)
def test_builds_writes_and_queries_share_the_settings(db, lemmas, settings, terms):
    db.index([TEXT], **settings)
    db.insert([(2, TEXT)])
    assert db.counts(TEXT) == terms
    assert db.stored_counts() == {"1": terms, "2": terms}


@pytest.mark.parametrize(
    ("language", "text", "terms"),
    [
        ("german", "für die Häuser und das Haus", {"haus": 2}),
        ("french", "des chevaux et le cheval", {"cheval": 2}),
        ("spanish", "los gatos y el gato", {"gat": 2}),
        ("russian", "книги и книга", {"книг": 2}),
    ],
)
def test_a_language_brings_its_stop_list_and_stemmer(db, language, text, terms):
    db.index(language=language)
    assert db.counts(text) == terms


def test_a_lexicon_joins_synonyms_in_any_case(db):
    db.run("CREATE TABLE synonyms AS VALUES ('Lorry', 'truck'), ('STRAßE', 'road')")
    db.index(["a lorry", "two trucks", "Strasse"], lexicon="synonyms")
    assert db.keys("truck") == db.keys("LORRY") == ["1", "2"]
    assert db.keys("roads") == ["3"]


def test_the_lexicon_is_copied_in(db, lemmas):
    db.index(["geese"], lexicon="lemmas")
    db.run("DROP TABLE lemmas")
    db.insert([(2, "geese")])
    assert db.keys("goose") == ["1", "2"]
    db.rebuild("docs", tf="raw")
    assert db.keys("goose") == ["1", "2"]


def test_each_index_keeps_its_own_words(db, lemmas):
    db.index([TEXT], lexicon="lemmas", stop_words=["kings"])
    db.create_index("plain", "docs", ["body"])
    assert db.counts("geese kings") == {"goose": 1}
    assert db.counts("geese kings", "plain") == {"gees": 1, "king": 1}
