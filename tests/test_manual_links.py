"""The manual's links lead somewhere, and the README leads to each of its pages."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
SOURCES = ("benchmarks", "dlna", "ister", "metadata", "scanning", "scripts", "templates", "upload")


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize(
    "page", [README, ROOT / "CHANGELOG.md", *MANUAL], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_resolve(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path)


def test_the_readme_links_every_page():
    assert MANUAL and set(MANUAL) <= {path for path, _ in links(README)}


def test_the_pages_that_the_source_names_exist():
    files = [*ROOT.iterdir(), *(path for name in SOURCES for path in (ROOT / name).rglob("*"))]
    named = {
        name.decode()
        for path in files
        if path.is_file() and not {"static", "__pycache__"} & set(path.relative_to(ROOT).parts)
        for name in re.findall(rb"\bdocs/[\w/-]+\.md", path.read_bytes())
    }
    assert named and [name for name in named if not (ROOT / name).exists()] == []
