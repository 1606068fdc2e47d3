"""The manual stays true to the code."""

import re
from pathlib import Path

import pytest

from reviewer.rubrics.rounds import states

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_state_chart_is_the_codes():
    assert f"```mermaid\n{states.chart()}\n```" in (ROOT / "docs/architecture.md").read_text()


def test_the_example_of_a_kind_of_work_lists_all_of_its_files():
    section = (ROOT / "docs/extending.md").read_text().partition("## A kind of work")[2]
    cells = " ".join(re.findall(r"([^|]+)\|$", section, re.MULTILINE))
    listed = {p if p.startswith("tests") else f"reviewer/{p}" for p in re.findall(r"`(.+?)`", cells)}
    sources = [*ROOT.glob("reviewer/**/*.py"), *ROOT.glob("reviewer/templates/**/*.html")]
    involved = {
        path.relative_to(ROOT).as_posix()
        for path in sources
        if path.name != "__init__.py"
        and "own_answer" in f"{path.relative_to(ROOT)} {path.read_text()}".lower()
    }
    its_users = ("reviewer/demo/", "reviewer/studies/calibration/", "reviewer/studies/families/")

    assert {path for path in involved if not path.startswith(its_users)} <= listed
    assert [path for path in listed if not (ROOT / path).exists()] == []


def test_the_tree_names_every_package_and_no_other():
    tree = re.search(r"```text\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)[1]
    named = set()
    for line in tree.splitlines():
        folder = line.split()[0].rstrip("/")
        if not line.startswith(" "):
            parent = folder
        named.add(f"{parent}/{folder}" if line.startswith(" ") else folder)
    packages = [*ROOT.glob("benchmark/*/__init__.py"), *ROOT.glob("reviewer/*/**/__init__.py")]
    djangos_own = {"migrations", "management", "templatetags", "models", "views"}
    present = {p.parent.relative_to(ROOT) for p in packages}

    assert named - {"benchmark"} == {p.as_posix() for p in present if not djangos_own & set(p.parts)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_listed_and_its_links_lead_somewhere(page):
    listing = ROOT / ("README.md" if page.name == "index.md" else "docs/index.md")
    assert page.name == "README.md" or re.search(rf"[(/]{page.name}\)", listing.read_text())
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
