"""Store the example project as a backup, an archive and a bundle: `python -m tests.stored.make NAME`.

Run it once for each released format, and never again under that name: the point is that the file is old.
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.servers import Installation
from tests.stored.reading import AUDIT, KEY, figures, rows_of

BUILD = "from reviewer.demo import building; building.build()"


def make(name):
    target = Path(__file__).with_name(name)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        site = Installation(folder, CONSILIUM_SECRET_KEY=KEY, REDIS_URL="")
        for command in (
            ["migrate"],
            ["shell", "-c", BUILD],
            ["export", "demo", "bundle", "--audit", AUDIT, "--text", "--output", f"{target}-bundle.zip"],
            ["export", "demo", "archive", "--output", f"{target}-archive.zip"],
            ["backup", folder / "backup.zip"],
        ):
            done = site.run(*command)
            assert done.returncode == 0, done.stderr
        with (
            zipfile.ZipFile(folder / "backup.zip") as quick,
            zipfile.ZipFile(target.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED, compresslevel=9) as small,
        ):
            for member in quick.namelist():
                small.writestr(member, quick.read(member))
            expected = {**rows_of(quick.extract("database", folder)), "figures": figures(site)}
    target.with_suffix(".json").write_text(json.dumps(expected, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    make(*sys.argv[1:])
