"""Remake every picture in docs/pictures, from the model-written examples."""

import argparse
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.conftest import BROWSERS, QUIET
from tests.pictures import gallery, tutorial
from tests.pictures.camera import FOLDER, WINDOW, Camera
from tests.servers import Installation

# Grey edges to letters make a smaller file than coloured ones, and look better when it is scaled.
GREY_EDGES = "--disable-lcd-text"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=FOLDER, help="where to put them instead")
    folder = parser.parse_args().folder
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        path = next(filter(None, map(shutil.which, BROWSERS)), None)
        browser = playwright.chromium.launch(executable_path=path, args=[*QUIET, GREY_EDGES])
        camera = Camera(Path(scratch, "pictures"))
        for take_pictures in (gallery.take, tutorial.follow):
            with Installation(Path(tempfile.mkdtemp(dir=scratch))) as site:
                take_pictures(site, browser.new_page(viewport=WINDOW), camera)
        # Only now, so that a failure leaves the old set whole.
        shutil.copytree(camera.folder, folder, dirs_exist_ok=True)
    print(f"{len(camera.taken)} pictures are in {folder}.")


if __name__ == "__main__":
    main()
