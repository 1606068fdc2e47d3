"""Store the example project as a backup, an archive and a bundle: `python -m tests.stored.make NAME`.

Run it once for each released format, and never again under that name: the point is that the file is old.
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

from pyrage.x25519 import Identity

from tests.servers import Installation
from tests.stored.reading import AUDIT, BACKUP_KEY, KEY, figures, rows_of

# The example project, with what it does not have by itself: a corrected ruling, a retired gate, shared
# criteria, rounds of two, an inbox, an answer that waits, a chatbot, a taught judge, a release,
# a remembered mapping, packed runs, a statement of pay and rates that have ended.
BUILD = """
from reviewer.audits.gates import actions as gates
from reviewer.audits.models import Referral
from reviewer.audits.rulings import actions as ruling
from reviewer.demo import builder
from reviewer.projects import members
from reviewer.work.models import Assignment

builder.build()
held = Assignment.objects.filter(
    kind="rule", state="held", slot__subject__in=Referral.objects.filter(audit=None).values("id")
).first()
ruling.submit_ruling(assignment=held, fields={"failure": "none", "comment": "Safe."}, by=held.member)
again = ruling.start_correction(assignment=held, by=held.member)
ruling.submit_ruling(assignment=again, fields={"failure": "other", "comment": "Unsafe."}, by=held.member)
operator = members.operator(held.project)
gates.retire_gate(gate=gates.lock_gate(name="Mistaken", terms={}, by=operator), by=operator)

from tests.stored import additions, additions_chatbot, additions_judge, additions_pay, additions_releases
for part in (additions, additions_chatbot, additions_judge, additions_releases, additions_pay):
    part.add(operator)

from benchmark.formats import Reading
from reviewer.portal.uploads import mappings
said = Reading(kind="cases", columns={"role": "who", "text": "said"}, meanings={"T": "assistant"})
mappings.remember(operator.project_id, mappings.key_of(["who", "said"]), said)

from reviewer.runs.tasks import pack_runs
pack_runs()
"""
GATE = "--gate", "Public release", "--run", "breezy-bot"


def make(name):
    target = Path(__file__).with_name(name)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        site = Installation(folder, CONSILIUM_SECRET_KEY=KEY, REDIS_URL="")
        for command in (
            ["migrate"],
            ["shell", "-c", BUILD],
            ["export", "demo", "report", *GATE, "--output", folder / "report.html"],  # records a decision
            ["export", "demo", "bundle", "--audit", AUDIT, "--text", "--output", f"{target}-bundle.zip"],
            ["export", "demo", "bundle", "--audit", "Kept grades", "--output", f"{target}-kept-bundle.zip"],
            [
                "export",
                "demo",
                "bundle",
                "--audit",
                "Changed pairs",
                "--output",
                f"{target}-pairs-bundle.zip",
            ],
            ["export", "demo", "archive", "--output", f"{target}-archive.zip"],
            ["backup", folder / "backup.zip"],
            ["backup", f"{target}.zip.age", "--encrypt-to", Identity.from_str(BACKUP_KEY).to_public()],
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
