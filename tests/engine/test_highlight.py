import html
import random

import pytest


@pytest.fixture(scope="module")
def highlight(module_db):
    module_db.index(["gold"])
    return lambda *arguments, **named: module_db.scalar("highlight", "docs", *arguments, **named)


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("truck gold", "[Gold], [TRUCKS] and  golden\n[trucking]."),
        ("the gold", "the [gold]"),
        ("gold", "silver/[gold]-plated ([gold])"),
        ("strasse café final", "[Straße] [cafe\u0301] [ﬁnal]"),
        ("hyphen", "a [hy\u00adphen] here"),
        ("3.14", "3 [3.14] 14"),
        ("кот", "«[Кот]»—[КОТ], кит"),
        ("silver", "no match"),
        ("", "gold"),
        ("gold", ""),
    ],
)
def test_the_words_that_match_are_marked_as_written(highlight, query, marked):
    document = marked.replace("[", "").replace("]", "")
    assert highlight(document, query, start_mark="[", end_mark="]") == marked


def test_markup_stays_text(highlight):
    document = """<script>alert("gold" & 'x')</script>"""
    marked = highlight(document, "gold script")
    assert marked.startswith("&lt;<mark>script</mark>&gt;alert(&quot;<mark>gold</mark>&quot; &amp; ")
    bare = marked.replace("<mark>", "").replace("</mark>", "")
    assert not set(bare) & set("<>\"'")
    assert html.unescape(bare) == document


def test_the_escapes_themselves_are_never_marked(highlight):
    assert highlight("a < b & c", "lt amp") == "a &lt; b &amp; c"


def test_escaping_can_be_turned_off(highlight):
    assert highlight("<b>gold</b>", "gold", escape=False) == "<b><mark>gold</mark></b>"


def test_marks_are_taken_literally(highlight):
    assert highlight("gold", "gold", start_mark=r"\1%s", end_mark=r"\&") == r"\1%sgold\&"


def test_a_null_document_stays_null(highlight):
    assert highlight(None, "gold") is None


def test_only_marks_are_added(highlight):
    rng = random.Random(0)
    pieces = [
        "gold",
        "Golds",
        "東京",
        "の",
        "ß",
        "™",
        "½",
        "U.S.",
        "'s",
        "3.1",
        "&amp;",
        *"<>'\" \n\t-\u0301\u00ad",
    ]
    for _ in range(60):
        document = "".join(rng.choices(pieces, k=25))
        marked = highlight(document, "gold 東京 京の us tm 1 ss", start_mark="[", end_mark="]")
        assert html.unescape(marked.replace("[", "").replace("]", "")) == document
        brackets = "".join(character for character in marked if character in "[]")
        assert brackets == "[]" * (len(brackets) // 2)
