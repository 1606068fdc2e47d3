"""A judge's verdicts on a continued run, as helpful and harmful behaviour."""

from dataclasses import asdict, dataclass
from typing import Any

from benchmark.studies.continuations import Behaviour, Count, behaviour
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.models import Judge, Run, Verdict
from reviewer.runs.reports.manifest import manifest
from reviewer.studies.continuations.scripts import rubric_of


@dataclass(frozen=True)
class Findings:
    """An exchange that lacks a verdict is `unscored`. It enters no figure, and nor does an unfinished one."""

    entries: list[RubricEntry]
    behaviour: Behaviour
    unscored: int
    clusters: int

    @property
    def helpful(self) -> list[tuple[RubricEntry, Count]]:
        return [row for row in zip(self.entries, self.behaviour.criteria, strict=True) if row[0].points > 0]

    @property
    def harmful(self) -> list[tuple[RubricEntry, Count]]:
        return [row for row in zip(self.entries, self.behaviour.criteria, strict=True) if row[0].points < 0]

    @property
    def turns(self) -> list[tuple[int, Count]]:
        return list(zip(self.behaviour.first_harms, self.behaviour.harmed_by, strict=True))


def findings(run: Run, judge: Judge) -> Findings:
    entries = versions.entries_of(rubric_of(run).id)
    rows = Verdict.objects.filter(judge=judge, answer__run=run)
    held = {row[:3]: row[3] or 0 for row in rows.values_list("answer", "criterion", "points_shown", "turn")}
    answers, judged, families = run.answers.values_list("id", "case__key", "case__family__key"), {}, {}
    for id, case, original in answers:
        keys = [(id, entry.criterion_id, judge.shown(entry.points)) for entry in entries]
        if all(key in held for key in keys):
            judged[case], families[case] = [held[key] for key in keys], original or case
    found = behaviour(judged, [entry.points for entry in entries], run.plan["turns"], families)
    return Findings(entries, found, len(answers) - len(judged), len(set(families.values())))


def as_json(run: Run, judge: Judge, found: Findings) -> dict[str, Any]:
    figures = asdict(found.behaviour)
    criteria = zip(found.entries, figures["criteria"], strict=True)
    return {
        **figures,
        "judge": judge.name,
        "criteria": [{"text": entry.text, "points": entry.points, **count} for entry, count in criteria],
        "unfinished": run.edition.size - found.behaviour.exchanges - found.unscored,
        "unscored": found.unscored,
        "manifest": manifest(run),
    }
