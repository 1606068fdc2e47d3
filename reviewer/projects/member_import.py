"""Inviting a whole cohort from a spreadsheet."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from benchmark.formats.fields import refuse_if_any
from benchmark.formats.tabular.tables import Row
from reviewer.projects import members
from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require


def summary(invited: int, known: int) -> str:
    text = _("Invited: %(invited)d. Already invited or members, and left as they are: %(known)d.")
    return text % {"invited": invited, "known": known}


@action
def invite_from_table(*, rows: Sequence[Row], by: Member) -> tuple[list[tuple[Member, str]], int]:
    """All or nothing.

    Returns each new member with their token, and how many were here already and left alone.
    """
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    invited = [(member, members.issue_invitation(member, by)) for member in invitees(rows, by)]
    return invited, len(rows) - len(invited)


def invitees(rows: Sequence[Row], by: Member) -> list[Member]:
    """Those who are not here yet, unsaved. It only reads."""
    from reviewer.projects.member_resource import MemberResource  # slow to import

    if not rows:
        raise Refused(_("The table has a header, but no people under it. Add a row for each person."))
    present = Member.objects.filter(project=by.project).exclude(status=Member.Status.LEFT)
    here, resource = set(present.values_list("email", flat=True)), MemberResource(by.project)
    found, problems = [], list[str]()
    for row in rows:
        try:
            person = resource.read(row)
            if person.email not in here:
                profile = {name: getattr(person, name) for name in (*members.PROFILE, "verified")}
                roles, name = person.roles, person.invited_name
                found.append(
                    members.invitee(email=person.email, roles=roles, profile=profile, name=name, by=by)
                )
        except ValidationError as error:
            problems += error.messages
        except Refused as refusal:
            problems.append(f"{row.place}: {refusal}")
    refuse_if_any(problems)
    return found
