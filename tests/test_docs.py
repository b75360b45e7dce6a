"""Tutorials and the examples in docstrings run, each in its own copy of what `uvula demo` makes."""

import doctest
import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

import uvula
from uvula.cli import main

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [*sorted(DOCS.glob("tutorials/*.md")), DOCS / "python.md"]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ uvula (.*)", re.MULTILINE)
LOOSE_OUTPUT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.fixture(scope="module")
def after_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorials")
    with chdir(folder):
        assert main(["demo"]) == 0
    return folder


@pytest.fixture
def beside_demo(after_demo, tmp_path, monkeypatch):
    shutil.copytree(after_demo, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def docstring_examples():
    """Those of every public function and class, and of the classes' methods."""
    finder = doctest.DocTestFinder()
    return [
        docstring
        for name in uvula.__all__
        for docstring in finder.find(getattr(uvula, name), name, globs={"uvula": uvula})
        if docstring.examples
    ]


@pytest.mark.parametrize("docstring", docstring_examples(), ids=lambda docstring: docstring.name)
def test_example_runs(docstring, beside_demo):
    runner = doctest.DocTestRunner(verbose=False, optionflags=LOOSE_OUTPUT)
    report = []
    assert not runner.run(docstring, out=report.append).failed, "".join(report)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_tutorial_runs(page, beside_demo, command):
    blocks, names = BLOCK.findall(page.read_text("utf-8")), {}
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in COMMAND.findall(code.replace("\\\n", " ")):
            arguments = shlex.split(line, comments=True)
            if arguments == ["demo"]:
                continue
            status, _, error = command(*_expand(arguments))
            assert status == 0, f"uvula {line}\n{error}"
            if "-o" in arguments:
                assert Path(arguments[arguments.index("-o") + 1]).exists()


def _expand(arguments):
    """Wildcards, as a shell fills them in."""
    for argument in arguments:
        yield from (sorted(Path().glob(argument)) if "*" in argument else []) or [argument]
