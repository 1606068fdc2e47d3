"""Making cases from sessions. This is the only way in which anything leaves the inbox.

What leaves is redacted text and the project's own labels. A case's id is a hash of that text, and the
log's ids and columns stay behind.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from benchmark.digests import digest
from benchmark.formats.fields import at_most
from benchmark.formats.records import AnswerRecord, CaseRecord, Labels, turns
from benchmark.logs.redaction import Piece, redacted
from reviewer.celery import enqueue
from reviewer.inbox import visibility
from reviewer.inbox.actions import locked
from reviewer.inbox.models import Origin, Session
from reviewer.projects import families
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Member, Stage
from reviewer.projects.permissions import lock_cases
from reviewer.rubrics.cases.actions import REPLACED
from reviewer.rubrics.cases.importer import import_cases
from reviewer.runs.imports import waiting
from reviewer.runs.names import checked_name
from reviewer.work import blinding
from reviewer.work.models import Secret
from reviewer.work.routing import shortages

PROMOTED = EventType("inbox.promoted", gettext_lazy("Sessions made into cases"))
TAG = "from-logs"


@dataclass(frozen=True)
class Promoted:
    cases: list[Case]
    summary: str
    notices: list[str]


def undecided(session: Session, marked: Sequence[Sequence[Piece]]) -> set[str]:
    """The details up to the turn that nobody has replaced or kept."""
    return session.details_in_case(marked) - {*session.replaced, *session.kept}


def outgoing(session: Session, marked: Sequence[Sequence[Piece]]) -> AnswerRecord:
    """The case, and its reply or "". Since nobody need read the reply, whatever was not kept is replaced."""
    messages = [
        {"role": session.messages[place]["role"], "content": redacted(marked[place], session.kept)}
        for place in session.case_places
    ]
    case = CaseRecord(
        f"log-{digest(turns(messages))[:10]}",
        messages,
        labels=Labels(**session.labels, tags=(TAG,)),
        place=_("Session %(n)d") % {"n": session.number},
    )
    reply = "\n\n".join(redacted(marked[place], session.kept) for place in session.reply_places)
    return AnswerRecord(case, reply, ())


@action
def promote(*, sessions: Mapping[UUID, str], run: str, by: Member) -> Promoted:
    """`sessions` gives the `state` in which each was read. With no name for the `run`, no reply is kept."""
    chosen = locked(sessions, by)
    if not chosen:
        raise Refused(_("There is no session to make a case from."))
    run_name = run.strip() and checked_name(run)
    records = _records(chosen, sessions)
    keys = [record.case.id for record in records]
    known = _cases(by, keys)
    _refuse_withdrawn(records, known)

    # Sessions that are the same once redacted make one case, with each of their replies.
    new = {r.case.id: r.case for r in reversed(records) if r.case.id not in known}
    imported = import_cases(records=[new[key] for key in dict.fromkeys(keys) if key in new], by=by)
    cases = _cases(by, keys)
    made = [cases[key] for key in keys]  # one for each session
    for session, case in zip(chosen, made, strict=True):
        session.case, session.is_shortlisted = case, False
        session.save(update_fields=["case", "is_shortlisted"])
    bulk.insert(list(map(_origin, chosen, made)))
    _note_replaced(chosen, made, by)
    notices = imported.notices + _record_exposures(chosen, made, by)
    answered = [record for record in records if record.text and run_name]
    held = waiting.hold(answered, run_name, by, may_add=True)
    PROMOTED.log(by, sessions=len(chosen), cases=len(new), replies=held)

    summary = replace(imported, unchanged=len(chosen) - len(new)).summary
    if held:
        text = ngettext(
            "%(n)d reply joins the run “%(run)s” when its case is frozen in an edition.",
            "%(n)d replies join the run “%(run)s” when their cases are frozen in an edition.",
            held,
        )
        summary += " " + text % {"n": held, "run": run_name}
    if run_name and (lacking := len(records) - len(answered)):
        notices.append(_("Messages to which the log has no reply: %(n)d.") % {"n": lacking})
    notices += shortages.notices(by.project)
    return Promoted(list(dict.fromkeys(made)), summary, notices)


def _records(sessions: Sequence[Session], states: Mapping[UUID, str]) -> list[AnswerRecord]:
    records, problems = [], []
    for session in sessions:
        marked = session.marked()
        if session.state != states[session.id]:
            problems.append(
                _("Session %(n)d has changed since you read it. Read it again.") % {"n": session.number}
            )
        elif undecided(session, marked):
            message = _("Session %(n)d still has marked details. Replace or keep each one.")
            problems.append(message % {"n": session.number})
        records.append(outgoing(session, marked))
    if problems:
        raise Refused(*at_most(problems), _("No case was made."))
    return records


def _cases(by: Member, keys: Sequence[str]) -> dict[str, Case]:
    own = Case.objects.filter(project=by.project)
    return {case.key: case for some in bulk.batches(keys) for case in own.filter(key__in=some)}


def _refuse_withdrawn(records: Sequence[AnswerRecord], known: Mapping[str, Case]) -> None:
    erased = _("%(place)s would be the case %(id)s, which was erased. Take it off the shortlist.")
    withdrawn = _(
        "%(place)s would be the case %(id)s, which was withdrawn. Restore that, or test another message."
    )
    if problems := [
        (erased if case.erased_at else withdrawn) % {"place": record.case.place, "id": case.key}
        for record in records
        if (case := known.get(record.case.id)) and case.stage == Stage.WITHDRAWN
    ]:
        raise Refused(*at_most(problems), _("No case was made."))


def _origin(session: Session, case: Case) -> Origin:
    fingerprint, source = session.fingerprints[session.turn], session.source_at(session.turn)
    return Origin(project_id=session.project_id, case=case, fingerprint=fingerprint, source=source)


def _note_replaced(sessions: Sequence[Session], cases: Sequence[Case], by: Member) -> None:
    """So that a withdrawn case from another message of the same session is not restored beside this one."""
    withdrawn = Origin.objects.filter(project=by.project_id, case__stage=Stage.WITHDRAWN)
    for session, case in zip(sessions, cases, strict=True) if withdrawn.exists() else ():
        sources = [session.source_at(turn) for turn in range(len(session.messages))]
        for earlier in set(withdrawn.filter(source__in=sources).values_list("case", flat=True)):
            REPLACED.log(by, case.id, case=earlier)


def _saw_it_in_a_case(session: Session) -> set[UUID]:
    """Who has seen its reply as the answer to another case, or within a case from a later message."""
    if not session.reply_places:
        return set()
    own, *later = session.fingerprints[session.turn :]
    same, longer = (
        {case for _, case in visibility.cases_from(session.project_id, some)} for some in ([own], later)
    )
    return visibility.who_saw_answers(same) | visibility.who_opened(longer)


def _record_exposures(sessions: Sequence[Session], cases: Sequence[Case], by: Member) -> list[str]:
    """In the transaction that makes the cases, so the router never sees them without these."""
    fingerprints = [session.fingerprints[session.turn] for session in sessions]
    seen = visibility.seen_by(by.project_id, fingerprints)
    exposed: dict[UUID, set[UUID]] = defaultdict(set)
    for session, fingerprint, case in zip(sessions, fingerprints, cases, strict=True):
        for id in seen[fingerprint] | _saw_it_in_a_case(session):
            exposed[id].add(case.id)
    if not exposed:
        return []
    lock_cases(families.with_families(by.project_id, {case.id for case in cases}))
    enqueue("reconsider", by.project_id)  # a case that was here already may be in their hands
    notices = []
    for member in Member.objects.filter(id__in=exposed).order_by("id"):
        blinding.record(
            member, blinding.unseen(member, blinding.of_cases(Secret.ANSWERS, exposed[member.id]))
        )
        if member.is_clinician:
            message = _(
                "%(name)s has seen the reply in %(n)d of these cases, and cannot draft or merge those."
            )
            notices.append(message % {"name": member.name, "n": len(exposed[member.id])})
    return notices
