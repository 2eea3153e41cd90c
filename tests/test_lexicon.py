import shlex
import sys
import zipfile
from pathlib import Path

import nltk
import pytest
from click.testing import CliRunner

import simsearch
from simsearch import errors, lexicon
from simsearch.cli import main
from tests.readers.files import xlsx

PAIRS = [("geese", "goose"), ("Кошки", "кошка")]


@pytest.fixture
def nltk_data(tmp_path, monkeypatch):
    """NLTK's only data folder, and an empty one."""
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path / "absent"))
    (tmp_path / "corpora").mkdir(mode=0o700)
    return tmp_path / "corpora"


def download(corpora, package, files):
    """Leave a package as NLTK's downloader does."""
    with zipfile.ZipFile(corpora / f"{package}.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(f"{package}/{name}", text)
    (corpora / f"{package}.zip").chmod(0o600)


@pytest.fixture
def stop_lists(nltk_data):
    download(nltk_data, "stopwords", {"README": "Lists", "english": "a\nthe\n", "kazakh": "мен\n\nжәне \n"})


@pytest.fixture(scope="module")
def wordnet():
    if not Path("/usr/share/wordnet/index.noun").exists():
        pytest.skip("wordnet-base is not installed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nltk.data, "path", [])
        patch.delenv("WNSEARCHDIR", raising=False)
        return dict(lexicon.from_wordnet())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "geese,goose\nКошки,кошка\n"),
        ("a.csv", "\ufeffWord; Lemma\r\n\r\ngeese; goose\r\nКошки;кошка"),
        ("a.tsv", "lemma\tword\ngoose\tgeese\nкошка\tКошки\n"),
        ("a.txt", "# a comment, with commas\ngeese   goose\nКошки кошка\nGEESE gander\n"),
        ("a.xlsx", xlsx(Words=[["form", "lemma"], *PAIRS])),
    ],
    ids=["bare", "header", "lemma first", "spaces", "workbook"],
)
def test_a_file_with_or_without_a_header(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    assert lexicon.from_file(tmp_path / name) == [*PAIRS, ("goose", "goose"), ("кошка", "кошка")]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"geese,goose\nmice\n", "line 2: expected 2 cells"),
        (b"geese,goose,noun\n", "line 1: expected 2 cells"),
        (b"word,lemma\n", "no word"),
        (b"", "no word"),
        ("кошки,кошка".encode("cp1251"), "not utf-8"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, words):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(errors.InputError, match=rf"a\.csv.*{words}"):
        lexicon.from_file(tmp_path / "a.csv")


def test_a_stop_list_by_name(stop_lists):
    assert lexicon.stop_words("Kazakh") == ["мен", "және"]
    for name in ("klingon", "README", "../stopwords/english"):
        with pytest.raises(errors.InvalidArgumentError, match="It has english, kazakh"):
            lexicon.stop_words(name)


@pytest.mark.parametrize(
    ("load", "package"),
    [(lambda: lexicon.stop_words("kazakh"), "stopwords"), (lexicon.from_wordnet, "wordnet")],
)
def test_what_is_missing_gives_the_command_that_gets_it(nltk_data, monkeypatch, load, package):
    with pytest.raises(errors.MissingDataError) as caught:
        load()
    assert shlex.split(caught.value.hint) == ["Run:", sys.executable, "-m", "nltk.downloader", package]
    monkeypatch.setitem(sys.modules, "nltk.corpus.reader", None)
    with pytest.raises(errors.MissingExtraError, match=r"\[nltk\]"):
        load()


def test_wordnet_lemmas(wordnet):
    words = "geese rebelled belled goose churches hoped hopped saw ground meetings boss news better"
    lemmas = "goose rebel bell goose church hope hop see ground meet boss news good"
    assert [wordnet[word] for word in words.split()] == lemmas.split()
    assert all(wordnet[lemma] == lemma for lemma in wordnet.values())


def test_wordnet_serves_triggers_and_sql(wordnet, connection):
    connection.execute("CREATE TABLE notes (id int PRIMARY KEY, body text)")
    some = {word: lemma for word, lemma in wordnet.items() if word.startswith(("be", "g", "re"))}
    simsearch.connect(connection).create_index("notes", "notes", ["body"], lexicon=some)
    connection.execute("INSERT INTO notes VALUES (1, 'The geese rebelled'), (2, 'A belled cat')")
    hits = connection.execute("SELECT key, score FROM simsearch.search('notes', 'goose rebels')").fetchall()
    assert hits == [("1", 1)]
    terms = connection.execute("SELECT term FROM simsearch.keywords('notes', '2') ORDER BY 1").fetchall()
    assert terms == [("bell",), ("cat",)]


def test_nltks_own_data_on_the_command_line(stop_lists, nltk_data, database_url):
    files = {f"{kind}.{part}": "" for kind in ("index", "data") for part in ("noun", "verb", "adj", "adv")}
    files |= {f"{part}.exc": "" for part in ("verb", "adj", "adv")}
    files |= {"index.noun": "goose n 1 0 1 0 00000001\n", "noun.exc": "geese goose\n", "cntlist.rev": ""}
    download(nltk_data, "wordnet", files)

    def run(*arguments, input=None):
        result = CliRunner().invoke(main, ["--db", database_url, *arguments], input)
        assert result.exit_code == 0, result.output
        return result.stdout

    options = ["--language", "simple", "--stop-words", "kazakh", "--lexicon", "wordnet"]
    for _ in range(2):
        run("add", "notes", "-", *options, input="id,text\n1,Мен және geese қаз\n")
    assert [line.split()[0] for line in run("keywords", "notes", "1").splitlines()] == ["goose", "қаз"]
