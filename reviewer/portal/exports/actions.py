"""The steps of every export: `prepare` it, and then `stream`, `write` or `read` it."""

import io
from collections.abc import Iterator
from typing import IO, Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.audits.sampling.actions import record_look
from reviewer.portal.exports import catalogue, files
from reviewer.portal.exports.plans import FLAGS, DocumentPlan, Plan, TablePlan, Wanted
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member
from reviewer.projects.permissions import require
from reviewer.work import blinding

EXPORTED = EventType("records.exported", gettext_lazy("Records exported"))
# Nothing logs this one now, but the logs of older projects hold it, and need its label.
EventType("provenance.exported", gettext_lazy("Provenance exported"))


def prepare(wanted: Wanted, by: Member) -> TablePlan | DocumentPlan:
    """Check the request, and work out what the file would show. None of it is shown yet."""
    kind = catalogue.KINDS[wanted.what]
    require(by)
    for flag, roles in catalogue.FLAG_ROLES.items():
        if getattr(wanted, flag):
            require(by, *roles)
    if not kind.is_open_to(by):
        raise NotPermitted
    if wanted.format not in kind.formats:
        raise Refused(_("Give the format as one of: %(formats)s.") % {"formats": ", ".join(kind.formats)})
    for name, chosen in wanted.choices.items():
        if chosen.project_id != by.project_id:
            raise NotPermitted
        if name not in kind.choices:
            message = _("An export of %(what)s cannot be narrowed by %(name)s.")
            raise Refused(message % {"what": wanted.what, "name": name})
    for flag in FLAGS:
        if getattr(wanted, flag) and flag not in kind.flags:
            message = _("An export of %(what)s does not take %(name)s.")
            raise Refused(message % {"what": wanted.what, "name": flag})
    if wanted.run and wanted.judge and not wanted.run.judges.contains(wanted.judge):
        raise Refused(_("That judge has not judged that run."))
    if wanted.run and wanted.audit and wanted.run.id not in wanted.audit.frame.run_ids:
        raise Refused(_("That run is no part of that audit."))
    return kind.plan(wanted, by)


def stream(*, wanted: Wanted, plan: TablePlan, by: Member) -> Iterator[bytes]:
    """Record the export now, and return its pieces, which are read only when asked for."""
    _record(wanted, plan, by)
    return files.pieces(wanted, plan)


def write(*, wanted: Wanted, plan: TablePlan | DocumentPlan, file: IO[bytes], by: Member) -> str | None:
    """Record the export, and return its fingerprint if it has one. Give the file to nobody if this raises."""
    if isinstance(plan, TablePlan):
        file.writelines(stream(wanted=wanted, plan=plan, by=by))
        return None
    _record(wanted, plan, by)
    return plan.write(file)


def read(*, wanted: Wanted, plan: TablePlan | DocumentPlan, by: Member) -> bytes:
    """Record the export, and return the whole file."""
    file = io.BytesIO()
    write(wanted=wanted, plan=plan, file=file, by=by)
    return file.getvalue()


def _record(wanted: Wanted, plan: Plan, by: Member) -> None:
    _require_open(wanted, by)
    blinding.show(exposures=plan.exposures, to=by)  # by itself, since many are recorded in turns
    _log(wanted, plan, by)


def _require_open(wanted: Wanted, by: Member) -> None:
    """Again, since the member may have been given blind work after the plan was made."""
    require(by)
    if not catalogue.KINDS[wanted.what].is_open_to(by):
        raise NotPermitted


@action
def _log(wanted: Wanted, plan: Plan, by: Member) -> None:
    _require_open(wanted, by)
    for audit in plan.audits:
        record_look(audit=audit, by=by)
    if plan.log:
        plan.log()
    else:
        ids = {name: chosen.id for name, chosen in wanted.choices.items()}
        flags: dict[str, Any] = {name: getattr(wanted, name) for name in FLAGS}
        EXPORTED.log(by, what=wanted.what, format=wanted.format, **flags, **ids)
