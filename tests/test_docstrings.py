"""Every public name is documented in full. `test_docs.py` runs the examples.

Run as a program, this copies the first line of each docstring into its row of docs/python.md.
"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

import uvula

PAGE = Path(__file__).parents[1] / "docs" / "python.md"
SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
ROW = re.compile(r"^\| `(\w+)` \| (.*) \|$", re.MULTILINE)
MAIN_FUNCTIONS = (
    "read_recording",
    "track",
    "adapt",
    "evaluate",
    "read_tracks",
    "tract_variables",
    "measure_intervals",
    "gestures",
    "plot_variables",
    "run_corpus",
    "fit_palate",
)
NO_RESULT = (None, "None", Iterator[None], "Iterator[None]")
"""As annotations, or as their text. An iterator of None is a block for `with`."""
CLASSES = [name for name in uvula.__all__ if inspect.isclass(getattr(uvula, name))]
FUNCTIONS = [name for name in uvula.__all__ if name not in CLASSES]


def docstring(name):
    return inspect.cleandoc(getattr(uvula, name).__doc__)


def summary(name):
    return docstring(name).splitlines()[0]


def sections(name):
    _, *titles_and_texts = SECTION.split(docstring(name))
    return dict(zip(titles_and_texts[::2], titles_and_texts[1::2], strict=True))


def entries(section):
    """The names that a section lists. Several may share a line, and a type may follow a colon."""
    lines = re.findall(r"^(\S[^:\n]*)", section, re.MULTILINE)
    return {name.strip(" *") for line in lines for name in line.split(",")}


def parameters(name):
    return set(inspect.signature(getattr(uvula, name)).parameters)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_parameters_and_its_result(name):
    found = sections(name)
    assert entries(found.get("Parameters", "")) == parameters(name)
    if inspect.signature(getattr(uvula, name)).return_annotation not in NO_RESULT:
        assert found.get("Returns")


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_documents_how_to_make_it_or_what_it_holds(name):
    found = sections(name)
    if "Parameters" in found:
        assert entries(found["Parameters"]) == parameters(name)
    elif name == "SnakeSettings":  # The command line's help is made from the text under each field.
        source = inspect.getsource(uvula.SnakeSettings)
        assert set(re.findall(r'^    (\w+): .*\n    """', source, re.MULTILINE)) == parameters(name)
    elif not issubclass(getattr(uvula, name), Exception):
        assert found.get("Attributes") or found.get("Methods")


@pytest.mark.parametrize("name", MAIN_FUNCTIONS)
def test_a_main_function_has_an_example(name):
    assert ">>>" in sections(name).get("Examples", "")


def test_the_manual_gives_each_name_with_the_first_line_of_its_docstring():
    rows = dict(ROW.findall(PAGE.read_text("utf-8")))
    assert rows.keys() == set(uvula.__all__), "Give each public name a row in docs/python.md"
    assert rows == {name: summary(name) for name in rows}, "Run python tests/test_docstrings.py"


if __name__ == "__main__":
    page = ROW.sub(lambda row: f"| `{row[1]}` | {summary(row[1])} |", PAGE.read_text("utf-8"))
    PAGE.write_text(page, "utf-8")
