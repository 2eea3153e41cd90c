"""Prints hits. On a terminal each has its excerpt beneath it, with the matching words marked."""

from __future__ import annotations

import click

import simsearch
from simsearch.cli import output

_INDENT = " " * 6
_MAX_WIDTH = 110
# Stand-ins for the marks while a line is wrapped. `printable` lets no such character through.
_START, _END = "\x02", "\x03"


def show_hits(hits: list[simsearch.Hit], output_format: str) -> None:
    passages = [hit.excerpt.text if hit.excerpt else None for hit in hits]
    if output_format != "table":
        rows = (hit._replace(excerpt=passage) for hit, passage in zip(hits, passages, strict=True))  # type: ignore[arg-type]
        output.show(simsearch.Hit._fields, rows, output_format)
        return

    columns = ["rank", "score", "key", "title"]
    table = [[hit.rank, hit.score, hit.key, hit.title] for hit in hits]
    if not output.on_terminal():
        lines = ([*row, passage] for row, passage in zip(table, passages, strict=True))
        output.show([*columns, "excerpt"], lines, output_format)
    elif not hits:
        output.tell("No hits.")
    else:
        shown = len(columns) if any(hit.title for hit in hits) else len(columns) - 1
        header, *aligned = output.table_lines(columns[:shown], [row[:shown] for row in table])
        click.echo(header)
        for line, hit in zip(aligned, hits, strict=True):
            click.echo(line)
            if hit.excerpt and hit.excerpt.text:
                click.echo(_marked(hit.excerpt) + "\n")


def _marked(excerpt: simsearch.Excerpt) -> str:
    import shutil
    import textwrap

    parts, position = [], 0
    for start, end in excerpt.marks:
        before, word = excerpt.text[position:start], excerpt.text[start:end]
        parts += [output.printable(before), _START, output.printable(word), _END]
        position = end
    parts.append(output.printable(excerpt.text[position:]))

    width = min(shutil.get_terminal_size().columns, _MAX_WIDTH)
    text = textwrap.fill("".join(parts), max(width, 40), initial_indent=_INDENT, subsequent_indent=_INDENT)
    marks = click.style("|", fg="yellow", bold=True) if output.in_colour() else "[|]"
    opening, closing = marks.split("|")
    return text.replace(_START, opening).replace(_END, closing)
