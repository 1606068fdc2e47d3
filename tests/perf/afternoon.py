"""Count two clinicians' actions from 200 logged sessions to an edition: `python -m tests.perf.afternoon`.

These are counts for people who make no mistake. They are not measured human time.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests import servers
from tests.browser.afternoon import Afternoon
from tests.browser.conftest import BROWSERS, QUIET
from tests.browser.steps import LAPTOP

COLUMNS = ("keys", "pointer actions", "characters typed")


def measure(browser, way, pictures):
    with (
        tempfile.TemporaryDirectory(prefix="consilium-benchmark-") as folder,
        servers.Installation(Path(folder), REDIS_URL="") as site,
    ):
        site.serve()
        afternoon = Afternoon(
            site, lambda: browser.new_context(viewport=LAPTOP).new_page(), pictures=pictures
        )
        afternoon.check(getattr(afternoon, way)())
    print(f"{way:<36}{''.join(f'{column:>18}' for column in COLUMNS)}")
    for stage, counts in (afternoon.counts | {"in all": sum(afternoon.counts.values(), Counter())}).items():
        print(f"  {stage:<34}{''.join(f'{counts[column]:>18}' for column in COLUMNS)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=Path, help="a folder for screenshots")
    pictures = parser.parse_args().pictures
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, BROWSERS)), None)
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        for way in ("case_by_case", "with_standing"):
            measure(browser, way, pictures)


if __name__ == "__main__":
    main()
