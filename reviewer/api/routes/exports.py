"""The files of the Export page and of an audit."""

from enum import StrEnum
from typing import TYPE_CHECKING
from uuid import UUID

from django.http import HttpResponseBase
from ninja import Query

from reviewer.api.auth import A_FILE, Call, route
from reviewer.api.exposure import disclose
from reviewer.api.routes.cases import the_edition
from reviewer.api.schemas import Consent
from reviewer.audits.access import the_audit, the_gate
from reviewer.portal.exports import actions, catalogue
from reviewer.portal.exports.plans import Wanted
from reviewer.portal.exports.responses import file_response
from reviewer.projects.permissions import READERS
from reviewer.runs.access import the_run
from reviewer.runs.names import named
from reviewer.runs.visibility import visible_judges

TAG = "Exports"

if TYPE_CHECKING:
    Export = str
else:
    Export = StrEnum("Export", [what for what, kind in catalogue.KINDS.items() if kind.is_open_to_tokens])


class ExportOptions(Consent):
    format: str = ""
    """Of records: jsonl (the default), csv or xlsx. Of cases, also mentalhealthbench or healthbench."""
    edition: int | None = None
    """For cases or provenance: a frozen edition, not the cases as they stand."""
    run: UUID | None = None
    judge: str = ""
    """For verdicts: only those of the judge with this name."""
    audit: UUID | None = None
    gate: UUID | None = None
    """For a report on a gate, with a run."""
    holdouts: bool = False
    """Include private holdouts. It needs a manager or an auditor."""
    text: bool = False
    """Put case text in a report, a bundle or a pack for a paper."""


@route(TAG, "GET /exports/{what}", A_FILE, *READERS)
def get_export(request: Call, what: Export, asked: Query[ExportOptions]) -> HttpResponseBase:
    """The file that the pages and the “export” command give, under the same rules. People have pseudonyms.

    The records are cases, provenance, answers, verdicts, grades, rulings, comparisons, time and events.
    An audit's files are sample, worksheet, report, bundle and paper. Every export is logged.
    """
    member, formats = request.member, catalogue.KINDS[what].formats
    wanted = Wanted(
        str(what),
        asked.format or ("jsonl" if "jsonl" in formats else formats[0]),
        edition=None if asked.edition is None else the_edition(member, asked.edition),
        run=the_run(member, asked.run) if asked.run else None,
        judge=named(visible_judges(member), asked.judge, "judge") if asked.judge else None,
        audit=the_audit(member, asked.audit) if asked.audit else None,
        gate=the_gate(member, asked.gate) if asked.gate else None,
        holdouts=asked.holdouts,
        text=asked.text,
    )
    plan = actions.prepare(wanted, member)
    disclose(member, plan.exposures, accepted=asked.accept_exposure)
    return file_response(wanted, plan, member)
