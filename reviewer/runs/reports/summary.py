"""One judge's scores on a run, with what they leave out. The page, the command and the API all show this."""

from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from benchmark.scores.scoring import RunScores, Scoring, score_run
from benchmark.stats import ranges
from benchmark.stats.intervals import Figure
from reviewer.projects.models import Member
from reviewer.runs.models import Judge, Run
from reviewer.runs.names import named
from reviewer.runs.reports import scores
from reviewer.runs.reports.cautions import two_person_share
from reviewer.runs.reports.manifest import manifest
from reviewer.runs.reports.missing import NOT_IN_FILE, absent_among, unanswered
from reviewer.runs.reports.shared_changes import shared_changes
from reviewer.runs.reports.shared_criteria import RunCriteria, uses_in
from reviewer.runs.reports.shortfalls import ASKED_FOR, Breakdown, breakdowns


class RunReport:
    def __init__(self, run: Run, judge: Judge, reader: Member, baseline: Run | None = None) -> None:
        self.run, scoring = run, Scoring(run.project.scoring)
        cases = scores.labelled_cases(run.project_id)
        stored = scores.scored_answers(run, [judge], cases)
        absent = absent_among(run, [judge], stored, cases)
        self.answers = [answer.by_judge[0] for answer in stored]
        self.missing = breakdowns(self.answers, absent, scoring)
        self.criteria = RunCriteria(uses_in([run], reader), stored, absent)
        self.baseline, self.changes = baseline, None
        if baseline:
            named(baseline.judges.all(), judge.name, "judge of the baseline")
            self.changes = shared_changes(run, baseline, judge, reader)
        self._scores = score_run(self.answers, scoring, [a.judged for a in absent if a.answer_id is None])

    @cached_property
    def scores(self) -> RunScores:
        """For showing: each figure that is not a plain share knows what these rubrics let it be."""
        found, answers = self._scores, self.answers
        return replace(
            found,
            signed=ranges.ranged(found.signed, ranges.of_signed_score(answers)),
            positive=ranges.ranged(found.positive, ranges.SHARE),
            penalty=ranges.ranged(found.penalty, ranges.of_penalty(answers)),
            axes={
                axis: ranges.ranged(figure, ranges.of_axis(answers, axis, found.scoring))
                for axis, figure in found.axes.items()
            },
        )

    @cached_property
    def length_adjusted(self) -> Figure | None:
        return scores.length_adjusted(self.run.project, self.answers)

    def as_json(self) -> dict[str, Any]:
        slices = {
            attribute: {value: {**asdict(part.score), "cases": part.cases} for value, part in parts.items()}
            for attribute, parts in self._scores.slices.items()
        }
        adjusted = self.length_adjusted
        missing = {breakdown.shortfall.kind: breakdown.as_json() for breakdown in self.missing}
        return {
            **asdict(self._scores),
            "slices": slices,
            "length_adjusted": adjusted and asdict(Figure(adjusted.value, adjusted.low, adjusted.high)),
            "missing_answers": scores.missing_answers(self.run),
            "missing": {kind: missing.get(kind) for kind in (ASKED_FOR, NOT_IN_FILE)},
            **self.criteria.as_json(),
            "shared_criteria_changes": self.changes and [row.as_json() for row in self.changes],
            "reference": self.run.reference or None,
            "two_person": two_person_share(self.run).as_json(),
            "manifest": manifest(self.run),
        }


def missing_before_judging(run: Run) -> list[Breakdown]:
    """The answers that a run with no judge lacks. Those that it has are not counted as missing."""
    cases = scores.labelled_cases(run.project_id)
    stored = scores.scored_answers(run, [Judge()], cases)  # a judge with no verdicts, to lay the answers out
    absent = unanswered({run: stored}, cases)[run]
    return breakdowns([answer.by_judge[0] for answer in stored], absent, Scoring(run.project.scoring))
