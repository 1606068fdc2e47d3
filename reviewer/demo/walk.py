"""Where a walk stands. That is read from the work itself, so it is right however the work came to be done."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from benchmark.audits.findings import Findings
from reviewer.audits.models import Audit, Release
from reviewer.audits.reports.findings import Evidence
from reviewer.demo import steps
from reviewer.demo.steps import STEPS, Step
from reviewer.projects import members
from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.models import Case, Member, Project, Role
from reviewer.projects.web.pages import url
from reviewer.work.assignments import clinician_actions
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment, Slot
from reviewer.work.routing import router

SLUG_STEM = "walk-"
CASE = "sleep-new-job"
AUDIT = "Check of v2"
PEOPLE = {
    "first": ("Expert 1", Role.EXPERT),
    "second": ("Expert 2", Role.EXPERT),
    "adjudicator": ("Adjudicator", Role.ADJUDICATOR),
    "auditor": ("Auditor", Role.AUDITOR),
    "manager": ("Manager", Role.MANAGER),
}
TO_DO = (Slot.State.OPEN, Slot.State.HELD)


def projects() -> QuerySet[Project]:
    """The last is the walk that is under way."""
    return Project.objects.filter(slug__startswith=SLUG_STEM, is_example=True).order_by("created_at")


def email_of(who: str, project: Project) -> str:
    return f"{who}@{project.slug}.invalid"


@dataclass(frozen=True)
class Movement:
    """The audit's findings without the visitor's grades, and with them."""

    before: Findings
    now: Findings

    @property
    def graded(self) -> int:
        return self.now.graded - self.before.graded


class Walk:
    """`read` has the keys of the pages that the visitor has been to, which leave no work behind them."""

    def __init__(self, project: Project, read: Collection[str] = ()) -> None:
        self.project, self.read = project, read

    @cached_property
    def people(self) -> dict[str, Member]:
        """Those whom the visitor can be. As the manager, they may have removed some."""
        active = Member.objects.filter(project=self.project, status=Member.Status.ACTIVE)
        by_email = {member.email: member for member in active.select_related("user", "project")}
        found = {who: by_email.get(email_of(who, self.project)) for who in PEOPLE}
        return {who: member for who, member in found.items() if member}

    def person(self, who: str) -> Member:
        if who not in self.people:
            raise Refused(_("%(name)s has left this project.") % {"name": PEOPLE[who][0]})
        return self.people[who]

    @cached_property
    def case(self) -> Case:
        return Case.objects.get(project=self.project, key=CASE)

    @cached_property
    def audit(self) -> Audit:
        return Audit.objects.get(project=self.project, name=AUDIT)

    def _slots(self, step: Step) -> QuerySet[Slot]:
        if step.kind is None:
            return Slot.objects.none()
        slots = Slot.objects.filter(project=self.project, kind=step.kind.key).order_by("order", "id")
        if step == steps.GRADE:
            return slots.filter(subject__in=self.audit.selections.values("id"))
        return slots.filter(case=self.case)

    def waiting(self, step: Step) -> list[Slot]:
        """The step's work that can be done now."""
        if step.after and not self.is_done(step.after):
            return []
        return list(self._slots(step).filter(state__in=TO_DO))

    def is_done(self, step: Step) -> bool:
        if step.after and not self.is_done(step.after):
            return False
        return not self._slots(step).filter(state__in=TO_DO).exists() if step.kind else step.key in self.read

    @cached_property
    def next_step(self) -> Step | None:
        return next((step for step in STEPS if not self.is_done(step)), None)

    def name_for(self, step: Step) -> str:
        """Who the visitor would be at this step."""
        slots = self.waiting(step)
        return PEOPLE[self._taker(slots[0], step) if slots else step.who][0]

    def _taker(self, slot: Slot, step: Step) -> str:
        """Its holder, if the visitor can be them. Otherwise someone with the role and no other seat in it."""
        live = Assignment.objects.filter(case=slot.case_id).exclude(state=Assignment.State.ENDED)
        holders = set(live.filter(slot=slot).values_list("member", flat=True))
        seated = set(live.filter(group=slot.group).values_list("member", flat=True))
        holding = [who for who, member in self.people.items() if member.id in holders]
        free = [
            who
            for who, member in self.people.items()
            if member.has(KINDS[slot.kind].role) and member.id not in seated
        ]
        return [*holding, *free, step.who][0]

    def was_declined(self, step: Step) -> bool:
        return Assignment.objects.filter(slot__in=self.waiting(step), is_declined=True).exists()

    @action
    def take_up(self, slot: Slot, step: Step) -> Assignment:
        """Get the work into the visitor's hands, as its holder and the manager could on their own pages."""
        member = self.person(self._taker(slot, step))
        own = member.assignments.filter(case=slot.case_id)
        if held := own.filter(slot=slot, state=Assignment.State.HELD).first():
            clinician_actions.park(assignment=held, parked=False, by=member)
            return held
        for declined in own.filter(is_declined=True):
            clinician_actions.undo_decline(assignment=declined, by=member)
        members.set_paused(member=member, paused=False, by=member)
        return router.assign(slot=slot, to=member, by=self.person("manager"))

    def last_submitted(self, step: Step) -> Assignment | None:
        done = Assignment.objects.filter(
            slot__in=self._slots(step), state=Assignment.State.SUBMITTED, member__in=self.people.values()
        )
        return done.select_related("member__project", "member__user").order_by("ended_at").last()

    def page_of(self, step: Step, reader: Member) -> str:
        """For a step that is a page to read."""
        if step == steps.RUBRIC:
            return url(reader, "case", self.case.id)
        if step == steps.AUDIT:
            return url(reader, "audit", self.audit.id)
        release = Release.objects.filter(run=self.audit.frame.run_id).earliest("created_at")
        return url(reader, "release", release.id)

    def movement(self) -> Movement:
        """The caller has checked that its reader sees results."""
        emails = [email_of(who, self.project) for who in PEOPLE]
        visitors = set(Member.objects.filter(email__in=emails).values_list("id", flat=True))
        evidence = Evidence(self.audit)
        now = evidence.analysed().main.findings
        evidence.items = [
            replace(item, gradings=[], marks=[])
            if any(grading.author_id in visitors for grading in item.gradings)
            else item
            for item in evidence.items
        ]
        return Movement(before=evidence.analysed().main.findings, now=now)
