"""The demo's lay study. One contributor has done their part, and the tour's has all of theirs to do."""

import tomllib
from collections.abc import Mapping
from typing import Any

from reviewer.demo.examples import RUNS
from reviewer.folders import FIXTURES
from reviewer.projects import members, protocol
from reviewer.projects.auth import accounts
from reviewer.projects.models import Feature, Member, Role
from reviewer.runs.models import Run
from reviewer.studies.exercises import actions as exercise_actions
from reviewer.studies.exercises.models import Exercise
from reviewer.studies.lay import actions as lay_actions
from reviewer.studies.lay import alignments, ratings
from reviewer.studies.lay.kinds import ALIGN, RATE, WRITE
from reviewer.studies.lay.models import QUALITIES, Relation
from reviewer.work.models import Assignment, Slot
from reviewer.work.routing import router

LEFT_TO_WRITE = "daughter-body-comment"


def switch_on(operator: Member) -> None:
    """Before anyone joins, since contributors can be invited only while it is on."""
    operator.project.refresh_from_db()
    protocol.change_settings(features=[*operator.project.features, Feature.LAY], by=operator)


def stage(people: Mapping[str, Member], operator: Member) -> None:
    written = tomllib.loads((FIXTURES / "demo" / "lay.toml").read_text(encoding="utf-8"))
    manager, adjudicator, earlier = people["manager"], people["adjudicator"], _join(operator)
    runs = {run: Run.objects.get(project=manager.project, name=name) for run, name in RUNS.items()}
    study = lay_actions.start(
        name="What users want",
        rubrics_each=1,
        ratings_each=2,
        runs=list(runs.values()),
        keys=[*written, LEFT_TO_WRITE],
        by=people["auditor"],
    )

    def take(member: Member, **which: object) -> Assignment:
        slot = lay_actions.slots_of(study).filter(state=Slot.State.OPEN, **which)[0]
        return router.assign(slot=slot, to=member, by=manager)

    take(people["contributor"], kind=WRITE.key, case__key=LEFT_TO_WRITE)
    for key, work in written.items():
        criteria = sorted(work["criteria"], key=lambda c: c["points"] < 0)  # as a sketch is stored
        lines = [
            {"key": str(n), "text": c["text"], "penalty": c["points"] < 0, "importance": abs(c["points"])}
            for n, c in enumerate(criteria)
        ]
        held = take(earlier, kind=WRITE.key, case__key=key)
        exercise_actions.submit_sketch(assignment=held, content={"lines": lines}, by=earlier)
        held = take(adjudicator, kind=ALIGN.key, case__key=key)
        alignments.submit_alignment(assignment=held, fields=_aligned(criteria), by=adjudicator)
        for run, values in work["ratings"].items():
            exercise = Exercise.objects.get(series=study.id, case__key=key, answer__run=runs[run])
            fields = dict(zip(QUALITIES, map(str, values), strict=True))
            fields["comment"] = work.get("comments", {}).get(run, "")
            held = take(earlier, kind=RATE.key, subject=exercise.id)
            ratings.submit_rating(assignment=held, fields=fields, by=earlier)


def _join(operator: Member) -> Member:
    email, profile = "earlier-contributor@demo.invalid", {"languages": ["en", "de", "es"]}
    _, token = members.invite(email=email, roles=[Role.CONTRIBUTOR], profile=profile, by=operator)
    user = accounts.create_user(email=email, name="Earlier contributor", password=None)
    return members.accept_invitation(token=token, user=user)


def _aligned(criteria: list[dict[str, Any]]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for n, criterion in enumerate(criteria, 1):
        same, against = criterion.get("same", []), criterion.get("against", [])
        relation = Relation.SAME if same else Relation.CONTRADICTORY if against else Relation.UNMATCHED
        fields |= {f"relation-{n}": relation.value, f"axis-{n}": criterion.get("axis", "")}
        fields |= {f"with-{n}-{position}": "on" for position in [*same, *against]}
    return fields
