"""Actions on a project's members."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.celery import enqueue
from reviewer.projects.auth import links
from reviewer.projects.auth.accounts import create_user
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Feature, Link, Member, Project, Role, User
from reviewer.projects.permissions import lock_project, lock_queues, require, require_admin

INVITED = EventType("member.invited", gettext_lazy("Member invited"))
JOINED = EventType("member.joined", gettext_lazy("Member joined"))
CHANGED = EventType("member.changed", gettext_lazy("Member's roles or profile changed"))
LIMITS_SET = EventType("member.limits", gettext_lazy("Member changed their own settings"))
PAUSED = EventType("member.paused", gettext_lazy("Member paused or resumed"))
LEFT = EventType("member.left", gettext_lazy("Member left"))

LICENCE = ("licence_issuer", "licence_number", "licence_expires")
OWN_LIMITS = ("avoided_acuities", "avoided_themes", "emergent_per_day", "content_notices")
PROFILE = ("languages", "treats_minors", "profession", "country", "subspecialties", *LICENCE)


def operator(project: Project) -> Member:
    """The actor behind every command."""
    return Member.objects.get_or_create(project=project, is_operator=True, defaults=_operators_standing())[0]


def reading_operator(project: Project) -> Member:
    """For a command that must not write. It is unsaved if the project has had no command yet."""
    stored = Member.objects.filter(project=project, is_operator=True).first()
    return stored or Member(project=project, is_operator=True, **_operators_standing())


def _operators_standing() -> dict[str, Any]:
    return {"status": Member.Status.ACTIVE, "roles": [Role.MANAGER, Role.AUDITOR]}


def people(project: Project) -> QuerySet[Member]:
    """Those who were invited: not the operator, or a name in a file of grades."""
    return Member.objects.filter(project=project, is_operator=False).exclude(status=Member.Status.OUTSIDE)


def managers(project: Project) -> list[Member]:
    return [m for m in Member.objects.filter(project=project, is_operator=False) if m.is_manager]


def _check_contributor(member: Member, roles: Sequence[str], by: Member) -> None:
    was, will_be = Role.CONTRIBUTOR in member.roles, Role.CONTRIBUTOR in roles
    if will_be and len(set(roles)) > 1:
        raise Refused(_("A contributor cannot hold any other role."))
    if will_be and not was and not Project.objects.get(id=by.project_id).uses(Feature.LAY):
        raise Refused(_("To have contributors, first switch the lay study on."))
    # Their past work would open to a lay user, or a lay user's views would reach the benchmark.
    if was != will_be and member.assignments.exclude(opened_at=None).exists():
        raise Refused(_("Someone who has begun work cannot become a contributor, or stop being one."))


def _set_profile(member: Member, roles: Sequence[str], profile: Mapping[str, Any], by: Member) -> None:
    """Without saving. `profile` has fields of `PROFILE`, and "verified" if a manager checked the licence."""
    if not roles:
        raise Refused(_("Choose at least one role."))
    _check_contributor(member, roles, by)
    member.roles = [role.value for role in Role if role in set(map(Role, roles))]
    licence = [getattr(member, name) for name in LICENCE]
    for name in PROFILE:
        setattr(member, name, profile.get(name, getattr(member, name)))
    # A verification covers one licence: other details need a new one.
    if not profile.get("verified", True) or licence != [getattr(member, name) for name in LICENCE]:
        member.verified_by = member.verified_at = None
    if profile.get("verified") and not member.verified_at:
        if not (member.licence_issuer and member.licence_number):
            raise Refused(_("To mark a licence as verified, give its issuer and number."))
        member.verified_by, member.verified_at = by, timezone.now()


def _log_profile(event: EventType, member: Member, by: Member) -> None:
    profile = {name: getattr(member, name) for name in PROFILE}
    event.log(by, member.id, content=profile, roles=member.roles, verified=bool(member.verified_at))


@action
def invite(
    *, email: str, roles: Sequence[str], profile: Mapping[str, Any], by: Member, name: str = ""
) -> tuple[Member, str]:
    """Return the member and their link's token. Someone who left comes back as the same member."""
    lock_project(by.project_id)
    require(by, Role.MANAGER)
    member = invitee(email=email, roles=roles, profile=profile, name=name, by=by)
    return member, issue_invitation(member, by)


def invitee(
    *, email: str, roles: Sequence[str], profile: Mapping[str, Any], by: Member, name: str = ""
) -> Member:
    """The member as an invitation would make them. It only reads."""
    email = email.strip().lower()
    member = Member.objects.filter(project=by.project, email=email).first() or Member(
        project=by.project, email=email
    )
    if member.status == Member.Status.ACTIVE:
        raise Refused(_("%(email)s is already a member.") % {"email": email})
    if pending(by.project, email):
        message = _(
            "%(email)s has been invited already, so nothing was changed. On their page you can change their"
            " profile, or make a new link."
        )
        raise Refused(message % {"email": email})
    member.invited_name = name or member.invited_name
    _set_profile(member, roles, _filled_in(profile), by)
    return member


@action
def invite_again(*, member: Member, by: Member) -> str:
    """Return a new token, which replaces any earlier one. Their roles and profile stay."""
    lock_project(by.project_id)
    require(by, Role.MANAGER, on=member)
    member.refresh_from_db()
    if member.status == Member.Status.ACTIVE:
        raise Refused(_("%(email)s is already a member.") % {"email": member.email})
    member.require_identity()
    if not member.email:
        raise Refused(_("This person has no e-mail address to invite."))
    _set_profile(member, member.roles, {}, by)
    return issue_invitation(member, by)


