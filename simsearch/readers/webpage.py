"""The title and visible text of an HTML page."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

from simsearch.readers import limits
from simsearch.readers.libraries import reading

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_UNSEEN = frozenset(
    {"datalist", "iframe", "noembed", "noframes", "noscript", "script", "style", "template", "title"}
)
# Any other element runs on in the line, so that <b>g</b>old is one word.
_BREAKING = frozenset(
    re.findall(
        r"\w+",
        """address article aside blockquote br button caption center dd details dialog div dl dt fieldset
        figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr img input legend li main menu nav ol option
        p pre rt section select summary svg table td text textarea th tr ul""",
    )
)
_CONTAINER_TAG = re.compile(r"<(/?)(?:article|blockquote|center|div|dl|ol|section|ul)[\s/>]", re.IGNORECASE)
_DISPLAY_NONE = re.compile(r"(^|;)\s*display\s*:\s*none", re.IGNORECASE)


def webpage_text(markup: str) -> tuple[str | None, str]:
    depths = accumulate(-1 if tag[1] else 1 for tag in _CONTAINER_TAG.finditer(markup))
    if any(depth > limits.HTML_DEPTH for depth in depths):
        raise limits.exceeded("the page's nesting", limits.HTML_DEPTH, "levels")
    with reading("HTML"):
        from selectolax.lexbor import LexborHTMLParser

        page = LexborHTMLParser(markup.replace("\0", " "))
        title = page.css_first("title:not(svg title)")
        lines = "".join(_visible(page.body)).split("\n") if page.body else []
        text = "\n".join(" ".join(line.split()) for line in lines if line.strip())
        return " ".join(title.text().split()) if title else None, text


def _visible(body: "LexborNode") -> Iterator[str]:
    pending: list[LexborNode | None] = [body]  # None stands for the end of a block
    while pending:
        node = pending.pop()
        if node is None:
            yield "\n"
        elif node.is_text_node:
            yield (node.text_content or "").replace("\n", " ")
        elif node.is_element_node and not _is_hidden(node):
            if node.tag in _BREAKING:
                yield "\n"
                pending.append(None)
            pending.extend(reversed(list(node.iter(include_text=True))))


def _is_hidden(node: "LexborNode") -> bool:
    if node.tag == "body":  # pages hide it until their scripts have run
        return False
    attributes = node.attributes
    return (
        node.tag in _UNSEEN
        or attributes.get("hidden", "until-found") != "until-found"
        or bool(_DISPLAY_NONE.search(attributes.get("style") or ""))
    )
