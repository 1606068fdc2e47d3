"""How far a lay study has got, and what nobody can take."""

from dataclasses import dataclass

from django.db.models import Count
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from reviewer.studies.lay.actions import slots_of
from reviewer.studies.lay.kinds import ALIGN, RATE, WRITE
from reviewer.studies.lay.models import LayStudy
from reviewer.work.models import Slot
from reviewer.work.routing.eligibility import Roster

STEPS = {
    WRITE.key: _("Lay rubrics"),
    RATE.key: _("Ratings"),
    ALIGN.key: _("Comparisons with the experts' rubric"),
}


@dataclass(frozen=True)
class Step:
    """`waiting` and `stuck` are among those `to_come`: held back for rubrics, and without enough takers."""

    key: str
    label: StrOrPromise
    done: int
    to_come: int
    waiting: int
    stuck: int


def of(study: LayStudy) -> list[Step]:
    slots = slots_of(study)
    counts = {(kind, state): n for kind, state, n in slots.values_list("kind", "state").annotate(Count("id"))}
    untaken = list(slots.filter(state=Slot.State.OPEN).select_related("case"))
    stuck = dict.fromkeys(STEPS, 0)
    if untaken:
        roster = Roster(study.project, {slot.case_id for slot in untaken})
        alike: dict[object, list[Slot]] = {}
        for slot in untaken:
            alike.setdefault(slot.subject, []).append(slot)
        for some in alike.values():
            stuck[some[0].kind] += max(0, len(some) - len(roster.candidates(some[0])))

    def count(kind: str, *states: Slot.State) -> int:
        return sum(counts.get((kind, state), 0) for state in states)

    return [
        Step(
            key,
            label,
            count(key, Slot.State.DONE),
            count(key, Slot.State.WAITING, Slot.State.OPEN, Slot.State.HELD),
            count(key, Slot.State.WAITING),
            stuck[key],
        )
        for key, label in STEPS.items()
    ]
