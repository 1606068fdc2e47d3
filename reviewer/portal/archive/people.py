"""Giving people their places back. A file only names them; a site administrator says who they are here."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.auth import accounts, links
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Link, Member, Notice, Project, User
from reviewer.projects.permissions import lock_project, require_admin

CONNECTED = EventType("member.connected", gettext_lazy("Member connected to an account on this site"))


@dataclass(frozen=True)
class Connected:
    """`token` sets the password of a new account, and is empty if they had one."""

    member: Member
    token: str


def waiting() -> QuerySet[Member]:
    """They stay active meanwhile, so that their unfinished work is still theirs when they return."""
    shown = Member.objects.filter(project__marked_for_erasure=False)
    members = shown.filter(status=Member.Status.ACTIVE, user=None, is_operator=False)
    return members.exclude(email="").select_related("project").order_by("project__name", "project", "email")


@action
def connect(*, project: Project, members: Collection[UUID], by: User | None) -> list[Connected]:
    """Each to the account with their address, which is made if there is none. `None` is the command line."""
    lock_project(project.id)
    if by is not None:
        require_admin(by)
    done = []
    for member in waiting().filter(project=project, id__in=members):
        email, token = member.email.strip().lower(), ""
        try:
            validate_email(email)
        except ValidationError:
            raise Refused(_("“%(text)s” is not an e-mail address.") % {"text": email}) from None
        if user := User.objects.filter(email=email).first():
            if Member.objects.filter(project=project, user=user).exists():
                raise Refused(_("%(email)s is already a member.") % {"email": email})
            text = _(
                "The project “%(project)s” was moved to this site, and an administrator gave you your place"
                " in it. If you were never in that project, tell them."
            )
            Notice.objects.create(user=user, text=text % {"project": project.name})
        else:
            user = accounts.create_user(
                email=email, name=member.invited_name or email[:150], password=None, by=by
            )
            token = links.issue(Link.Purpose.PASSWORD, user=user)
        member.user = user
        member.save(update_fields=["user"])
        CONNECTED.log(by, member.id, project=project.id, roles=member.roles)
        done.append(Connected(member, token))
    return done
