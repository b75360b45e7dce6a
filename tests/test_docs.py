"""The tutorials run as written, each in its own copy of what `uvula demo` makes."""

import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from uvula.cli import main

PAGES = sorted((Path(__file__).parents[1] / "docs" / "tutorials").glob("*.md"))
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ uvula (.*)", re.MULTILINE)


@pytest.fixture(scope="module")
def after_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorials")
    with chdir(folder):
        assert main(["demo"]) == 0
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_tutorial_runs(page, after_demo, tmp_path, monkeypatch, command):
    shutil.copytree(after_demo, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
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
