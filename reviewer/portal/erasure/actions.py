"""Actions that erase a case's text, a person's identity or a project. None can be undone."""

from functools import partial

from django.apps import apps
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.inbox.retention import forget_case
from reviewer.portal.erasure import model_calls, taught_judges, uploads, whole_project
from reviewer.portal.erasure.tables import blank, path_to
from reviewer.portal.models import Upload
from reviewer.portal.uploads import mappings
from reviewer.projects import members
from reviewer.projects.auth import admin_notices
from reviewer.projects.db.journal import clear_journal
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, ChainHead, Event, Link, Member, Role, User
from reviewer.projects.permissions import lock_case, lock_project, require, require_admin
from reviewer.rubrics.cases.actions import withdraw_case
from reviewer.rubrics.shared import recurrences
from reviewer.runs.execution.operations import HALTED
from reviewer.runs.execution.purposes import verdict_key
from reviewer.runs.models import Answer, Miss, WaitingAnswer
from reviewer.studies.calibration.models import Minute
from reviewer.studies.exercises.models import Exercise
from reviewer.studies.families.contrasts import CONTRAST
from reviewer.studies.families.models import Opinion
from reviewer.work.assignments import leases, manager_actions
from reviewer.work.models import Assignment, Ending, Slot

CASE_ERASED = EventType("case.erased", gettext_lazy("Case's text erased"))
MEMBER_ERASED = EventType("member.erased", gettext_lazy("Member's identity erased"))
ACCOUNT_ERASED = EventType("account.erased", gettext_lazy("Account erased"))
PROJECT_ERASED = EventType("project.erased", gettext_lazy("Project erased"))


@action
def erase_case(*, case: Case, by: Member) -> None:
    """The conversation, its criteria and answers, and all that anyone wrote about them."""
    project = lock_project(by.project_id)
    case = lock_case(case.id)
    require(by, Role.MANAGER, on=case)
    for paused in model_calls.require_no_calls(project):
        HALTED.log(by, paused.id, state=paused.state)
    model_calls.require_no_batches(project)
    withdraw_case(case=case, reason="-", by=by)
    leases.cancel(
        Slot.objects.filter(Slot.showing(case), project=project),
        Ending.CASE_CHANGED,
        by=by,
    )
    taught_judges.forget_answers(project, Answer.objects.filter(case=case))
    wordings = recurrences.wordings_of(case)
    for model in apps.get_models():
        if hasattr(model, "erasable") and (path := path_to(Case, model)):
            blank(model._base_manager.filter(**{path: case.id}))
    blank(Event.objects.filter(project=project, case=case.id))
    blank(
        Minute.objects.filter(round__in=Exercise.objects.filter(case=case).values("series"))
    )  # it may quote it
    # What was written about two cases' answers may quote either.
    both = Assignment.objects.filter(
        Q(case=case) | Q(slot__other_case=case), project=project, kind=CONTRAST.key
    )
    opinions = Opinion.objects.filter(assignment__in=both)
    for rows in (both, opinions, Event.objects.filter(project=project, subject__in=opinions.values("id"))):
        blank(rows)
    keys = Q(key__startswith=case.id.hex)
    for answer in Answer.objects.filter(case=case).values_list("id", flat=True):
        keys |= Q(key__startswith=verdict_key(answer, answer)[:32])
    blank(Miss.objects.filter(keys, project=project))
    recurrences.forget_unused(case, wordings)
    WaitingAnswer.objects.filter(case=case).delete()
    forget_case(case)
    uploads.discard_all(project)
    mappings.forget_names(project.id)
    Case.objects.filter(id=case.id).update(erased_at=timezone.now(), is_provisional=False)
    CASE_ERASED.log(by, case=case.id)
    clear_journal()


def _forget(member: Member) -> None:
    Link.objects.filter(member=member).delete()
    Upload.objects.filter(member=member).delete()
    mappings.forget_names(member.project_id)
    Assignment.objects.filter(member=member, state=Assignment.State.ENDED).update(content=None)
    blank(Event.objects.filter(project=member.project_id, subject=member.id))
    blank(Member.objects.filter(id=member.id))
    for model in apps.get_models():
        if getattr(model, "is_personal_data", False):
            model._base_manager.filter(member=member).delete()
    clear_journal()


@action
def erase_member(*, member: Member, by: Member) -> None:
    """Their work stays under their pseudonym. An account that served only this project goes too."""
    lock_project(by.project_id)
    require(by, Role.MANAGER, on=member)
    member.refresh_from_db()
    if member.is_operator:
        raise NotPermitted
    if member.status in (Member.Status.ACTIVE, Member.Status.INVITED):
        raise Refused(_("Remove them from the project first."))
    user = member.user
    _forget(member)
    MEMBER_ERASED.log(by, member.id)
    if user and not user.is_admin and not user.memberships.exists():
        ACCOUNT_ERASED.log(by.user, user.id)
        user.delete()


@action
def erase_account(*, user: User, by: User | None) -> None:
    """The account, and its owner's identity in every project. `by` is `None` on the command line."""
    if by is not None:
        require_admin(by)
    if user.is_admin and not User.objects.filter(is_admin=True, is_active=True).exclude(id=user.id).exists():
        raise Refused(_("This is the site's only administrator. Make another first."))
    theirs = Member.objects.filter(Q(user=user) | Q(email=user.email), project__marked_for_erasure=False)
    for member in theirs.order_by("project"):
        lock_project(member.project_id)
        if member.status != Member.Status.LEFT:
            members.mark_as_left(member, by)
            manager_actions.take_back_work(member, by=None)
        _forget(member)
        MEMBER_ERASED.log(by, member.id, project=member.project_id)
    admin_notices.forget_name(user)
    ACCOUNT_ERASED.log(by, user.id)
    user.delete()
    clear_journal()


@action
def erase_project(*, slug: str, by: Member) -> None:
    """`slug` must be the project's. The site's own log keeps the last hash of the project's."""
    project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    if slug.strip() != project.slug:
        raise Refused(_("To erase the project, give its short name, %(slug)s.") % {"slug": project.slug})
    model_calls.require_no_calls(project)
    head = ChainHead.objects.select_for_update().get(id=project.id)
    PROJECT_ERASED.log(by.user, project.id, events=head.number, head=head.hash)
    whole_project.hide(project.id)
    whole_project.ERASE.see_through(project.id, project.id, partial(whole_project.delete_rows, project.id))
