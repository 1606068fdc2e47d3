"""Playing the demo's rounds up to the stage that each example names, through the real actions."""

from collections.abc import Mapping
from typing import Any

from reviewer.demo.examples import Example
from reviewer.projects.models import Case, Member
from reviewer.rubrics.kinds import round_of
from reviewer.rubrics.models import DraftCriterion
from reviewer.rubrics.rounds import adjudication_actions, draft_actions
from reviewer.work.models import Assignment, Slot
from reviewer.work.routing import router

DRAFTERS = ("first", "second")


def take(case: Case, member: Member, manager: Member) -> Assignment:
    return router.assign(slot=case.slots.filter(state=Slot.State.OPEN)[0], to=member, by=manager)


def _weight(points: int) -> dict[str, Any]:
    return {"penalty": points < 0, "importance": abs(points)}


def draft(example: Example, case: Case, who: str, people: Mapping[str, Member]) -> None:
    lines = [
        {"key": str(n), "text": c[who]["text"], "axis": c["axis"], **_weight(c[who]["points"])}
        for n, c in enumerate(example["criteria"])
        if who in c
    ]
    draft_actions.submit_draft(
        assignment=take(case, people[who], people["manager"]), content={"lines": lines}, by=people[who]
    )


def play(example: Example, case: Case, people: Mapping[str, Member]) -> None:
    stage = example["stage"]
    if stage in ("blank", "imported"):
        return
    for who in DRAFTERS[: 1 if stage == "one_draft" else 2]:
        draft(example, case, who, people)
    if stage in ("confirming", "final"):
        assignment = take(case, people["adjudicator"], people["manager"])
        adjudication_actions.submit_adjudication(
            assignment=assignment, content={"rows": _rows(example, case, people)}, by=people["adjudicator"]
        )
    if stage == "final":
        for who in DRAFTERS:
            for assignment in case.assignments.filter(member=people[who], state=Assignment.State.HELD):
                _confirm(example, assignment, who)


def _rows(example: Example, case: Case, people: Mapping[str, Member]) -> list[dict[str, Any]]:
    written = DraftCriterion.objects.filter(draft__round__case=case).values_list(
        "draft__author", "text", "id"
    )
    ids = {(author, text): str(id) for author, text, id in written}
    return [
        {
            "key": str(n),
            "sources": [ids[people[who].id, c[who]["text"]] for who in DRAFTERS if who in c],
            "text": c["text"],
            "axis": c["axis"],
            "stance": c["adjudicator"],
            "reason": c.get("reason", ""),
            "same_meaning": True,
            "mirror": len({c[who]["points"] < 0 for who in DRAFTERS if who in c}) > 1,
            **_weight(c["points"]),
        }
        for n, c in enumerate(example["criteria"])
    ]


def _confirm(example: Example, assignment: Assignment, who: str) -> None:
    round, fields = round_of(assignment), {}
    for asked in adjudication_actions.asked_of(round, str(round.seat_of(assignment.member))):
        criterion = example["criteria"][asked.proposal.position - 1]
        fields[asked.field] = criterion.get(f"{who}_reply", "agree")
        if fields[asked.field] == "oppose":
            fields[asked.comment_field] = criterion.get("reply_reason", "")
    adjudication_actions.submit_confirmation(assignment=assignment, fields=fields, by=assignment.member)
