"""Having a model draft notes on a judge's errors. A draft does nothing until a person approves it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.audits.judge_examples import LONGEST, MOST_IN_ALL
from benchmark.providers.calls import Reply, Settings
from benchmark.rubrics.sharing import wording_key
from benchmark.scores.guidance import note_request, read_note
from reviewer.audits.lessons.errors import Development
from reviewer.audits.models import Audit, DraftNote, NoteDrafting
from reviewer.audits.reports.findings import Evidence
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.projects.web.pages import url
from reviewer.runs import definitions, teaching
from reviewer.runs.execution.calls import Call, Calls, insert_new
from reviewer.runs.models import Judge, Operation
from reviewer.runs.visibility import whole_exposures
from reviewer.work.blinding import ExposureKey

ASKED = EventType("notes.requested", gettext_lazy("Model asked to draft notes for a judge"))
DRAFTED = EventType("notes.drafted", gettext_lazy("Notes for a judge drafted by a model"))
MOST_NOTES = 12  # as many as someone will read with care


def worth_a_note(development: Development) -> list[str]:
    """The wordings on which a note is offered: the worst that the judge can be taught."""
    return list(islice(development.teachable, MOST_NOTES))


def require_errors(development: Development) -> None:
    """Refuse, with the reason, if the audit has nothing to teach the judge."""
    names = {"judge": development.judge.name, "audit": development.evidence.audit.name}
    if not development.evidence.frame.run.is_next_answers:
        raise Refused(
            _("Only a judge of single answers can be taught, and not one of continued conversations.")
        )
    development.evidence.frame.run.require_answers()
    if not development.items:
        raise Refused(_("The audit “%(audit)s” has no graded answer in its development half yet.") % names)
    if not development.judged:
        message = _(
            "The judge “%(judge)s” has not judged the development half of the audit “%(audit)s”. Run it on"
            " the graded answers first."
        )
        raise Refused(message % names)
    if not development.teachable:
        message = _(
            "There is nothing to teach the judge “%(judge)s”. In the development half, it made no error on"
            " which clinicians are agreed, apart from any on holdouts or erased answers."
        )
        raise Refused(message % names)


@action
def plan_drafts(
    *, audit: Audit, judge: Judge, settings: Settings, terms: definitions.Terms, by: Member
) -> Operation:
    """Asked again, it drafts only the notes that are missing. With other settings, it starts afresh."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=audit)
    require(by, Role.AUDITOR, on=judge)
    definitions.check_terms(settings, terms, by)
    development = Development(Evidence(audit), judge)
    require_errors(development)
    drafting, _is_new = NoteDrafting.objects.get_or_create(
        project_id=by.project_id, audit=audit, judge=judge, defaults={"settings": asdict(settings)}
    )
    usable = drafts_of(development).values() if drafting.settings == asdict(settings) else ()
    drafting.notes.exclude(id__in=[note.id for note in usable]).delete()
    drafting.settings = asdict(settings)
    drafting.save(update_fields=["settings"])
    ASKED.log(by, drafting.id, content=drafting.settings, audit=audit.id, judge=judge.id)
    return definitions.prepare(Drafting.purpose, settings.model, terms, by, judge=judge, subject=drafting.id)


def operation_of(audit: Audit, judge: Judge) -> Operation | None:
    drafting = NoteDrafting.objects.filter(audit=audit, judge=judge).values("id")
    return Operation.objects.filter(purpose=Drafting.purpose, subject__in=drafting).first()


def drafts_of(development: Development) -> dict[str, DraftNote]:
    """By wording, without any that may quote what is erased or has become a holdout."""
    own = DraftNote.objects.filter(
        drafting__audit=development.evidence.audit, drafting__judge=development.judge
    )
    return {wording_key(note.criterion.text): note for note in _usable(own.select_related("criterion"))}


def _usable(notes: QuerySet[DraftNote]) -> list[DraftNote]:
    answers = teaching.answers_by_id(id for note in notes for id in note.sources)
    return [note for note in notes if teaching.is_usable(note, answers)]


def require_standing(approved: Mapping[UUID, str], by: Member) -> None:
    """For notes that were kept outside since they were drafted. `approved` has each draft's criterion."""
    standing = {note.id for note in _usable(DraftNote.objects.filter(project=by.project_id, id__in=approved))}
    message = _(
        "The draft on “%(criterion)s” was withdrawn, and may quote an erased case or a holdout. Draft the"
        " notes again, or check this one and delete its “draft”."
    )
    if withdrawn := [criterion for id, criterion in approved.items() if id not in standing]:
        raise Refused(*(message % {"criterion": criterion[:80]} for criterion in withdrawn))


def exposures_of(draft: DraftNote) -> list[ExposureKey]:
    return [
        key for answer in teaching.answers_by_id(draft.sources).values() for key in whole_exposures(answer)
    ]


class Drafting(Calls):
    purpose = "judge_notes"
    expected_output = 120

    @staticmethod
    def settings_of(operation: Operation) -> Settings:
        return Settings(**_drafting(operation).settings)

    @staticmethod
    def title(operation: Operation) -> str:
        return _("Drafting notes for a judge")

    def home(self, member: Member) -> tuple[str, str]:
        """It names no audit, since an auditor who is grading can open the operation's page."""
        drafting = _drafting(self.operation)
        return _("Improve this judge"), url(member, "improve_judge", drafting.audit_id, drafting.judge_id)

    def next_step(self, member: Member) -> tuple[str, str]:
        return _("Read the drafts"), self.home(member)[1]

    def due(self, shard: int, shards: int) -> Iterator[Call]:
        drafting = _drafting(self.operation)
        development = Development(Evidence(drafting.audit), drafting.judge)
        drafted = drafts_of(development)
        for wording in worth_a_note(development)[shard::shards]:
            errors = development.errors_on(wording)
            fitting = [one for one in errors if development.example(one).length <= LONGEST]
            read = sorted(fitting, key=lambda one: (not one.reasons, development.example(one).length))[
                :MOST_IN_ALL
            ]
            if wording in drafted or not read:
                continue
            described = [(development.example(one), one.reasons) for one in read]
            entry, sources = read[0].entry, [str(one.item.selection.answer_id) for one in read]
            about = [str(entry.criterion_id), sources]
            yield Call(entry.criterion_id.hex, about, note_request(entry.text, described))

    def result(self, about: Sequence[Any], reply: Reply) -> DraftNote:
        criterion, sources = about
        return DraftNote(
            project_id=self.operation.project_id,
            drafting_id=self.operation.subject,
            criterion_id=UUID(criterion),
            text=read_note(reply),
            sources=sources,
        )

    def store(self, results: list[DraftNote]) -> int:
        if new := insert_new(results, "criterion", "drafting"):
            content = [[note.criterion_id, note.text] for note in new]
            DRAFTED.log(None, self.operation.subject, project=self.operation.project_id, content=content)
        return len(new)


def _drafting(operation: Operation) -> NoteDrafting:
    assert operation.subject
    return NoteDrafting.objects.select_related("audit", "judge").get(id=operation.subject)
