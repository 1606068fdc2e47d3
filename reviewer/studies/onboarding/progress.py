"""Where each person stands, worked out from what they have done. Nothing here changes anything."""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from uuid import UUID, uuid4, uuid5

from django.db import models
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Case, Feature, Member, Project
from reviewer.runs.models.results import likeness_of
from reviewer.studies.exercises.models import Exercise, Marking, Reference, Sketch
from reviewer.studies.onboarding.models import Allowance, Appraisal, Attempt, Briefing, Programme
from reviewer.studies.references.corrections import Corrections
from reviewer.studies.references.visibility import finished_cases, usable
from reviewer.work.assignments import leases
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment
from reviewer.work.routing.eligibility import Bar, Roster

# An item with one of these bars is waited for. With any other, it is left out.
PASSING = (Bar.DAILY_LIMIT, Bar.BLIND, Bar.LICENCE)


class Step(models.TextChoices):
    """What comes next for someone, in the words that the manager reads."""

    TERMS = "terms", _("Has the terms to accept")
    GUIDELINES = "guidelines", _("Has the guidelines to read")
    PRACTICE = "practice", _("Has the practice case to do")
    ASSESSMENT = "assessment", _("Has the assessment to do")
    RESULT = "result", _("Has yet to open their result")
    RUBRIC = "rubric", _("Has the practice rubric to write")
    MARKING = "marking", _("Waits for an adjudicator's mark")
    LATER = "later", _("Waits for a daily limit, a licence check or other work")
    TOO_FEW = "too_few", _("Graded too few answers for a result")
    SPENT = "spent", _("Has no attempt left")
    DONE = "done", _("Finished")


# The kind of work that each of these steps is. `kinds` builds on this module, so they are named by key.
KIND_KEYS = {Step.PRACTICE: "practice", Step.ASSESSMENT: "assessment", Step.RUBRIC: "practice_rubric"}
THEIR_MOVE = (Step.TERMS, Step.GUIDELINES, Step.PRACTICE, Step.ASSESSMENT, Step.RESULT, Step.RUBRIC)
MANAGERS_MOVE = (Step.TOO_FEW, Step.SPENT)


@dataclass
class Standing:
    """`marks` are those of the attempt under way. `offer` is what the next step is about."""

    member: Member
    step: Step = Step.DONE
    offer: Reference | Case | None = None
    held: Assignment | None = None
    is_briefed: bool = False
    practised: Marking | None = None
    attempts: list[Attempt] = field(default_factory=list)
    allowed: int = 0
    marks: list[Marking] = field(default_factory=list)
    markings: list[Marking] = field(default_factory=list)
    sketches: list[tuple[Sketch, Appraisal | None]] = field(default_factory=list)
    waiver: Allowance | None = None

    @property
    def passed(self) -> Attempt | None:
        return next((attempt for attempt in self.attempts if attempt.passed), None)

    @property
    def results(self) -> list[tuple[Attempt, int, int]]:
        """Each attempt, with how many answers they graded in it, and how many the assessment then had."""
        graded = Counter(marking.exercise.series for marking in self.markings)
        found = []
        for attempt in self.attempts:
            size = len(attempt.programme.items)
            # More were graded only if the assessment was shortened meanwhile.
            found.append((attempt, min(graded[series_of(self.member, attempt.number)], size), size))
        return found

    @property
    def series(self) -> UUID:
        return series_of(self.member, len(self.attempts) + 1)

    @property
    def is_their_move(self) -> bool:
        return self.step in THEIR_MOVE

    @property
    def is_managers_move(self) -> bool:
        return self.step in MANAGERS_MOVE


def series_of(member: Member, attempt: int) -> UUID:
    return uuid5(member.id, f"attempt {attempt}")


def programme_of(project: Project) -> Programme:
    """Until the manager has saved one, it is empty."""
    return Programme.objects.filter(project=project).order_by("number").last() or Programme(number=0)


def does_work(member: Member) -> bool:
    return any(member.has(kind.role) for kind in KINDS.values())


