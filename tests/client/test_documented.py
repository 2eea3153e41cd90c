"""Every public name, command and option is in the manual."""

import inspect
import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import simsearch
from simsearch import errors
from simsearch.cli import main

DOCS = Path(__file__).parents[2] / "docs"


def code_on(*pages):
    """What the pages set as inline code."""
    text = "".join((DOCS / page).read_text(encoding="utf-8") for page in pages)
    return " | ".join(re.findall(r"`([^`]+)`", re.sub(r"(?s)```.*?```", "", text)))


def missing(names, code):
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code)]


def commands(group=main, path=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


COMMANDS = dict(commands())


def test_every_export_loads_and_is_documented():
    assert all(getattr(simsearch, name).__name__ == name for name in simsearch.__all__)
    exceptions = [name for name, _ in inspect.getmembers(errors, inspect.isclass) if name.endswith("Error")]
    assert missing([*simsearch.__all__, *exceptions], code_on("python.md")) == []


@pytest.mark.parametrize("name", ["Database", "Index"])
def test_every_method_and_argument_is_documented(name):
    code = code_on("python.md")
    for method, function in inspect.getmembers(getattr(simsearch, name), inspect.isfunction):
        if not method.startswith("_"):
            parameters = list(inspect.signature(function).parameters.values())[1:]
            assert function.__doc__, method
            assert f"{method}(" in code
            assert missing([each.name for each in parameters if each.kind != each.VAR_KEYWORD], code) == []


def test_the_study_and_the_lexicons_are_documented():
    functions = inspect.getmembers(simsearch.lexicon, inspect.isfunction)
    names = [*simsearch.study.__all__, *(name for name, _ in functions if not name.startswith("_"))]
    assert missing(names, code_on("python.md")) == []


@pytest.mark.parametrize(("name", "command"), COMMANDS.items(), ids=COMMANDS)
def test_every_command_and_option_is_documented(name, command):
    assert missing([name], code_on("commands.md")) == []
    options = [option for option in command.params if isinstance(option, click.Option)]
    assert all(option.help for option in options)
    pages = ["commands.md", *(["measures.md"] if name in ("compare", "evaluate") else [])]
    assert missing([option.opts[0] for option in options], code_on(*pages)) == []


@pytest.mark.parametrize(("name", "command"), COMMANDS.items(), ids=COMMANDS)
def test_every_help_has_an_example_with_real_options(name, command):
    shown = CliRunner().invoke(main, [*name.split(), "--help"]).stdout
    examples = shown.partition("Example")[2].splitlines()[1:]
    assert examples
    for example in examples:
        assert f" {name}" in example
        used = [word for word in shlex.split(example.partition("|")[0]) if word.startswith("--")]
        assert missing(used, shown + " --db") == []
