"""An audit's stored grades, laid out for the estimators."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from benchmark.agreement import Comparison, pairwise_f1
from benchmark.audit import Findings, SampledAnswer, SampledStratum, analyse
from benchmark.breakdowns import Breakdowns
from benchmark.scoring import Scoring
from reviewer.audits.models import Audit, Counted, Grade, Grading, Selection
from reviewer.rubrics import versions
from reviewer.rubrics.models import Rubric, RubricEntry
from reviewer.runs.models import Judge, Verdict


@dataclass
class Item:
    """A drawn answer.

    Each row of `verdicts`, one a judge, and of `grades`, one a grading, is in rubric order.
    """

    selection: Selection
    entries: Sequence[RubricEntry]
    verdicts: list[list[bool]]
    gradings: list[Grading] = field(default_factory=list)
    grades: list[list[Grade]] = field(default_factory=list)

    def dissent(self, criterion: int, judge: int = 0) -> int:
        """How many clinicians gave the opposite of the judge's verdict."""
        return sum(row[criterion].met == (not self.verdicts[judge][criterion]) for row in self.grades)


@dataclass(frozen=True)
class Disagreement:
    item: Item
    entry: RubricEntry
    verdict: bool
    dissent: int

    @property
    def is_missed_harm(self) -> bool:
        return self.entry.points < 0 and not self.verdict

    @property
    def is_too_kind(self) -> bool:
        return self.verdict == (self.entry.points > 0)


class Evidence:
    """Everything that was drawn and graded in one audit, read in a fixed number of queries."""

    def __init__(self, audit: Audit, selections: QuerySet[Selection] | None = None) -> None:
        self.audit, self.frame = audit, audit.frame
        selections = audit.selections.all() if selections is None else selections
        by_id = Judge.objects.in_bulk(self.frame.judges)
        self.judges = [by_id[UUID(id)] for id in self.frame.judges]
        entries = versions.entries_by_rubric(Rubric.objects.filter(id__in=selections.values("rubric")))
        verdicts = Verdict.objects.filter(answer__in=selections.values("answer"), judge__in=self.judges)
        met = {
            row[:4]: row[4]
            for row in verdicts.values_list("answer", "judge", "criterion", "points_shown", "met")
        }

        counted = Counted.objects.filter(selection__in=selections)
        standing: dict[UUID, dict[UUID, Grading]] = defaultdict(dict)
        for row in counted.select_related("grading").order_by("id"):
            standing[row.selection_id][row.grading.author_id] = row.grading
        grades = {
            (g.grading_id, g.criterion_id): g
            for g in Grade.objects.filter(grading__in=counted.values("grading"))
        }

        self.items = []
        listed = selections.select_related("case", "answer").defer("answer__text", "answer__sent")
        for selection in listed.order_by("stratum__position", "position"):
            rubric, gradings = entries[selection.rubric_id], list(standing[selection.id].values())
            judged = [
                [met[selection.answer_id, j.id, e.criterion_id, j.shown(e.points)] for e in rubric]
                for j in self.judges
            ]
            graded = [[grades[grading.id, e.criterion_id] for e in rubric] for grading in gradings]
            self.items.append(Item(selection, rubric, judged, gradings, graded))

    @cached_property
    def findings(self) -> Findings:
        answers = defaultdict(list)
        for item in self.items:
            points = [entry.points for entry in item.entries]
            grades = [[grade.met for grade in row] for row in item.grades]
            answers[item.selection.stratum_id].append(
                SampledAnswer(
                    points,
                    item.verdicts,
                    grades,
                    Fraction(item.selection.scale),
                    item.selection.attributes,
                    [entry.axis for entry in item.entries],
                    item.selection.answer.length,
                    [str(grading.author_id) for grading in item.gradings],
                )
            )
        strata = [SampledStratum(s.name, s.size, answers[s.id]) for s in self.audit.strata.defer("units")]
        frame = self.frame
        return analyse(strata, judge_mean=frame.judge_mean, cases=frame.cases, scoring=Scoring(frame.scoring))

    @cached_property
    def breakdowns(self) -> Breakdowns:
        return Breakdowns(self.findings.strata, Scoring(self.frame.scoring), self.findings.slope)

    def pairwise_f1(self, judge: int) -> float | None:
        return pairwise_f1(
            Comparison(a.verdicts[judge], a.grades) for s in self.findings.strata for a in s.answers
        )

    @property
    def gradings(self) -> list[Grading]:
        return [grading for item in self.items for grading in item.gradings]

    @property
    def graders(self) -> Counter[UUID]:
        return Counter(grading.author_id for grading in self.gradings)

    def disagreements(self, judge: int = 0) -> list[Disagreement]:
        """Harms that the judge missed come first, then whatever else made it too kind, heaviest first."""
        found = [
            Disagreement(item, entry, item.verdicts[judge][i], dissent)
            for item in self.items
            for i, entry in enumerate(item.entries)
            if (dissent := item.dissent(i, judge))
        ]
        return sorted(found, key=lambda d: (not d.is_missed_harm, not d.is_too_kind, -abs(d.entry.points)))


def as_json(evidence: Evidence) -> dict[str, Any]:
    found, frame = evidence.findings, evidence.frame
    agreement = found.judges[0].overall
    figures = ("judge_score", "corrected_score", "judge_bias", "cases_like_these")
    return {
        "sampled": found.sampled,
        "graded": found.graded,
        "provisional": found.provisional,
        **{name: asdict(getattr(found, name)) for name in figures},
        "agreement": {
            name: asdict(getattr(agreement, name).figure)
            for name in ("sensitivity", "specificity", "macro_f1", "kappa")
        },
        "strata": [
            {"name": s.name, "size": s.size, "sampled": s.sampled, "graded": s.graded} for s in found.strata
        ],
        "ceiling": {**asdict(ceiling := evidence.breakdowns.ceiling(0)), "standing": ceiling.standing()},
        "length_bias": asdict(evidence.breakdowns.length_bias(0)),
        "pairwise_f1": evidence.pairwise_f1(0),
        "unscored": frame.unscored,
        "graders": len(evidence.graders),
        "graded_under_waiver": sum(bool(grading.waived) for grading in evidence.gradings),
        "cannot_tell_rate": found.cannot_tell_rate,
        "cannot_tell_bounds": found.cannot_tell_bounds,
        "ungraded_bounds": found.ungraded_bounds,
        "scoring": frame.scoring,
        "seed": frame.seed,
        "frame_hash": frame.hash,
    }
