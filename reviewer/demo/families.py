"""The demo's family: three memory variants of one case. One pair of answers is left to compare."""

import tomllib
from collections.abc import Mapping, Sequence

from reviewer.demo import rounds
from reviewer.demo.examples import RUNS, Example
from reviewer.folders import FIXTURES
from reviewer.projects import protocol
from reviewer.projects.models import Case, Feature, Member, Project
from reviewer.runs.models import Run
from reviewer.studies.families import actions as family_actions
from reviewer.studies.families import contrasts, starts
from reviewer.studies.families.models import Change, Contrast
from reviewer.work.routing import router


def stage(people: Mapping[str, Member]) -> list[Example]:
    """Before the runs are loaded. Returns the variants as examples, so that the runs answer them."""
    written = tomllib.loads((FIXTURES / "demo" / "family.toml").read_text(encoding="utf-8"))
    manager = people["manager"]
    features = Project.objects.get(id=manager.project_id).features
    protocol.change_settings(features=[*features, Feature.FAMILIES], by=manager)
    original = Case.objects.get(project=manager.project, key=written["original"])
    before, made = original.current_version().messages, []
    for variant in written["variants"]:
        change = Change(variant["change"])
        *texts, last = starts.start(change, original, before)
        edited = zip(before, [*texts, variant.get("last", last)], strict=True)
        messages = [{**message, "content": text} for message, text in edited if text]
        case, _notices = family_actions.make_variant(
            original=original, change=change, messages=messages, by=manager
        )
        made.append({**variant, "id": case.key, "stage": "final", "messages": messages})
        rounds.play(made[-1], case, people)
    return made


def compare(variants: Sequence[Example], people: Mapping[str, Member]) -> None:
    manager = people["manager"]
    for (key, name), who in zip(RUNS.items(), rounds.DRAFTERS, strict=True):
        run = Run.objects.get(project=manager.project, name=name)
        contrasts.ask(run=run, by=people["auditor"])
        for variant in (variant for variant in variants if key in variant["opinions"]):
            contrast = Contrast.objects.get(answer__run=run, answer__case__key=variant["id"])
            slot = contrasts.slots_of(run).get(subject=contrast.id)
            held = router.assign(slot=slot, to=people[who], by=manager)
            contrasts.submit_opinion(assignment=held, fields=variant["opinions"][key], by=people[who])
