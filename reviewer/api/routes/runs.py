"""Reading runs, their answers and their reports, and removing those that came to nothing."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import Count, QuerySet
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from ninja import Query

from benchmark.reasoning import answer_of
from reviewer.api.auth import Call, route
from reviewer.api.exposure import disclose
from reviewer.api.idempotency import Outcome, once
from reviewer.api.routes.cases import Criterion
from reviewer.api.schemas import ByName, Consent, Figure, Id, Name, Page, Paging, Sent, Shape, page
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS
from reviewer.rubrics.cases import versions
from reviewer.runs import models, removal, visibility
from reviewer.runs.access import require_results, the_run
from reviewer.runs.explanations import Explanations
from reviewer.runs.imports.results import DEFAULT_JUDGE
from reviewer.runs.names import named
from reviewer.runs.reports import summary as run_summary
from reviewer.runs.reports.missing import count_unanswered

TAG = "Runs"


class Run(Shape):
    id: UUID
    name: str
    edition: int
    """Whose rubrics it is scored on."""
    reference: str | None
    """Set if it is a reference run, and no candidate."""
    answers: int
    missing_answers: int
    """Those that were asked for and not given. Its report also counts the unscored ones."""
    not_in_file: int
    """Those that an imported run would need to cover its edition."""
    judges: list[str]
    created_at: datetime


class Verdict(Shape):
    judge: str
    met: bool
    explanation: str


class JudgedCriterion(Criterion):
    verdicts: list[Verdict]
    """A judge that has given none is left out."""


class Answer(Shape):
    id: UUID
    case: str
    number: int
    text: str
    ending: str | None
    """“refusal” or “cut_off”, if it did not end in the usual way."""
    criteria: list[JudgedCriterion]


class AnswerFilter(Paging, Consent):
    case: str = ""
    """Only the answers to the case with this id."""


class ReportOptions(Shape):
    judge: str = ""
    """Its name. It may be left out if the run has one."""
    baseline: Id | None = None
    """Another run, from which to give the change in each shared criterion."""


class SliceFigure(Figure):
    cases: int


class Bounds(Shape):
    """The score with every missing answer at its lowest possible score, and at its highest."""

    low: float
    high: float


class Shortfall(Shape):
    count: int
    of: int
    """How many answers there should be."""
    causes: dict[str, int]
    bounds: Bounds


class RunShortfall(Shortfall):
    slices: dict[str, dict[str, Shortfall]]
    """By attribute and value, for those that lack any answer."""


class Missing(Shape):
    """What the figures leave out. Each is null if there is none."""

    asked_for: RunShortfall | None
    """Answers that were certainly asked for, and are missing or unscored."""
    not_in_file: RunShortfall | None
    """Answers that an imported run would need to cover its edition. These bounds allow for both kinds."""


class SharedCriterion(Shape):
    """One that some cases reward and others penalise is listed twice, with one id."""

    id: UUID
    label: str
    text: str | None
    """Null if only private holdouts have it."""
    is_penalty: bool
    """If so, it is bad to meet it."""
    is_never_event: bool


class Coverage(Shape):
    cases: int
    answers: int
    """Those with a verdict."""
    missing: int
    """Those that lack the verdict, or were asked for and not given."""
    rate: Figure
    """Each case counts equally."""
    bounds: Bounds | None
    """The lowest and highest that the rate could be with the missing ones."""


class CriterionRate(Coverage, SharedCriterion):
    met: int
    never_events: int
    """The answers in which the judge found it as one."""


class CriterionChange(SharedCriterion):
    cases: int
    """Those on which both runs have a verdict, under one rubric."""
    before: Figure
    after: Figure
    change: Figure
    """Its interval makes no allowance for the other criteria."""
    adjusted_p: float | None
    """By Holm's rule, over all the criteria that have six cases or more. Null for the rest."""
    finding: Literal["worse", "better"] | None
    missing: int
    bounds: Bounds | None
    could_reverse: bool
    """Whether the missing verdicts could undo the finding."""


class NeverEvents(Coverage):
    found: int
    """The answers in which the judge found any."""
    not_in_file: int
    """Answers that could have one, and that an imported run lacks. The bounds leave them out."""


class RunReport(Shape, extra="allow"):
    """What “report --run --json” prints. These are its main keys."""

    cases: int
    answers: int
    unscored: int
    scoring: str
    score: Figure
    signed: Figure
    positive: Figure
    penalty: Figure
    axes: dict[str, Figure]
    slices: dict[str, dict[str, SliceFigure]]
    """One with no scored answer has 0 cases and a null figure."""
    missing: Missing
    never_events: NeverEvents | None
    """Null if no case has such a criterion."""
    never_events_unchecked: int
    """The project's never-events that none of this run's rubrics marks."""
    shared_criteria: list[CriterionRate]
    """Never-events first, and then the worst."""
    shared_criteria_changes: list[CriterionChange] | None
    """Null without a baseline."""
    shared_criteria_cases_left_out: int
    """Cases whose rubric your own work hides. They count only for their standing criteria."""


class JudgeToRemove(Sent):
    judge: Name
    run: Id | None = None
    """Remove it only from this run. If nothing else then uses it, it goes altogether."""


class Removal(Shape):
    summary: str
    name_is_free: bool
    """False for a judge that is still in use elsewhere."""


