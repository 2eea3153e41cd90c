"""The rules from text to terms for language => 'simple', written again with no look at the engine's."""

import unicodedata
from collections import Counter
from itertools import pairwise

import regex

LONGEST_TOKEN = 100

_DROPPED = regex.compile(r"[\u00ad\u200d\p{Variation_Selector}]")
_BIGRAM_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー]")

# These run over a text's shape, in which a is a letter, 0 a digit, m a mark and H a Han, kana or Hangul.
_TOKEN = regex.compile(
    r"""(?P<run>H+)
      | (?P<initials>(?:a\.){2,})
      | [a0] (?: [a0m] | (?<=0)[.,:-](?=0) | (?<=a)'(?=a) )*""",
    regex.VERBOSE,
)
_PLAIN_INITIALS = regex.compile(r"(?<![a0m.'])(?:a\.){2,}(?![a0m'])")
_OPEN_SHAPES = regex.compile(
    r"""Hm | m[.,:'-][a0]           # Is a letter or digit still one when it bears a mark?
      | (?<![a0])a\.a(?![a0])       # Initials with no last dot, or that touch a word.
      | \?""",
    regex.VERBOSE,
)
# Signs that may or may not count as an apostrophe, as a joiner or as kana.
_OPEN_CHARACTERS = regex.compile("[‘‛ʼʻʹ′‵´`\u200b\u200c\u2060\ufeff\u034f〆〱-〵〼]|i\u0307")


def terms(text):
    """{term: n}"""
    text = normalise(text)
    tokens = []
    for match in _TOKEN.finditer(_shape(text)):
        token = text[match.start() : match.end()]
        if match["run"]:
            tokens += [first + second for first, second in pairwise(token)] or [token]
        elif match["initials"]:
            tokens.append(token.replace(".", ""))
        else:
            tokens.append(token.removesuffix("'s"))
    return Counter(token for token in tokens if len(token) <= LONGEST_TOKEN)


def is_settled(text):
    """False if the rules can fairly be read in two ways for this text."""
    normalised = normalise(text)
    shape = _PLAIN_INITIALS.sub(" ", _shape(normalised))
    return not (_OPEN_CHARACTERS.search(text + normalised) or _OPEN_SHAPES.search(shape))


def normalise(text):
    text = "".join(f" {character} " if _stands_apart(character) else character for character in text)
    text = unicodedata.normalize("NFKC", _DROPPED.sub("", text))
    # Cherokee folds to capitals. Which case spells a term changes no match, and the lower one is as good.
    return unicodedata.normalize("NFKC", text.replace("İ", "i").casefold().lower()).replace("’", "'")


def _stands_apart(character):
    is_symbol = unicodedata.category(character).startswith("S")
    is_fraction = unicodedata.decomposition(character).startswith("<fraction>")
    return (is_symbol or is_fraction) and len(unicodedata.normalize("NFKC", character)) > 1


def _shape(text):
    return "".join(map(_class_of, text))


def _class_of(character):
    category = unicodedata.category(character)
    if category.startswith("L"):
        return "H" if _BIGRAM_SCRIPT.match(character) else "a"
    if category.startswith("M"):
        return "m"
    if category.startswith("N"):
        # A numeral such as Tamil ten or Han zero is neither plainly a digit nor plainly not one.
        return "0" if category == "Nd" else "?"
    return character if character in ".,:-'" else " "
