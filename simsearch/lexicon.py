"""Stop lists and lexicons to give to an index: from a file, or from NLTK's data."""

import io
import os
import shlex
import sys
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from simsearch import readers
from simsearch.errors import InputError, InvalidArgumentError, MissingDataError, MissingExtraError

# Where Debian's wordnet-base puts its files. WordNet's own programs read the same variable.
_SYSTEM_WORDNET = ("WNSEARCHDIR", "/usr/share/wordnet")
_PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_SENSE_TYPES = dict(zip("12345", "nvara", strict=True))

_WORD_HEADERS = {"word", "form", "wordform", "word form", "token", "term", "synonym", "from"}
_LEMMA_HEADERS = {"lemma", "base", "stem", "root", "canonical", "to"}

# A lemma and its part of speech.
_Reading = tuple[str, str]


def stop_words(name: str) -> list[str]:
    """One of NLTK's stop lists, such as "english" or "kazakh"."""
    nltk = _nltk("A stop list by name")
    root = _find(nltk, "stopwords")
    if root is None:
        raise _missing("NLTK's stop lists are", "stopwords")
    lists = nltk.corpus.reader.WordListCorpusReader(root, r"(?!README|\.).*")
    if name.lower() not in lists.fileids():
        raise InvalidArgumentError(
            f'NLTK has no stop list named "{name}"', f"It has {', '.join(lists.fileids())}."
        )
    return [word.strip() for word in lists.words(name.lower())]


def from_file(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[tuple[str, str]]:
    """The pairs of word and lemma in a table of two columns. A header, if any, may name them in any order."""
    rows = list(readers.read_rows(path, encoding))
    for origin, cells in rows:
        if len(cells) != 2:
            raise InputError(f"{origin}: expected 2 cells, a word and its lemma, and found {len(cells)}")

    first, second = [cell.lower() for cell in rows[0][1]] if rows else ("", "")
    if first in _WORD_HEADERS and second in _LEMMA_HEADERS:
        rows = rows[1:]
    elif first in _LEMMA_HEADERS and second in _WORD_HEADERS:
        rows = [(origin, cells[::-1]) for origin, cells in rows[1:]]
    if not rows:
        raise InputError(f"{os.fspath(path)}: it holds no word")

    # Dictionaries list a homograph once for each of its lemmas, the likeliest first.
    entries: dict[str, tuple[str, str]] = {}
    for _, (word, lemma) in rows:
        entries.setdefault(word.casefold(), (word, lemma))
    # A lemma that is not listed as a word would be stemmed, and "goos" would never meet "goose".
    for _, lemma in list(entries.values()):
        entries.setdefault(lemma.casefold(), (lemma, lemma))
    return list(entries.values())


def from_wordnet() -> list[tuple[str, str]]:
    """Each English word that WordNet knows, in every inflection, with its lemma.

    An index sees a word without its sentence, so a form with several readings takes the one that is
    commonest in WordNet's tagged texts: "saw" is "see", and "ground" stays.
    """
    wordnet = _open_wordnet()
    counts = _counts(wordnet)

    def likeliest(form: str, readings: set[_Reading]) -> str:
        return min(readings, key=lambda reading: (-counts[reading], reading[0] != form, reading))[0]

    lemmas = {form: likeliest(form, readings) for form, readings in _readings(wordnet).items()}
    return sorted((form, _follow(lemmas, form)) for form in lemmas)


def _readings(wordnet: Any) -> dict[str, set[_Reading]]:
    """WordNet takes suffixes off. Putting them on instead lists every form that it can analyse."""
    readings: dict[str, set[_Reading]] = defaultdict(set)
    for part, name in _PARTS_OF_SPEECH.items():
        known = {lemma for lemma in wordnet.all_lemma_names(part) if lemma.isalpha()}
        irregular: dict[str, set[str]] = defaultdict(set)
        for form, *lemmas in _lines(wordnet, f"{name}.exc"):
            irregular[form].update(known.intersection(lemmas))
        for form in filter(str.isalpha, irregular):
            for lemma in irregular[form]:
                readings[form].add((lemma, part))
        for lemma in known:
            readings[lemma].add((lemma, part))
            for suffix, ending in wordnet.MORPHOLOGICAL_SUBSTITUTIONS[part]:
                form = lemma.removesuffix(ending) + suffix
                if lemma.endswith(ending) and form not in irregular:
                    readings[form].add((lemma, part))
    return readings


def _counts(wordnet: Any) -> Counter[_Reading]:
    counts: Counter[_Reading] = Counter()
    for sense, _, count in _lines(wordnet, "cntlist.rev"):
        lemma, _, kind = sense.partition("%")
        counts[lemma, _SENSE_TYPES[kind[0]]] += int(count)
    return counts


def _follow(lemmas: dict[str, str], word: str) -> str:
    """Where a word's lemma has a lemma too, all must end at one: "meetings", "meeting", "meet"."""
    chain: list[str] = []
    while word not in chain:
        chain.append(word)
        word = lemmas[word]
    return min(chain[chain.index(word) :])


def _lines(wordnet: Any, file: str) -> list[list[str]]:
    with wordnet.open(file) as stream:
        return [line.split() for line in stream.read().splitlines()]


def _open_wordnet() -> Any:
    nltk = _nltk("The WordNet lexicon")

    class Words(nltk.corpus.reader.WordNetCorpusReader):  # type: ignore[name-defined, misc]
        """Does without the files that only describe senses, which wordnet-base does not have."""

        def open(self, file: str) -> Any:
            return io.StringIO() if file == "lexnames" else super().open(file)

        def map_wn(self, version: str = "wordnet") -> None:
            return None

    root = _find(nltk, "wordnet")
    if root is None:
        root = os.environ.get(*_SYSTEM_WORDNET)
        if not Path(root, "index.noun").is_file():
            raise _missing("WordNet is", "wordnet")
        # NLTK reads only the folders that are on its data path.
        if root not in nltk.data.path:
            nltk.data.path.append(root)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return Words(root, None)


def _nltk(purpose: str) -> Any:
    try:
        import nltk.corpus.reader  # type: ignore[import-untyped, unused-ignore]
    except ImportError:
        raise MissingExtraError(purpose, "nltk") from None
    return nltk


def _find(nltk: Any, package: str) -> Any:
    """NLTK's downloader unpacks some packages and leaves others zipped."""
    for resource in (f"corpora/{package}", f"corpora/{package}.zip/{package}/"):
        try:
            return nltk.data.find(resource)
        except LookupError:
            continue
    return None


def _missing(subject: str, package: str) -> MissingDataError:
    return MissingDataError(
        f"{subject} not installed", f"Run: {shlex.quote(sys.executable)} -m nltk.downloader {package}"
    )
