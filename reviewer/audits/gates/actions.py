"""Actions that lock a gate, sign off its checks, and retire it."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import ValidationError

from benchmark.formats.fields import UNSTORABLE
from benchmark.gates.policy import Policy
from reviewer.audits.models import Gate, Retirement, SignOff
from reviewer.projects import taxonomy
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Project, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.runs.models import Run
from reviewer.runs.names import checked_name

LOCKED = EventType("gate.locked", gettext_lazy("Gate locked"))
RETIRED = EventType("gate.retired", gettext_lazy("Gate retired"))
SIGNED = EventType("gate.signed", gettext_lazy("Gate's check signed off"))


def read_policy(terms: object) -> Policy:
    try:
        return Policy.model_validate(terms)
    except ValidationError as error:
        raise Refused(
            *(
                _("The policy, %(place)s: %(cause)s.")
                % {
                    "place": " ".join(map(str, found["loc"])) or _("as a whole"),
                    "cause": found["msg"].removeprefix("Value error, "),
                }
                for found in error.errors()
            )
        ) from None


def checked_policy(project: Project, terms: object) -> Policy:
    policy = read_policy(terms)
    for kind, _sign, value in (part.partition("=") for part in policy.minimums):
        if kind in ("acuity", "persona", "theme") and value not in (
            "unknown",
            *dict(taxonomy.choices(project, kind)),
        ):
            raise Refused(_("The project has no label “%(key)s”.") % {"key": value})
    return policy


def already_locked(project: Project, name: str, policy: Policy) -> Gate | None:
    """The gate of this name, if there is one. It is refused unless it has this policy, and is in use."""
    known = Gate.objects.filter(project=project, name=checked_name(name)).first()
    if known and known.is_retired:
        raise Refused(_("The gate “%(name)s” has been retired. Give a new gate a new name.") % {"name": name})
    if known and known.policy != policy:
        raise Refused(_("The gate “%(name)s” is locked. Give another policy another name.") % {"name": name})
    return known


@action
def lock_gate(*, name: str, terms: object, by: Member) -> Gate:
    """Locking the same policy again changes nothing."""
    project = lock_project(by.project_id)
    require(by, Role.AUDITOR)
    name, policy = checked_name(name), checked_policy(project, terms)
    if known := already_locked(project, name, policy):
        return known
    gate = Gate.objects.create(project=project, name=name, terms=policy.model_dump(mode="json"), locked_by=by)
    LOCKED.log(by, gate.id, content=gate.terms)
    return gate


@action
def retire_gate(*, gate: Gate, by: Member) -> None:
    """It cannot be undone. The name stays taken, so that no script meets another policy under it."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=gate)
    if Retirement.objects.get_or_create(project_id=gate.project_id, gate=gate, defaults={"by": by})[1]:
        RETIRED.log(by, gate.id)


@action
def sign_off(*, gate: Gate, run: Run, position: int, holds: bool, evidence: str, by: Member) -> SignOff:
    """`position` counts the gate's checks from 1. Only a person can sign, so the command line cannot."""
    require(by, Role.AUDITOR, on=gate)
    if by.is_operator or run.project_id != by.project_id or not 1 <= position <= len(gate.policy.checks):
        raise NotPermitted
    if gate.is_retired:
        raise Refused(_("This gate has been retired."))
    if not evidence.strip() or len(evidence) > 5000 or UNSTORABLE.search(evidence):
        raise Refused(
            _("Give the evidence, in at most 5,000 characters: what was checked, and where the record is.")
        )
    signed = SignOff.objects.create(
        project_id=gate.project_id,
        gate=gate,
        run=run,
        position=position,
        holds=holds,
        evidence=evidence.strip(),
        by=by,
    )
    SIGNED.log(
        by, signed.id, content=signed.evidence, gate=gate.id, run=run.id, position=position, holds=holds
    )
    return signed
