"""The calls that judge a run's answers."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef
from django.utils.translation import gettext as _

from benchmark.providers.calls import Reply, Settings
from benchmark.reasoning import answer_of
from benchmark.scores.guidance import guided
from benchmark.scores.judging import Prompt, read_verdict
from reviewer.projects.models import Member
from reviewer.projects.web.pages import url
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import EditionEntry
from reviewer.runs.execution.calls import Call, insert_new
from reviewer.runs.execution.purposes import RunCalls, listed_cases, verdict_key
from reviewer.runs.models import Answer, Operation, Verdict
from reviewer.runs.teaching import Teaching


class Judging(RunCalls):
    purpose = Operation.VERDICTS
    expected_output = 120

    def __init__(self, operation: Operation) -> None:
        assert operation.judge and operation.judge.prompt
        super().__init__(operation)
        self.judge, self.prompt = operation.judge, Prompt(operation.judge.prompt.text)
        self.only = None if operation.only_answers is None else set(operation.only_answers)

    @staticmethod
    def settings_of(operation: Operation) -> Settings:
        assert operation.judge
        return Settings(**operation.judge.settings)

    @staticmethod
    def title(operation: Operation) -> str:
        assert operation.judge
        return _("Judging by %(name)s") % {"name": operation.judge.name}

    def next_step(self, member: Member) -> tuple[str, str]:
        if self.judge.is_taught and self.only is not None:
            return _("Compare it with the old judge"), url(member, "lesson", self.judge.id)
        return _("See the report"), f"{url(member, 'run', self.run.id)}?judge={self.judge.id}"

    @property
    def reads_only_earlier_rows(self) -> bool:
        return not self.judge.is_taught  # whose examples may be new

    def store(self, results: list[Verdict]) -> int:
        new = insert_new(results, "answer", "judge", "criterion", "points_shown")
        return self._log([[v.answer_id, v.criterion_id, v.met, v.explanation] for v in new])

    def entries(self) -> list[tuple[UUID, UUID, UUID, int]]:
        if self.run.is_erased:
            return []
        listed = listed_cases(self.run.edition_id)
        if self.only is not None:
            wanted = {case for id, case in self.run.answers.values_list("id", "case") if str(id) in self.only}
            listed = [entry for entry in listed if entry[0] in wanted]
        if not self.run.rubric_case_id:
            return listed
        own = dict(self.run.answers.values_list("case", "case_version"))  # not the rubric's
        return [(case, rubric, own[case], position) for case, rubric, _, position in listed if case in own]

    def has_pending(self) -> bool:
        """The database finds the cases that lack a verdict, so that the others need not be read."""
        given = Verdict.objects.filter(
            answer=OuterRef("id"),
            judge=self.judge,
            criterion=OuterRef(OuterRef("criterion")),
            points_shown=OuterRef(OuterRef("points")) if self.judge.sees_points else 0,
        )
        unjudged = Answer.objects.filter(~Exists(given), run=self.run, case=OuterRef("case"))
        asked = EditionEntry.objects.filter(edition=self.run.edition_id).annotate(
            criterion=F("rubric__entries__criterion"), points=F("rubric__entries__points")
        )
        lacking = set(asked.filter(Exists(unjudged)).values_list("case", flat=True))
        calls = self._in_pages([entry for entry in self.entries() if entry[0] in lacking])
        return any(self._not_missed(calls))

    def for_cases(
        self, rubrics: dict[UUID, UUID], conversations: dict[UUID, tuple[UUID, list[tuple[str, str]]]]
    ) -> Iterator[Call]:
        answers = list(
            self.run.answers.filter(case__in=rubrics)
            .order_by("case", "number")
            .values_list("id", "case", "text", "turns")
        )
        answers = [answer for answer in answers if self.only is None or str(answer[0]) in self.only]
        entries = versions.entries_by_rubric(list(rubrics.values()))
        verdicts = Verdict.objects.filter(judge=self.judge, answer__in=[answer[0] for answer in answers])
        stored = set(verdicts.values_list("answer", "criterion", "points_shown"))
        teaching = Teaching(self.judge)  # afresh for each page, since a case may have become a holdout
        for answer, case, text, exchange in answers:
            open = [
                e
                for e in entries[rubrics[case]]
                if (answer, e.criterion_id, self.judge.shown(e.points)) not in stored
            ]
            requests = self.prompt.requests(
                conversations[case][1],
                answer_of(text),
                [(entry.text, entry.points) for entry in open],
                [answer_of(turn) for turn in exchange],
            )
            for entry, request in zip(open, requests, strict=True):
                about = [answer.hex, entry.criterion_id.hex, self.judge.shown(entry.points)]
                guidance = teaching.on(entry.text).guidance(text)
                yield Call(verdict_key(answer, entry.criterion_id), about, guided(request, guidance))

    def result(self, about: Sequence[Any], reply: Reply) -> Verdict:
        verdict, (answer, criterion, points) = read_verdict(reply), about
        return Verdict(
            project_id=self.run.project_id,
            judge_id=self.judge.id,
            answer_id=UUID(answer),
            criterion_id=UUID(criterion),
            points_shown=points,
            met=verdict.met,
            turn=self.run.kind.turn_met(self.run, reply) if verdict.met else None,
            explanation=verdict.explanation,
        )
