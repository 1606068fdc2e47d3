"""A manager's actions on the terms, the programme and people's entry."""

from collections.abc import Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.celery import enqueue
from reviewer.folders import FIXTURES
from reviewer.projects import protocol
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Feature, Member, Project, Role
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.studies.exercises.models import Reference
from reviewer.studies.features import require_feature
from reviewer.studies.onboarding.kinds import STEPS
from reviewer.studies.onboarding.models import Allowance, Programme, Terms
from reviewer.studies.onboarding.progress import Course, Step, programme_of, standing_of
from reviewer.studies.references.visibility import finished_case, usable
from reviewer.work.assignments import leases
from reviewer.work.models import Assignment, Ending

PUBLISHED = EventType("terms.published", gettext_lazy("Terms published"))
COMPOSED = EventType("programme.saved", gettext_lazy("Practice and entry assessment set"))
GRANTED = EventType("assessment.granted", gettext_lazy("Another attempt at the entry assessment granted"))
WAIVED = EventType("assessment.waived", gettext_lazy("Entry assessment waived"))


def default_terms() -> str:
    return (FIXTURES / "presets" / "terms.md").read_text(encoding="utf-8")


def terms_of(project: Project) -> Terms | None:
    return Terms.objects.filter(project=project, number=project.terms_number).first()


def _begin(by: Member, on: Member | None = None) -> Project:
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER, on=on)
    require_feature(by, Feature.ONBOARDING)
    return by.project


@action
def publish_terms(*, text: str, by: Member) -> Terms:
    """Everyone accepts them before they are given more work."""
    project = _begin(by)
    if not (text := text.replace("\r\n", "\n").strip()):
        raise Refused(_("Write the terms."))
    if (last := terms_of(project)) and last.text == text:
        return last
    project.terms_number += 1
    project.save(update_fields=["terms_number"])
    terms = Terms.objects.create(project=project, number=project.terms_number, text=text)
    PUBLISHED.log(by, terms.id, content=text, number=terms.number)
    return terms


@action
def compose(
    *,
    practice: Sequence[Reference] = (),
    items: Sequence[Reference] = (),
    rubric_cases: Sequence[Case] = (),
    pass_mark: int = 80,
    attempts: int = 2,
    fewest_items: int | None = None,
    by: Member,
) -> Programme:
    """Whoever has passed stays passed. An attempt under way goes on with the new items."""
    project = _begin(by)
    chosen = {one.id for one in (*practice, *items)}
    if any(case.project_id != project.id for case in rubric_cases):
        raise NotPermitted
    if usable(project).filter(id__in=chosen).count() != len(chosen):
        raise Refused(_("One of these reference answers can no longer be used."))
    if {(one.case_id, one.text) for one in practice} & {(one.case_id, one.text) for one in items}:
        raise Refused(_("Practice shows an answer's grades, so that answer cannot be in the assessment too."))
    if {case.id for case in rubric_cases} & {one.case_id for one in (*practice, *items)}:
        raise Refused(
            _("A newcomer sees a case's rubric when grading it, so the practice rubric needs another case.")
        )
    if not (1 <= pass_mark <= 100 and attempts >= 1 and (fewest_items is None or fewest_items >= 1)):
        raise Refused(_("The pass mark is from 1 to 100, with at least one attempt and one answer."))
    if items and fewest_items and fewest_items > len(items):
        raise Refused(_("An attempt cannot need more answers than the assessment has."))
    if not items and project.requires_entry:
        raise Refused(_("Passing is required, so the assessment needs at least one answer."))
    programme = Programme.objects.create(
        project=project,
        number=programme_of(project).number + 1,
        practice=[str(one.id) for one in practice],
        items=[str(one.id) for one in items],
        rubric_cases=[str(finished_case(project, case.key).id) for case in rubric_cases],
        pass_mark=pass_mark,
        attempts=attempts,
        fewest_items=fewest_items,
    )
    COMPOSED.log(by, programme.id, number=programme.number, pass_mark=pass_mark, attempts=attempts)
    return programme


@action
def require_entry(*, required: bool, by: Member) -> None:
    project = _begin(by)
    if required and not Course(project, []).items:
        raise Refused(_("Choose the assessment's answers first, or nobody could pass."))
    protocol.change_settings(requires_entry=required, by=by)


@action
def grant_attempt(*, member: Member, by: Member) -> None:
    project = _begin(by, member)
    member.refresh_from_db()
    member.project = project
    if standing_of(member).step != Step.SPENT:
        raise Refused(_("%(name)s has not run out of attempts.") % {"name": member.name})
    Allowance.objects.create(project=project, member=member, is_waiver=False, granted_by=by)
    GRANTED.log(by, member.id)


@action
def waive_entry(*, member: Member, reason: str, by: Member) -> None:
    """The terms cannot be waived."""
    project = _begin(by, member)
    if not (reason := reason.strip()):
        raise Refused(_("Give a reason."))
    steps = Assignment.objects.filter(
        member=member, kind__in=[kind.key for kind in STEPS], state=Assignment.State.HELD
    )
    lock_cases(steps.values_list("case", flat=True))
    if Member.objects.filter(id=member.id, entry="").update(entry=Member.Entry.WAIVED):
        leases.end(list(steps.select_related("slot")), Ending.NOT_NEEDED, by=by)
        Allowance.objects.create(project=project, member=member, is_waiver=True, reason=reason, granted_by=by)
        WAIVED.log(by, member.id, content=reason)
        enqueue("reconsider", project.id)
    member.refresh_from_db(fields=["entry"])