class Course:
    """The programme in force, and what some people have done of it, read in a fixed number of queries."""

    def __init__(self, project: Project, members: Sequence[Member]) -> None:
        self.project, self.programme = project, programme_of(project)
        self.corrections = Corrections(project)
        practice, items = self._corrected(self.programme.practice), self._corrected(self.programme.items)
        references = list(usable(project).filter(id__in=practice | items))
        self.practice = [one for one in references if one.id in practice]
        self.items = [one for one in references if one.id in items]
        self.cases = list(
            finished_cases(project).filter(id__in=self.programme.rubric_cases).order_by("position")
        )
        cases = {*(one.case_id for one in references), *(case.id for case in self.cases)}
        self._roster = Roster(project, cases, members)
        self.standings = self._read(members)
        for standing in self.standings:
            standing.step = self._next(standing)

    @property
    def most(self) -> int:
        return len(self.items) // 2 + 1

    @property
    def fewest_items(self) -> int:
        """How many answers an attempt must cover, so that declining the hard ones is no way to pass."""
        return self.programme.fewest_items or self.most

    def key_of(self, marking: Marking) -> UUID | None:
        """The reference that it is marked by."""
        return self.corrections.standing(marking.exercise.reference_id)

    def _corrected(self, references: Iterable[str]) -> set[UUID]:
        return {standing for id in references if (standing := self.corrections.standing(UUID(id)))}

    def _read(self, members: Sequence[Member]) -> list[Standing]:
        by_id = {member.id: Standing(member, allowed=self.programme.attempts) for member in members}
        keys = list(KIND_KEYS.values())
        for id in Briefing.objects.filter(member__in=members).values_list("member", flat=True):
            by_id[id].is_briefed = True
        for attempt in (
            Attempt.objects.filter(member__in=members).select_related("programme").order_by("number")
        ):
            by_id[attempt.member_id].attempts.append(attempt)
        for allowance in Allowance.objects.filter(member__in=members):
            if allowance.is_waiver:
                by_id[allowance.member_id].waiver = allowance
            else:
                by_id[allowance.member_id].allowed += 1
        for held in Assignment.objects.filter(member__in=members, kind__in=keys, state=Assignment.State.HELD):
            by_id[held.member_id].held = held
        done = {"author__in": members, "assignment__kind__in": keys}
        items = {one.id for one in self.items}
        markings = Marking.objects.filter(**done).select_related("assignment", "exercise")
        for marking in markings.order_by("submitted_at"):
            standing = by_id[marking.author_id]
            if marking.assignment.kind == KIND_KEYS[Step.PRACTICE]:
                standing.practised = marking
                continue
            standing.markings.append(marking)
            if marking.exercise.series == standing.series and self.key_of(marking) in items:
                standing.marks.append(marking)
        appraisals: dict[UUID, Appraisal | None] = defaultdict(lambda: None)
        appraisals.update((a.sketch_id, a) for a in Appraisal.objects.filter(sketch__author__in=members))
        for sketch in Sketch.objects.filter(**done).select_related("assignment").order_by("submitted_at"):
            by_id[sketch.author_id].sketches.append((sketch, appraisals[sketch.id]))
        return list(by_id.values())

    def _offer(self, standing: Standing, step: Step, among: Iterable[Reference | Case]) -> Step | None:
        """Put the first that they can take on offer. Returns `None` if none will ever suit them."""
        member = copy.copy(standing.member)
        member.paused = member.absent = False  # they ask for each step themselves
        must_wait = False
        for one in among:
            case = one if isinstance(one, Case) else one.case
            sight = None if isinstance(one, Case) else likeness_of(case.id, one.text)
            slot = leases.new_slot(KINDS[KIND_KEYS[step]], case, one.id, sight=sight, group=uuid4())
            slot.case = case
            if (bar := self._roster.bar(member, slot)) is None:
                standing.offer = one
                return step
            must_wait |= bar in PASSING
        return Step.LATER if must_wait else None

    def _next(self, standing: Standing) -> Step:
        member = standing.member
        if does_work(member) and member.terms_number < self.project.terms_number:
            return Step.TERMS
        if member.entry or not member.is_clinician:
            return Step.DONE
        if not standing.is_briefed:
            return Step.GUIDELINES
        if standing.held:
            return STEP_OF[standing.held.kind]
        has_begun = standing.practised or standing.markings
        if not has_begun and self._offer(standing, Step.PRACTICE, self.practice) == Step.PRACTICE:
            return Step.PRACTICE
        if self.programme.items and not standing.passed:
            return self._in_assessment(standing)
        return self._in_rubric(standing) or (Step.RESULT if standing.passed else Step.DONE)

    def _in_assessment(self, standing: Standing) -> Step:
        if len(standing.attempts) >= standing.allowed:
            return Step.SPENT
        done = {self.key_of(marking) for marking in standing.marks}
        if step := self._offer(standing, Step.ASSESSMENT, (one for one in self.items if one.id not in done)):
            return step
        return Step.RESULT if len(done) >= self.fewest_items else Step.TOO_FEW

    def _in_rubric(self, standing: Standing) -> Step | None:
        if not self.cases or any(mark and mark.is_ready for _sketch, mark in standing.sketches):
            return None
        in_use = {case.id for case in self.cases}
        if any(mark is None and sketch.assignment.case_id in in_use for sketch, mark in standing.sketches):
            return Step.MARKING
        sent_back = sum(mark is not None for _sketch, mark in standing.sketches)
        if sent_back >= standing.allowed:
            return Step.SPENT
        # Once a rubric has been sent back, declining its case is no way past the mark.
        return self._offer(standing, Step.RUBRIC, self.cases) or (Step.TOO_FEW if sent_back else None)


STEP_OF = {key: step for step, key in KIND_KEYS.items()}


def standing_of(member: Member) -> Standing:
    return Course(member.project, [member]).standings[0]


def to_show_at_home(member: Member) -> Standing | None:
    """Their standing, if it asks something of them or keeps work from them."""
    project = member.project
    if not project.uses(Feature.ONBOARDING) or not does_work(member):
        return None
    if member.terms_number >= project.terms_number and (member.entry or not member.is_clinician):
        return None
    standing = standing_of(member)
    is_kept_out = project.requires_entry and standing.step != Step.DONE
    return standing if standing.is_their_move or is_kept_out else None


def exercise_for(one: Reference | Case, series: UUID) -> Exercise:
    """Not yet saved."""
    common = {"project_id": one.project_id, "series": series}
    if isinstance(one, Case):
        return Exercise(case=one, case_version=one.current_version(), **common)
    return Exercise(
        case=one.case,
        case_version_id=one.rubric.case_version_id,
        rubric_id=one.rubric_id,
        answer_id=one.answer_id,
        reference=one,
        text=one.text,
        **common,
    )
