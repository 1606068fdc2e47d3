"""Keeping each clinician's queue at the project's rate of controls."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Audit, Grading, Selection
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Feature, Member, Project, Role, Stage
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.runs.models import likeness_of
from reviewer.studies.controls.models import Control, ControlRate
from reviewer.studies.exercises.models import Exercise, Reference
from reviewer.studies.features import require_feature
from reviewer.studies.references import visibility
from reviewer.work.assignments import leases
from reviewer.work.jobs import JobKind
from reviewer.work.models import Assignment, Ending, Exposure, Job, Secret, Slot
from reviewer.work.routing import router
from reviewer.work.routing.eligibility import Roster

RATE_SET = EventType("controls.rate_set", gettext_lazy("Rate of control items set"))
HIGHEST_RATE = 30
EVERY = timedelta(minutes=1)
Share = tuple[UUID, UUID]  # a member, and an audit


def rate_of(project: Project) -> int:
    found = ControlRate.objects.filter(project=project).first()
    return found.per_hundred if found and project.uses(Feature.CONTROLS) else 0


@action
def set_rate(*, per_hundred: int, by: Member) -> None:
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    require_feature(by, Feature.CONTROLS)
    if not 0 <= per_hundred <= HIGHEST_RATE:
        raise Refused(_("Give a rate from 0 to %(n)d.") % {"n": HIGHEST_RATE})
    ControlRate.objects.update_or_create(project=by.project, defaults={"per_hundred": per_hundred})
    RATE_SET.log(by, by.project_id, per_hundred=per_hundred)
    PLANT.wake(by.project_id, by.project_id)


def slots(project: UUID, audit: Audit | None = None) -> QuerySet[Slot]:
    controls = Control.objects.filter(project=project)
    return Slot.objects.filter(
        subject__in=(controls.filter(audit=audit) if audit else controls).values("exercise")
    )


def usable(project: Project) -> dict[UUID, Reference]:
    """The latest reference for each answer, by its likeness.

    Showing an answer bars drafting its case and grading it again, so none is taken that real work needs.
    """
    references = visibility.usable(project).filter(case__stage=Stage.FINAL)
    drawn = Selection.objects.filter(project=project, audit__closed_at=None)
    needed = set(drawn.values_list("answer__likeness", flat=True))
    found = {likeness_of(r.case_id, r.text): r for r in references.order_by("made_at")}
    return {likeness: r for likeness, r in found.items() if likeness not in needed and r.values}


def _acquainted(project: Project, cases: set[UUID]) -> set[tuple[UUID, UUID]]:
    """Each member and likeness, where they have seen or made its grades, whatever has been waived."""
    seen = Exposure.objects.filter(case__in=cases, secret__in=[Secret.VERDICTS, Secret.GRADES])
    found = set(seen.values_list("member", "subject"))
    found |= set(Grading.objects.filter(answer__case__in=cases).values_list("author", "answer__likeness"))
    made = Reference.objects.filter(project=project, case__in=cases).values_list("made_by", "case", "text")
    found |= {(member, likeness_of(case, text)) for member, case, text in made}
    exercises = Exercise.objects.filter(case__in=cases, control=None)
    likeness = {id: likeness_of(case, text) for id, case, text in exercises.values_list("id", "case", "text")}
    given = Assignment.objects.filter(slot__subject__in=exercises.values("id"))
    return found | {(member, likeness[id]) for member, id in given.values_list("member", "slot__subject")}


class _Plan:
    """What is to be withdrawn, and who is short of controls."""

    def __init__(self, project: Project) -> None:
        self.project, rate = project, rate_of(project)
        self.references = usable(project) if rate else {}
        self.queues: dict[Share, list[Assignment]] = defaultdict(list)
        work = Assignment.objects.filter(project=project, kind=REGRADE.key, slot__is_personal=False)
        live = work.exclude(state=Assignment.State.ENDED)
        # A control is a single answer, so among continued conversations it would stand out.
        drawn = Selection.objects.filter(project=project, audit__closed_at=None, answer__script=None)
        audits, real = (
            dict(drawn.values_list("id", "audit")),
            live.filter(slot__subject__in=drawn.values("id")),
        )
        for held in real.filter(state=Assignment.State.HELD).select_related("slot", "case").defer("content"):
            if audit := audits.get(held.slot.subject):
                self.queues[held.member_id, audit].append(held)
        given = real.values_list("member", "slot__subject")
        shares = Counter((member, audits[subject]) for member, subject in given if subject in audits)
        # Rounded up or down by a lot that stays the same, so that short queues keep the rate on average.
        self.short = Counter(
            {
                (member, audit): (n * rate + int(digest([project.canary, member, audit])[:8], 16) % 100)
                // 100
                for (member, audit), n in shares.items()
            }
        )
        controls = {c.exercise_id: c for c in Control.objects.filter(project=project, audit__closed_at=None)}
        planted = list(live.filter(slot__in=slots(project.id)).select_related("slot").defer("content"))
        self.cases = {r.case_id for r in self.references.values()}
        self.acquainted = _acquainted(project, self.cases)
        self.unwanted: list[Slot] = []
        for one in sorted(planted, key=lambda one: one.opened_at is None):
            if control := controls.get(one.slot.subject):
                share, sight = (one.member_id, control.audit_id), one.slot.sight
                is_unfit = sight not in self.references or (one.member_id, sight) in self.acquainted
                if one.opened_at is None and (is_unfit or self.short[share] <= 0):
                    self.unwanted.append(one.slot)
                else:
                    self.short[share] -= 1
        self.had = set(
            work.filter(case__in=self.cases, opened_at__isnull=False).values_list("member", "slot__sight")
        )
        self.had |= {(one.member_id, one.slot.sight) for one in planted}

    def additions(self) -> list[tuple[Member, Slot, UUID, Reference]]:
        if not any(self.short[share] > 0 for share in self.queues):
            return []
        roster, found = Roster(self.project, self.cases), []
        members, taken = {member.id: member for member in roster.members}, self.had | self.acquainted
        for (id, audit), queue in self.queues.items():
            # A queue goes by its cases' urgency, so a control of another urgency would be first or last.
            alike = defaultdict(list)
            for held in queue:
                alike[held.case.priority, held.case.due].append(held)
            wanted = self.short[id, audit] if id in members else 0
            for likeness, reference in sorted(self.references.items(), key=lambda pair: secrets.randbits(62)):
                among = alike.get((reference.case.priority, reference.case.due))
                if wanted <= 0 or not among or (id, likeness) in taken:
                    continue
                slot = _slot(reference, likeness, among)
                if roster.bar(members[id], slot) is None:
                    roster.give(members[id], slot)
                    taken.add((id, likeness))
                    found.append((members[id], slot, audit, reference))
                    wanted -= 1
        return found


def _slot(reference: Reference, likeness: UUID, among: Sequence[Assignment]) -> Slot:
    """Any gap in what is left of the queue is as likely as another, whenever it is planted."""
    ends = [0, *sorted(held.slot.order for held in among), 2**62]
    gap = secrets.randbelow(len(ends) - 1)
    slot = leases.new_slot(
        REGRADE,
        reference.case,
        Exercise().id,
        group=reference.answer_id or reference.id,
        sight=likeness,
        is_single_use=True,
        spread=secrets.token_hex(16),  # its own, so that it is in nobody's equal share
        order=ends[gap] + secrets.randbelow(max(1, ends[gap + 1] - ends[gap])),
    )
    slot.case = reference.case
    return slot


def plant(project: Project) -> None:
    """Look without locks, since there is seldom anything to do. Then look again under them."""
    plan = _Plan(project)
    if plan.unwanted or plan.additions():
        _carry_out(project.id, plan.cases | {slot.case_id for slot in plan.unwanted})


@action
def _carry_out(id: UUID, cases: set[UUID]) -> None:
    project = lock_project(id)
    lock_cases(cases)
    plan = _Plan(project)
    unwanted = [slot.id for slot in plan.unwanted if slot.case_id in cases]
    leases.cancel(Slot.objects.filter(id__in=unwanted), Ending.REASSIGNED)
    additions = [addition for addition in plan.additions() if addition[1].case_id in cases]
    for member, slot, audit, reference in additions:
        exercise = Exercise.objects.create(
            id=slot.subject,
            project=project,
            series=audit,
            case=reference.case,
            case_version_id=reference.rubric.case_version_id,
            rubric=reference.rubric,
            answer_id=reference.answer_id,
            reference=reference,
            text=reference.text,
        )
        Control.objects.create(project=project, exercise=exercise, audit_id=audit, member=member)
        slot.save(force_insert=True)
    if additions:
        router.lease(project, Roster(project, cases), [(member, slot) for member, slot, *_rest in additions])


def _run(job: Job) -> timedelta | None:
    project = Project.objects.get(id=job.project_id)
    waiting = Slot.objects.filter(
        project=project, kind=REGRADE.key, state__in=[Slot.State.OPEN, Slot.State.HELD]
    )
    if rate_of(project) and waiting.filter(state=Slot.State.OPEN).exists():
        router.route(project)  # so that controls arrive with the answers that they are among
    plant(project)
    is_set = ControlRate.objects.filter(project=project, per_hundred__gt=0).exists()
    return EVERY if is_set and waiting.exists() else None


PLANT = JobKind("controls", _run)
