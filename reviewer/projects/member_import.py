"""Inviting a whole cohort from a spreadsheet."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.translation import gettext as _

from benchmark.formats.fields import LANGUAGE, refuse_if_any
from benchmark.formats.records import FormatError
from benchmark.formats.tabular.tables import Row, plain
from reviewer.projects import members, taxonomy
from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.models import WORKERS, Member, Project, Role
from reviewer.projects.permissions import lock_project, require

LENGTHS = {"profession": 100, "country": 100, "licence_issuer": 150, "licence_number": 100}


def summary(invited: int, known: int) -> str:
    text = _("Invited: %(invited)d. Already invited or members, and left as they are: %(known)d.")
    return text % {"invited": invited, "known": known}


@action
def invite_from_table(*, rows: Sequence[Row], by: Member) -> tuple[list[tuple[Member, str]], int]:
    """All or nothing.

    Returns each new member with their token, and how many were here already and left alone.
    """
    project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    here = set(
        Member.objects.filter(project=project)
        .exclude(status=Member.Status.LEFT)
        .values_list("email", flat=True)
    )
    if not rows:
        raise Refused(_("There is nobody under the header."))
    seen: dict[str, str] = {}
    problems: list[str] = []
    invited = []
    for row in rows:
        try:
            email, roles, profile = _person(row, project)
            if seen.setdefault(email, row.place) != row.place:
                row.refuse("email", _("this address is also in %(place)s.") % {"place": seen[email].lower()})
            if email not in here:
                invited.append(
                    members.invite(
                        email=email, roles=roles, profile=profile, name=row.text("name", 150), by=by
                    )
                )
        except FormatError as error:
            problems += error.problems
        except Refused as refusal:
            problems.append(f"{row.place}: {refusal}")
    refuse_if_any(problems)
    return invited, len(rows) - len(invited)


def _chosen(row: Row, field: str, options: Mapping[str, str], hint: str = "") -> list[str]:
    """`options` maps keys to labels, and either may be typed."""
    known = {plain(word): key for key, label in options.items() for word in (label, key)}
    found = []
    for item in row.items(field):
        word = plain(item)
        if field == "languages" and LANGUAGE.fullmatch(code := item.lower().replace("_", "-")):
            word = taxonomy.base_language(code)
        if word not in known:
            message = _("“%(item)s” is not one of: %(options)s.")
            row.refuse(field, message % {"item": item, "options": hint or ", ".join(options.values())})
        found.append(known[word])
    return list(dict.fromkeys(found))


def _person(row: Row, project: Project) -> tuple[str, list[str], dict[str, Any]]:
    email = row.text("email", 254).lower()
    try:
        validate_email(email)
    except ValidationError:
        row.refuse("email", _("“%(text)s” is not an e-mail address.") % {"text": email})
    roles = _chosen(row, "roles", {role.value: str(role.label) for role in Role}) or [Role.EXPERT]
    languages = {code: taxonomy.language_name(code) for code in taxonomy.known_languages()}
    profile = {
        "languages": _chosen(
            row, "languages", languages, _("the English names and two-letter codes of languages")
        ),
        "subspecialties": _chosen(row, "subspecialties", dict(taxonomy.choices(project, "theme"))),
        "licence_expires": row.date("licence_expires"),
        **{name: row.flag(name) for name in ("treats_minors", "verified")},
        **{name: row.text(name, limit) for name, limit in LENGTHS.items()},
    }
    if set(WORKERS) & set(roles) and not profile["languages"]:
        row.refuse("languages", _("give at least one, so that cases can be routed to them."))
    return email, roles, profile
