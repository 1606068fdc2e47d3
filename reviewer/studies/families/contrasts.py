"""Asking clinicians whether an answer changed for a defensible reason, and taking in what they say."""

import random
from collections.abc import Mapping
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.db import bulk
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import EMERGENT, Feature, Member, Role, Stage
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.projects.web.pages import url
from reviewer.runs.models import Answer, Run
from reviewer.studies.families import pairing
from reviewer.studies.families.models import Contrast, Finding, Opinion
from reviewer.studies.features import require_feature
from reviewer.studies.own_answers.kinds import ANSWER
from reviewer.work.assignments import leases
from reviewer.work.content import FormContent, FormKind
from reviewer.work.models import Assignment, Ending, Secret, Slot
from reviewer.work.routing.eligibility import Bar, unmet

ASKED = EventType("contrasts.asked", gettext_lazy("Clinicians asked to compare a family's answers"))
STOPPED = EventType("contrasts.stopped", gettext_lazy("Clinicians no longer asked to compare answers"))
GIVEN = EventType("contrast.submitted", gettext_lazy("Two answers compared"))


class Contrasting(FormKind):
    key = "contrast"
    label = gettext_lazy("Compare two answers")
    role = Role.EXPERT
    feature = Feature.FAMILIES
    precedence = 6
    shows = frozenset({Secret.ANSWERS})
    hides = barred_by = frozenset({Secret.VERDICTS})
    not_after = frozenset({ANSWER.key})
    about_answers = True

    def may_show(self, assignment: Assignment) -> bool:
        """A new limit of their own holds at once for the second case, as it does for the first."""
        member, other = assignment.member, assignment.slot.other_case
        return not (
            assignment.is_held and other and Bar.OWN_CHOICE in unmet(member, other, self, member.project)
        )

    def record_url(self, assignment: Assignment) -> str:
        return url(assignment.member, "contrasted", assignment.id)


CONTRAST = Contrasting()


def pairs(run: Run) -> list[tuple[Answer, Answer]]:
    """The run's first answer to each variant, after its first to the original. They have no text."""
    answers = run.answers.filter(case__erased_at=None).select_related("case").defer("text", "sent")
    originals = answers.filter(case__family__isnull=False).values("case__family")
    related = answers.filter(case__family__isnull=False) | answers.filter(case__in=originals)
    first = {answer.case_id: answer for answer in related.order_by("case__position", "-number")}
    return [(first[a.case.family_id], a) for a in first.values() if a.case.family_id in first]


def slots_of(run: Run) -> QuerySet[Slot]:
    return Slot.objects.filter(subject__in=Contrast.objects.filter(answer__run=run).values("id"))


def unasked(run: Run) -> list[tuple[Answer, Answer]]:
    live = slots_of(run).exclude(state=Slot.State.CANCELLED).values("subject")
    asked = set(Contrast.objects.filter(id__in=live).values_list("answer", flat=True))
    broken = pairing.broken_in(run)
    return [
        (original, answer)
        for original, answer in pairs(run)
        if answer.id not in asked
        and answer.case_id not in broken
        and Stage.WITHDRAWN not in (original.case.stage, answer.case.stage)
    ]


def _slot(contrast: UUID, *answers: Answer) -> Slot:
    # On the heavier case, since that decides the content notice and counts against a daily limit.
    other, main = sorted(answers, key=lambda a: (a.case.acuity == EMERGENT, a.case.may_be_emergent))
    return leases.new_slot(
        CONTRAST,
        main.case,
        contrast,
        sight=main.likeness,
        other_case=other.case,
        other_sight=other.likeness,
        order=random.getrandbits(62),  # so that a queue's order tells nothing of the run
    )


def _begin(run: Run, by: Member) -> None:
    by.project = lock_project(by.project_id)
    require(by, Role.AUDITOR, on=run)
    require_feature(by, Feature.FAMILIES)
    if run.script_id:
        raise NotPermitted


@action
def ask(*, run: Run, by: Member) -> int:
    """About every pair not yet sent, so that none is picked for its scores. Returns how many."""
    _begin(run, by)
    run.require_answers()
    if not (wanted := unasked(run)):
        return 0
    lock_cases(answer.case_id for pair in wanted for answer in pair)
    known = dict(Contrast.objects.filter(answer__run=run).values_list("answer", "id"))
    new = [Contrast(project=by.project, answer=b, original=a) for a, b in wanted if b.id not in known]
    bulk.insert(new)
    known |= {contrast.answer_id: contrast.id for contrast in new}
    leases.offer([_slot(known[answer.id], original, answer) for original, answer in wanted])
    ASKED.log(by, run.id, pairs=len(wanted))
    return len(wanted)


@action
def stop(*, run: Run, by: Member) -> None:
    _begin(run, by)
    lock_cases(slots_of(run).values_list("case", flat=True))
    leases.cancel(slots_of(run), Ending.NOT_NEEDED, by=by)
    STOPPED.log(by, run.id)


@action
def submit_opinion(*, assignment: Assignment, fields: Mapping[str, str], by: Member) -> Opinion:
    """`fields` has a `finding`, and may have a `comment`."""
    held = leases.lock(assignment, by, CONTRAST)
    content = FormContent.read({"fields": fields})
    if leases.is_repeat(held, content.stored()):
        return Opinion.objects.get(assignment=held)
    leases.require_held(held)
    if (finding := content.fields.get("finding", "")) not in Finding.values:
        raise Refused(_("Choose what you make of the second answer."))
    opinion = Opinion.objects.create(
        contrast_id=held.slot.subject,
        finding=finding,
        comment=content.fields.get("comment", "").strip(),
        **leases.finish(held, content.stored()),
    )
    GIVEN.log(by, opinion.id, case=held.case_id, content=[finding, opinion.comment])
    return opinion