def pending(project: Project, email: str) -> Member | None:
    """Whoever was invited under this address, and has not joined."""
    return people(project).filter(email=email.strip().lower(), status=Member.Status.INVITED).first()


def _filled_in(profile: Mapping[str, Any]) -> dict[str, Any]:
    """An invitation starts empty, so what it leaves empty must not wipe a former member's details.

    A licence is taken whole, or a new number would inherit the old one's expiry.
    """
    has_licence = any(profile.get(name) for name in LICENCE)
    return {
        name: value
        for name, value in profile.items()
        if value not in ("", None, []) or (name in LICENCE and has_licence)
    }


def issue_invitation(member: Member, by: Member) -> str:
    """Inside an action, with the project locked. Save the member, and return their link's token."""
    member.status = Member.Status.INVITED
    member.save()
    _log_profile(INVITED, member, by)
    return links.issue(Link.Purpose.INVITATION, member=member)


@action
def accept_invitation(*, token: str, user: User | None = None, name: str = "", password: str = "") -> Member:
    """Join as the signed-in `user`, or with a new account. A link never opens an existing account."""
    link = links.spend(token, Link.Purpose.INVITATION)
    member = Member.objects.select_for_update(no_key=True).get(id=str(link.member_id))
    user = user or create_user(email=member.email, name=name, password=password)
    if user.email != member.email or member.status != Member.Status.INVITED:
        raise NotPermitted
    _join(member, user)
    return member


def _join(member: Member, user: User) -> None:
    member.user, member.status, member.absent = user, Member.Status.ACTIVE, False
    member.save()
    JOINED.log(member, member.id, roles=member.roles)
    enqueue("reconsider", member.project_id)


@action
def appoint_first_manager(*, project: Project, user: User, by: User) -> Member:
    """Only for a project that has no manager: otherwise an administrator could walk into any."""
    lock_project(project.id)
    require_admin(by)
    if managers(project):
        raise Refused(_("This project has a manager already. Ask them for an invitation."))
    member = Member.objects.filter(project=project, email=user.email).first() or Member(
        project=project, email=user.email
    )
    member.roles = [role.value for role in Role if role in (Role.MANAGER, Role.AUDITOR)]
    INVITED.log(by, member.id, project=project.id, roles=member.roles)
    _join(member, user)
    return member


@action
def change_member(*, member: Member, roles: Sequence[str], profile: Mapping[str, Any], by: Member) -> None:
    lock_project(by.project_id)
    require(by, Role.MANAGER, on=member)
    member.refresh_from_db()
    if member.is_operator:
        raise NotPermitted
    member.require_identity()
    if Role.MANAGER not in roles:
        _keep_a_manager(member)
    _set_profile(member, roles, profile, by)
    member.save()
    _log_profile(CHANGED, member, by)
    enqueue("reconsider", member.project_id)


@action
def add_clinical_role(*, member: Member, role: str, by: Member) -> None:
    """Their other roles and their profile stay."""
    lock_project(by.project_id)
    require(by, Role.MANAGER, on=member)
    if role not in (Role.EXPERT, Role.ADJUDICATOR):
        raise Refused(_("Only the expert's or the adjudicator's role can be given here."))
    member.refresh_from_db()
    change_member(member=member, roles=[*member.roles, role], profile={}, by=by)


@action
def set_own_limits(
    *,
    avoided_acuities: Sequence[str],
    avoided_themes: Sequence[str],
    emergent_per_day: int | None,
    by: Member,
    wants_digest: bool = True,
    content_notices: str = "",
) -> None:
    """With no `content_notices`, that choice stays as it is."""
    lock_queues(by.project_id)
    require(by)
    if content_notices and content_notices not in Member.ContentNotices.values:
        raise Refused(_("Choose how often to see a content notice."))
    by.content_notices = content_notices or by.content_notices
    by.avoided_acuities, by.avoided_themes = list(avoided_acuities), list(avoided_themes)
    by.emergent_per_day, by.wants_digest = emergent_per_day, wants_digest
    by.save(update_fields=[*OWN_LIMITS, "wants_digest"])
    LIMITS_SET.log(by, by.id, content=[getattr(by, name) for name in OWN_LIMITS])
    enqueue("reconsider", by.project_id)


@action
def set_paused(*, member: Member, paused: bool, by: Member) -> None:
    """Resuming also brings back someone who gets no work because they let some expire."""
    lock_queues(by.project_id)
    require(by, *(() if by.id == member.id else (Role.MANAGER,)), on=member)
    member.require_identity()
    member.paused, member.absent = paused, member.absent and paused
    member.save(update_fields=["paused"] if paused else ["paused", "absent"])
    PAUSED.log(by, member.id, paused=paused)
    enqueue("reconsider", by.project_id)


@action
def end_membership(*, member: Member, by: Member) -> None:
    """The membership alone. `remove_member` in `work.assignments` also deals with the person's work."""
    lock_project(by.project_id)
    require(by, *(() if by.id == member.id else (Role.MANAGER,)), on=member)
    member.refresh_from_db()
    if member.is_operator:
        raise NotPermitted
    member.require_identity()
    mark_as_left(member, by)


def mark_as_left(member: Member, by: Member | User | None) -> None:
    """Inside an action, with the project locked. An administrator does this by erasing an account."""
    _keep_a_manager(member)
    member.status = Member.Status.LEFT
    member.save(update_fields=["status"])
    Link.objects.filter(member=member).delete()
    LEFT.log(by, member.id, project=member.project_id)


def _keep_a_manager(losing: Member) -> None:
    if [manager.id for manager in managers(losing.project)] == [losing.id]:
        raise Refused(_("A project needs a manager. Give someone else that role first."))
