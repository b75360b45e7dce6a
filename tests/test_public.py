import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_help_imports_no_numeric_library():
    code = "import sys, uvula.cli; uvula.cli.main(['--help']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "cyclopts" in printed.split()
    assert not {"numpy", "numba", "scipy", "pandas", "cv2"} & set(printed.split())


def test_the_page_on_methods_names_only_code_that_exists():
    page = (ROOT / "docs" / "methods.md").read_text("utf-8")
    sources = [*ROOT.glob("src/**/*.py"), *ROOT.glob("training/**/*.py")]
    for file, name in re.findall(r"`([\w/]+\.py)`(?:: `(\w+)`)?", page):
        found = [path.read_text("utf-8") for path in sources if path.match(file)]
        assert found, f"There is no {file}"
        assert not name or any(f"def {name}(" in text for text in found), f"{file} has no {name}"


def test_links_in_the_manual_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        for name, heading in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not heading or heading in anchors(target), f"{page.name} links to #{heading}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
