"""Bringing a model's answers, and a judge's verdicts on them, into a project, as `results_plan` says."""

from collections.abc import Sequence
from itertools import islice

from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from benchmark.formats.records import AnswerRecord, turns
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused, refuse_if_any
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.rubrics.cases.importer import store_cases
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.rubrics.models import Rubric
from reviewer.runs import panels
from reviewer.runs.imports import waiting
from reviewer.runs.imports.results_plan import ImportedResults, ResultsPlan, why_not_imported
from reviewer.runs.imports.rubric_matching import candidates_among
from reviewer.runs.makers import maker_of
from reviewer.runs.models import Answer, Judge, Run, Verdict

IMPORTED = EventType("results.imported", gettext_lazy("Answers and verdicts loaded"))
DEFAULT_JUDGE = "imported"


@action
def import_results(
    *, records: Sequence[AnswerRecord], run: str, by: Member, judge: str = ""
) -> ImportedResults:
    """Loading a run again under another judge adds verdicts to the same answers."""
    by.project = lock_project(by.project_id)
    require(by, Role.AUDITOR)
    problems: list[str] = []
    plan = ResultsPlan(records, by, problems, run=run, judge=judge or DEFAULT_JUDGE)
    refuse_if_any(problems)
    store_results(plan, by)
    return plan.outcome


def store_results(plan: ResultsPlan, by: Member) -> None:
    """Inside the action that made the plan."""
    outcome = plan.outcome
    store_cases(plan.cases, by)
    if plan.joinings:
        waiting.collect(plan.run_name, by)
    waiting.hold(plan.early, plan.run_name, by)
    if outcome.all_wait:
        return
    _match_new_cases(plan, by)
    run = outcome.run = _run(plan, by)
    answers = _answers(plan, run)
    judge = imported_judge(run, plan.judge_name) if plan.has_verdicts else None
    content = [digest([answer.id, answer.text]) for answer in answers]
    if judge:
        content += _store_verdicts(plan, judge, answers)
    panels.count_votes(run)
    if outcome.answers or outcome.verdicts:
        IMPORTED.log(
            by,
            run.id,
            content=content,
            judge=judge and judge.id,
            answers=outcome.answers,
            verdicts=outcome.verdicts,
        )


def _match_new_cases(plan: ResultsPlan, by: Member) -> None:
    """Their stored rubrics take the place of those that the plan foresaw."""
    if added := plan.cases.outcome.added:
        rubrics = Rubric.objects.filter(project=by.project, case__position__gte=added[0].position)
        stored = candidates_among(rubrics, plan.case_of, [answer.record for answer in plan.answers])
        plan.matches |= {key: matches[0] for key, matches in stored.items()}


def _run(plan: ResultsPlan, by: Member) -> Run:
    name = plan.run_name
    if plan.run:
        return Run.objects.get(project=by.project, name=name)
    rubrics = {match.case.id: match.rubric_id for match in plan.matches.values()}
    edition = freeze_edition(by=by, for_a_run=True, including=rubrics)
    return Run.objects.create(
        project=by.project, name=name, maker=maker_of(name), edition=edition, created_by=by
    )


def _answers(plan: ResultsPlan, run: Run) -> list[Answer]:
    """The stored row of each of the plan's answers."""
    if not plan.outcome.answers:
        stored = (
            {(one.case_id, one.number): one for one in run.answers.all()} if plan.joinings else plan.earlier
        )
        return [stored[answer.place] for answer in plan.answers]
    answers = []
    for record, (case, number) in plan.answers:
        match = plan.matches[record.case.id]
        as_the_case = turns(record.case.messages) == turns(match.messages)
        source = {
            "sent": [] if as_the_case else list(record.case.messages),
            "source_id": record.source_id,
            "reasoning": record.reasoning,
        }
        answers.append(Answer.new(run, case, match.version_id, number, record.text, **source))
    bulk.insert(answers)
    return answers


def imported_judge(run: Run, name: str) -> Judge:
    judge = Judge.objects.get_or_create(
        project_id=run.project_id, name=name, defaults={"maker": maker_of(name)}
    )[0]
    if why := why_not_imported(judge):
        raise Refused(why)
    judge.runs.add(run)
    return judge


def _store_verdicts(plan: ResultsPlan, judge: Judge, answers: Sequence[Answer]) -> list[str]:
    """Return their digests. A large file's verdicts as rows, or as one text to hash, would fill memory."""
    verdicts = (
        bulk.new(
            Verdict,
            project_id=judge.project_id,
            judge_id=judge.id,
            answer_id=answer.id,
            criterion_id=entry.criterion_id,
            met=verdict.met,
            explanation=verdict.explanation,
        )
        for planned, answer in zip(plan.answers, answers, strict=True)
        for entry, verdict in plan.new_verdicts(planned)
    )
    digests = []
    while some := list(islice(verdicts, 5000)):
        bulk.insert(some, analyse=False)
        digests.append(digest([[v.answer_id, v.criterion_id, v.met, v.explanation] for v in some]))
    if plan.outcome.verdicts >= bulk.MANY:
        bulk.analyse_tables(Verdict)
    return digests
