"""No picture is left over or missing. tests/browser/test_tutorial.py shows that the script makes them all."""

from tests.pictures.camera import FOLDER, shown_by
from tests.servers import ROOT


def test_the_pictures_are_those_of_the_gallery_and_the_tutorial():
    made = shown_by(ROOT / "docs/screens.md") | shown_by(ROOT / "docs/tutorial.md")
    kept = {path for path in (ROOT / "docs").rglob("*") if path.is_file() and path.suffix != ".md"}

    assert kept == {FOLDER / f"{name}.png" for name in made}
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        assert shown_by(page) <= made, page.name
