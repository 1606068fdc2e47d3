"""The tutorial can be followed as it is written, and the script makes each picture that the manual shows."""

import json

import pytest

from tests.pictures import gallery, tutorial
from tests.pictures.camera import WINDOW, Camera, shown_by
from tests.servers import ROOT, Installation

pytestmark = pytest.mark.thorough


def test_a_newcomer_follows_the_tutorial_from_an_empty_folder_to_a_decision(tmp_path, new_page):
    camera = Camera(tmp_path / "pictures")
    with Installation(tmp_path) as site:
        tutorial.follow(site, new_page(viewport=WINDOW), camera)
        decided = site.run("gate", "tutorial", "--gate", "Fit to release", "--run", "v2", "--json")

    assert (decided.returncode, json.loads(decided.stdout)["rests_on"]) == (3, "clinicians")
    assert "Fit to release" in next((tmp_path / "downloads").glob("*.html")).read_text(encoding="utf-8")
    assert camera.taken == shown_by(tutorial.PAGE)
    assert "Traceback" not in site.output("serve")


@pytest.mark.parametrize(
    "claim", ["Choose **Publish**.", "It shows **A trophy**.", "It scores 2.8%.", "> It passes."]
)
def test_a_tutorial_that_names_what_is_not_there_fails(new_page, claim):
    page = new_page()
    page.set_content("<p>It fails, with 52.8%.</p><button>Publish it</button>")
    page.set_default_timeout(200)
    reader = tutorial.Reader(None, page, None, patience=200)
    reader.follow("It scores 52.8%, and offers to **Publish it**.")

    with pytest.raises(Exception, match="The tutorial says"):
        reader.follow(claim)


def test_the_script_makes_the_gallerys_pictures(tmp_path, new_page):
    camera = Camera(tmp_path / "pictures")
    with Installation(tmp_path) as site:
        gallery.take(site, new_page(viewport=WINDOW), camera)

    assert camera.taken == shown_by(ROOT / "docs" / "screens.md")
