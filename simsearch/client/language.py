"""Tells when texts are plainly not in their index's language, by their stop words and their script."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from simsearch.client.link import Link

_SAMPLE_TEXTS = 300
_SAMPLE_CHARACTERS = 2000
_MIN_WORDS = 50
# Running prose is a quarter to a half stop words. Names and headlines have few in any language.
_PROSE_SHARE = 0.15

# Every other stemmer is for the Latin script.
_SCRIPTS = {
    "arabic": {"ARABIC"},
    "armenian": {"ARMENIAN"},
    "greek": {"GREEK"},
    "hindi": {"DEVANAGARI"},
    "nepali": {"DEVANAGARI"},
    "russian": {"CYRILLIC"},
    "serbian": {"CYRILLIC", "LATIN"},
    "tamil": {"TAMIL"},
    "yiddish": {"HEBREW"},
}

_STOP_WORD_COUNTS = """
SELECT left(dictname, -length('_stem')), coalesce(sum(n) FILTER (WHERE ts_lexize(oid, word) = '{}'), 0)
FROM pg_catalog.pg_ts_dict, unnest($1::text[], $2::int[]) AS sample (word, n)
WHERE dictnamespace = 'pg_catalog'::regnamespace AND dictinitoption LIKE '%stopwords%'
GROUP BY dictname
"""


def notice(link: Link, language: str, texts: list[str]) -> str | None:
    if language == "simple":
        return None
    sample = texts[:: len(texts) // _SAMPLE_TEXTS + 1]
    words = Counter(
        word for text in sample for word in re.findall(r"[^\W\d_]+", text[:_SAMPLE_CHARACTERS].lower())
    )
    if words.total() < _MIN_WORDS:
        return None

    common = dict(words.most_common(200))
    counts: dict[str, int] = dict(link.fetch(_STOP_WORD_COUNTS, list(common), list(common.values())))
    likeliest = max(counts, key=counts.__getitem__)
    is_prose = counts[likeliest] >= _PROSE_SHARE * words.total()
    script = _main_script(words.elements())
    other_script = script not in _SCRIPTS.get(language, {"LATIN"})
    # Not every language has a stop list to go by.
    other_words = language in counts and 3 * counts[language] < counts[likeliest]

    if is_prose and likeliest != language and (other_script or other_words):
        return (
            f"the texts look {likeliest.title()}, but the index's language is {language}; "
            f"to change it, rebuild with the language {likeliest}"
        )
    if other_script:
        return (
            f"the texts are mostly in {script} letters, but the index's language is {language}; "
            "to change it, rebuild with their language, or with simple"
        )
    return None


def _main_script(words: Iterable[str]) -> str:
    """The first word of a letter's Unicode name is its script."""
    scripts = Counter(unicodedata.name(word[0], "OTHER").split()[0] for word in words)
    return scripts.most_common(1)[0][0]
