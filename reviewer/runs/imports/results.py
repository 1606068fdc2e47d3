"""Bringing a model's answers, and a judge's verdicts on them, into a project, as `results_plan` says."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from uuid import UUID

from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from benchmark.formats.records import AnswerRecord, turns
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused, refuse_if_any
from reviewer.projects.events import EventType
from reviewer.projects.long_actions import Changes, plan_then_store
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import require
from reviewer.rubrics.cases.importer import add_cases
from reviewer.rubrics.editions.actions import Freezer
from reviewer.rubrics.shared import catching_up
from reviewer.runs import panels
from reviewer.runs.imports import waiting
from reviewer.runs.imports.results_plan import ImportedResults, ResultsPlan, why_not_imported
from reviewer.runs.imports.rubric_matching import Entry, Match
from reviewer.runs.makers import maker_of
from reviewer.runs.models import Answer, Judge, Run, Verdict

IMPORTED = EventType("results.imported", gettext_lazy("Answers and verdicts loaded"))
DEFAULT_JUDGE = "imported"


def import_results(
    *, records: Sequence[AnswerRecord], run: str, by: Member, judge: str = ""
) -> ImportedResults:
    """Loading a run again under another judge adds verdicts to the same answers."""

    def plan(changes: Changes, by: Member) -> ImportedResults:
        require(by, Role.AUDITOR)
        problems: list[str] = []
        planned = ResultsPlan(records, by, problems, run=run, judge=judge or DEFAULT_JUDGE)
        refuse_if_any(problems)
        add_results(changes, planned)
        return planned.outcome

    catching_up.finish(by.project_id)
    return plan_then_store(by, plan)


def add_results(changes: Changes, plan: ResultsPlan) -> None:
    """Put what the plan would do among the changes."""
    _Results(changes, plan).add()


class _Results:
    def __init__(self, changes: Changes, plan: ResultsPlan) -> None:
        self.changes, self.plan, self.by = changes, plan, plan.by
        self.coming = add_cases(changes, plan.cases, plan.by)

    @cached_property
    def freezer(self) -> Freezer:
        return Freezer(self.changes, self.by, self.coming)

    def add(self) -> None:
        changes, plan, outcome = self.changes, self.plan, self.plan.outcome
        if plan.joinings:
            waiting.join(changes, plan.joinings, self.freezer.edition(), self.by)
        waiting.add_held(changes, plan.early, plan.run_name, self.by, self.coming)
        if outcome.all_wait:
            return
        self._match_new_cases()
        run = outcome.run = plan.run or self._new_run()
        answers = self._new_answers(run) if outcome.answers else [plan.earlier[a.place] for a in plan.answers]
        content = [digest([answer.id, answer.text]) for answer in answers]
        judge = self._judge(run) if plan.has_verdicts else None
        if judge:
            content += self._new_verdicts(judge, answers)
        changes.then(panels.count_afterwards, run)
        if outcome.answers or outcome.verdicts:
            counts = {"answers": outcome.answers, "verdicts": outcome.verdicts}
            changes.log(IMPORTED, self.by, run.id, content=content, judge=judge and judge.id, **counts)

    def _match_new_cases(self) -> None:
        """Their rubrics' rows take the place of those that the plan foresaw."""
        rows, entries = self.coming.rows, defaultdict[UUID, list[Entry]](list)
        texts = {criterion.id: criterion.text for criterion in rows.criteria}
        for entry in rows.entries:
            entries[entry.rubric_id].append(
                Entry(entry.criterion_id, texts[entry.criterion_id], entry.points)
            )
        rubric_of = {rubric.case_id: rubric for rubric in rows.rubrics}
        for key, match in self.plan.matches.items():
            if rubric := rubric_of.get(match.case.id):
                self.plan.matches[key] = Match(
                    match.case, rubric.id, entries[rubric.id], rubric.case_version_id, match.messages
                )

    def _new_run(self) -> Run:
        name, rubrics = self.plan.run_name, {m.case.id: m.rubric_id for m in self.plan.matches.values()}
        edition = self.freezer.edition(including=rubrics)
        run = Run(
            project=self.by.project, name=name, maker=maker_of(name), edition=edition, created_by=self.by
        )
        self.changes.insert([run])
        return run

    def _new_answers(self, run: Run) -> list[Answer]:
        answers = []
        for record, (case, number) in self.plan.answers:
            match = self.plan.matches[record.case.id]
            as_the_case = turns(record.case.messages) == turns(match.messages)
            source = {
                "sent": [] if as_the_case else list(record.case.messages),
                "source_id": record.source_id,
                "reasoning": record.reasoning,
            }
            answers.append(Answer.new(run, case, match.version_id, number, record.text, **source))
        # In the order of an index, as verdicts are too, which takes a third off the time under the lock.
        self.changes.insert(sorted(answers, key=lambda answer: answer.case_id.int))
        return answers

    def _judge(self, run: Run) -> Judge:
        name = self.plan.judge_name
        judge = self.plan.judge or Judge(project_id=run.project_id, name=name, maker=maker_of(name))
        if judge._state.adding:
            self.changes.insert([judge])
        self.changes.then(judge.runs.add, run)
        return judge

    def _new_verdicts(self, judge: Judge, answers: Sequence[Answer]) -> list[str]:
        """Return their digests. A large file's verdicts as models, or as one text, would fill memory."""
        in_order = sorted(zip(self.plan.answers, answers, strict=True), key=lambda pair: pair[1].id.int)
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
            for planned, answer in in_order
            for entry, verdict in self.plan.new_verdicts(planned)
        )
        digests = []
        while some := list(islice(verdicts, 5000)):
            self.changes.insert(some)
            digests.append(digest([[v.answer_id, v.criterion_id, v.met, v.explanation] for v in some]))
        return digests


def imported_judge(run: Run, name: str) -> Judge:
    """Inside an action, with the project locked."""
    judge = Judge.objects.get_or_create(
        project_id=run.project_id, name=name, defaults={"maker": maker_of(name)}
    )[0]
    if why := why_not_imported(judge):
        raise Refused(why)
    judge.runs.add(run)
    return judge