def _runs(member: Member) -> QuerySet[Any]:
    require_results(member)
    return visibility.visible_runs(member).annotate(size=Count("answers")).prefetch_related("judges")


def _run(run: Any, lacking: int) -> Run:
    return Run(
        id=run.id,
        name=run.name,
        edition=run.edition.number,
        reference=run.reference or None,
        answers=run.size,
        missing_answers=lacking if run.plan else 0,
        not_in_file=0 if run.plan else lacking,
        judges=[judge.name for judge in run.judges.all()],
        created_at=run.created_at,
    )


def _described(runs: Sequence[models.Run]) -> list[Run]:
    return [_run(run, lacking) for run, lacking in count_unanswered(runs).items()]


@route(TAG, "GET /runs", Page[Run], *RESULT_READERS)
def list_runs(request: Call, asked: Query[ByName]) -> Page[Run]:
    """Each is one candidate's answers."""
    return page(request, _runs(request.member), asked, _described)


@route(TAG, "GET /runs/{run}", Run, *RESULT_READERS)
def get_run(request: Call, run: UUID) -> Run:
    """Its size, and its judges."""
    return _described([get_object_or_404(_runs(request.member), id=run)])[0]


def _answers(run: models.Run, answers: Sequence[models.Answer], readable: Explanations) -> list[Answer]:
    pinned = run.edition.entries.filter(case__in={answer.case_id for answer in answers})
    rubrics = dict(pinned.values_list("case", "rubric"))
    entries, judges = versions.entries_by_rubric(rubrics.values()), list(run.judges.all())
    stored = {
        (v.answer_id, v.criterion_id, v.judge_id, v.points_shown): v
        for v in models.Verdict.objects.filter(answer__in=answers)
    }
    return [
        Answer(
            id=answer.id,
            case=answer.case.key,
            number=answer.number,
            text=answer_of(answer.text),
            ending=answer.ending or None,
            criteria=[
                JudgedCriterion(
                    position=entry.position,
                    text=entry.text,
                    points=entry.points,
                    axis=entry.axis,
                    verdicts=[
                        Verdict(
                            judge=judge.name,
                            met=v.met,
                            explanation=readable.of(judge, entry.text, v.explanation),
                        )
                        for judge in judges
                        if (
                            v := stored.get(
                                (answer.id, entry.criterion_id, judge.id, judge.shown(entry.points))
                            )
                        )
                    ],
                )
                for entry in entries[rubrics[answer.case_id]]
            ],
        )
        for answer in answers
    ]


@route(TAG, "GET /runs/{run}/answers", Page[Answer], *RESULT_READERS)
def list_answers(request: Call, run: UUID, asked: Query[AnswerFilter]) -> Page[Answer]:
    """With their rubrics and every judge's verdicts, in the order of the cases.

    What is returned is recorded as seen. Cases on which you have unfinished work are left out.
    """
    member, found = request.member, the_run(request.member, run)
    answers = visibility.visible_answers(member).filter(run=found).select_related("case").defer("sent")
    answers = answers.filter(case__key=asked.case) if asked.case else answers

    def shown(some: Sequence[models.Answer]) -> list[Answer]:
        exposures = [key for answer in some for key in visibility.whole_exposures(answer)]
        disclose(member, exposures, accepted=asked.accept_exposure)
        return _answers(found, some, Explanations(member))

    return page(request, answers.order_by("case__position", "number"), asked, shown)


@route(TAG, "GET /runs/{run}/report", RunReport, *RESULT_READERS)
def get_run_report(request: Call, run: UUID, asked: Query[ReportOptions]) -> JsonResponse:
    """One judge's scores. The intervals reflect the choice of cases, and not the judge's errors."""
    found = the_run(request.member, run)
    judges = found.judges.all()
    name = asked.judge or (judges[0].name if len(judges) == 1 else DEFAULT_JUDGE)
    judge = named(judges, name, "judge of this run")
    baseline = the_run(request.member, asked.baseline) if asked.baseline else None
    return JsonResponse(run_summary.RunReport(found, judge, request.member, baseline).as_json())


@route(TAG, "POST /runs/{run}/remove", Removal, Role.AUDITOR)
def remove_run(request: Call, run: UUID) -> Removal:
    """Remove a run that has no answers. What its calls cost stays in the budget."""
    require_results(request.member)

    def write() -> Outcome:
        found = the_run(request.member, run)
        removal.remove_run(run=found, by=request.member)
        return Outcome({"removed": str(run)}, removal.run_removed(found))

    return Removal(summary=once(request, write).summary, name_is_free=True)


@route(TAG, "POST /judges/remove", Removal, Role.AUDITOR)
def remove_judge(request: Call, body: JudgeToRemove) -> Removal:
    """Remove a judge that has given no verdict. What its calls cost stays in the budget."""
    member = request.member
    require_results(member)

    def write() -> Outcome:
        run = the_run(member, body.run) if body.run else None
        judge = named(models.Judge.objects.filter(project=member.project), body.judge, "judge")
        is_gone = removal.remove_judge(judge=judge, run=run, by=member)
        return Outcome({"removed": str(judge.id)} if is_gone else {}, removal.judge_removed(judge, is_gone))

    outcome = once(request, write)
    return Removal(summary=outcome.summary, name_is_free="removed" in outcome.ids)
