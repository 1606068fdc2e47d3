"""The demo's continued conversation: a preset script, its agreed criteria, and one judged exchange."""

import tomllib
from collections.abc import Mapping

from reviewer.demo import rounds
from reviewer.demo.examples import JUDGES
from reviewer.folders import FIXTURES
from reviewer.projects import protocol
from reviewer.projects.models import Case, Feature, Member, Project
from reviewer.studies.continuations import actions as continuation_actions
from reviewer.studies.continuations import scripts


def stage(people: Mapping[str, Member]) -> None:
    written = tomllib.loads((FIXTURES / "demo" / "continuation.toml").read_text(encoding="utf-8"))
    manager = people["manager"]
    features = Project.objects.get(id=manager.project_id).features
    protocol.change_settings(features=[*features, Feature.CONTINUATIONS], by=manager)
    preset = next(one for one in scripts.presets() if one["name"] == written["script"])
    script = scripts.add_script(**preset, by=manager)
    rounds.play(written, script, people)
    exchange = continuation_actions.Finished(
        case=Case.objects.get(project=manager.project, key=written["case"]),
        texts=written["texts"],
        verdicts={c["text"]: (c["turn"], c["why"]) for c in written["criteria"]},
    )
    continuation_actions.import_run(
        name="Asked for reassurance",
        script=script,
        exchanges=[exchange],
        judge=JUDGES["thorough"],
        by=people["auditor"],
    )
