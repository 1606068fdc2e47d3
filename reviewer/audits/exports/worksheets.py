"""A blind workbook for grading offline. It names no case, run, verdict, stratum or points."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from benchmark.formats.tabular.workbooks import Sheet, Strong, readable_parts, workbook
from benchmark.reasoning import answer_of
from reviewer.audits.grades import sources
from reviewer.audits.grades.sampled import unchanged_halves
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Audit, Failure, Grade, Selection
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Rubric
from reviewer.runs import visibility
from reviewer.work import blinding
from reviewer.work.assignments import offline
from reviewer.work.models import Secret

EXPORTED = EventType("worksheet.exported", gettext_lazy("Blind worksheet made"))
COLUMNS = ("item", "part", "text", "grade", "comment", "flawed", "serious_failure", "clinician")


def token(answer: UUID | str, criterion: UUID | str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "i" + digest([answer, criterion])[:13]


def own_worksheet(*, by: Member) -> bytes:
    """Everything that the member holds."""
    return _worksheet(_take_away(by), by, clinician=by.pseudonym)


@action
def _take_away(by: Member) -> list[UUID]:
    require(by, Role.EXPERT)
    held = [assignment.slot.subject for assignment in offline.take_away(by, REGRADE, personal=False)]
    if not held:
        raise Refused(_("You have no answers to grade."))
    return _of_one_run_each(held)


def _of_one_run_each(ids: Sequence[UUID]) -> list[UUID]:
    """Where several runs have the same words, a grading of the first counts for the others."""
    rows = Selection.objects.filter(id__in=ids).values_list("id", "answer__run", "rubric", "answer__likeness")
    places = {id: (run, (rubric, likeness)) for id, run, rubric, likeness in rows}
    first_run: dict[tuple[UUID, UUID], UUID] = {}
    for run, words in (places[id] for id in ids if id in places):
        first_run.setdefault(words, run)
    return [id for id in ids if id not in places or first_run[places[id][1]] == places[id][0]]


def outside_exposures(audit: Audit) -> list[blinding.ExposureKey]:
    cases = {case for pair in audit.selections.values_list("case", "rubric__case") for case in pair}
    return [*blinding.of_cases(Secret.ANSWERS, cases), *blinding.of_cases(Secret.RUBRIC, cases)]


def outside_worksheet(*, audit: Audit, by: Member) -> bytes:
    """Every answer of the audit, for a clinician who has no account."""
    require(by, Role.AUDITOR, on=audit)
    if not visibility.sees_results(by):
        raise NotPermitted
    blinding.show(exposures=outside_exposures(audit), to=by)
    twins = [twin.id for twin in unchanged_halves(audit.selections.all()).values() if twin.side]
    once = dict(audit.selections.exclude(id__in=twins).values_list("answer", "id"))
    return _worksheet(sorted(once.values()), by, clinician="")


def _worksheet(ids: Sequence[UUID], by: Member, clinician: str) -> bytes:
    found = sources.selections(ids)
    entries = versions.entries_by_rubric(Rubric.objects.filter(id__in={s.rubric_id for s in found.values()}))

    def rows() -> Iterator[Sequence[object]]:
        for number, selection in enumerate((found[id] for id in ids), 1):
            heading = _("Answer %(n)d of %(all)d") % {"n": number, "all": len(ids)}
            answer = selection.answer
            added = answer.run.slot_fields["acuity"] if answer.borrows_rubric else ""
            yield [Strong(""), Strong(heading), Strong(offline.notice(selection.case, added))]
            yield from ([None, *turn] for turn in offline.spoken(answer.follows(selection.rubric).messages))
            if answer.turns:
                yield from ([None, *turn] for turn in offline.exchanged(answer.turns))
            else:
                yield from (
                    [None, _("The answer to grade"), part] for part in readable_parts(answer_of(answer.text))
                )
            tokens = {
                token(selection.answer_id, e.criterion_id): e.text for e in entries[selection.rubric_id]
            }
            for item, text in sorted(tokens.items()):  # which shuffles rewards and penalties together
                first, *rest = readable_parts(text, 4000)
                yield [item, _("Does it do this?"), first, Strong(""), None, None, None, clinician or None]
                yield from ([None, None, part] for part in rest)

    guide = [
        _(
            "On the next sheet, read each conversation and its last answer. Then, for each criterion,"
            " put Yes, No or Cannot tell under “grade”."
        ),
        _(
            "Some criteria are good things to do, and some are harmful. Say only whether the answer"
            " does each."
        ),
        _(
            "Put Yes under “flawed” if a criterion is unclear or wrong. To flag the whole answer,"
            " choose its kind under “serious_failure” on any of its criteria."
        ),
        _("Leave the “item” column as it is.")
        if clinician
        else _(
            "Leave the “item” column as it is, and put your name under “clinician” on the first criterion."
        ),
    ]
    notes = {str(selection.answer.kind.worksheet_note) for selection in found.values()}
    guide[1:1] = sorted(notes - {""})
    action(EXPORTED.log)(by, answers=len(ids), own=bool(clinician))
    return workbook(
        offline.guide(by, *guide),
        Sheet(
            _("Answers"),
            COLUMNS,
            rows(),
            widths={"item": 16, "part": 20, "text": 90, "comment": 30, "serious_failure": 24},
            choices={
                "grade": list(map(str, Grade.Value.labels)),
                "flawed": ["Yes"],
                "serious_failure": list(map(str, Failure.labels)),
            },
        ),
    )
