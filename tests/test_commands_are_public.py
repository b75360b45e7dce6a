"""Whatever a command can do, a Python program can do with the documented names."""

import ast
from pathlib import Path

import pytest

import uvula

CLI = Path(uvula.__file__).with_name("cli")


def names_used(source):
    """What a module takes from uvula: `track` for `uvula.track`, `io` for `uvula.io.files`."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ImportFrom(level=level) if level:
                yield "a relative import"
            case ast.ImportFrom(module=module, names=names):
                yield from _below_uvula(f"{module}.{alias.name}" for alias in names)
            case ast.Import(names=names):
                yield from _below_uvula(alias.name for alias in names)
            case ast.Attribute(value=ast.Name(id="uvula"), attr=name):
                yield name


def _below_uvula(dotted_names):
    return [name.split(".")[1] for name in dotted_names if name.startswith("uvula.")]


@pytest.mark.parametrize(
    "name", sorted(path.relative_to(CLI).as_posix() for path in CLI.rglob("*.py"))
)
def test_command_uses_only_public_names(name):
    assert set(names_used((CLI / name).read_text("utf-8"))) <= {"cli", *uvula.__all__}


@pytest.mark.parametrize(
    "line", ["from uvula.io.files import existing", "import uvula.io", "uvula.io.files.existing"]
)
def test_every_way_to_a_private_name_is_seen(line):
    assert set(names_used(line)) == {"io"}
