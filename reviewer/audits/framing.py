"""The answers that an audit can draw from, as they stand before the draw freezes them."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from benchmark import sampling
from benchmark.sampling import Unit
from benchmark.scoring import Scoring, answer_score
from reviewer.projects.models import EMERGENT
from reviewer.rubrics.models import Rubric
from reviewer.runs.models import Judge, Run
from reviewer.runs.scores import Scored, scored_answers


class Population:
    def __init__(self, run: Run, judges: Sequence[Judge], scoring: Scoring, seed: str) -> None:
        self.run = run
        answers = scored_answers(run, judges)
        self.scored = {
            _unit(a, scoring): a for a in answers if all(judged.is_scored for judged in a.by_judge)
        }
        self.unscored = len(answers) - len(self.scored)
        self.strata = sampling.stratify(list(self.scored), seed)
        self.scales = sampling.case_scales(list(self.scored), scoring)

    def _means(self, units: Sequence[Unit]) -> dict[str, float]:
        scales = [self.scales[unit.case_id] for unit in units]
        judged = sum((scale * unit.score for scale, unit in zip(scales, units, strict=True)), Fraction(0))
        return {"judge_mean": float(judged / len(units)), "scale": float(sum(scales) / len(units))}

    @property
    def judge_mean(self) -> float:
        return self._means(list(self.scored))["judge_mean"]

    @property
    def slices(self) -> dict[str, dict[str, dict[str, float]]]:
        """The fields of a `FrameSlice`, by attribute and value."""
        groups: dict[str, dict[str, list[Unit]]] = defaultdict(lambda: defaultdict(list))
        for unit, answer in self.scored.items():
            for attribute, value in answer.by_judge[0].attributes.items():
                groups[attribute][value].append(unit)
        return {
            attribute: {value: self._means(units) for value, units in values.items()}
            for attribute, values in groups.items()
        }

    def frozen(self) -> list[list[dict[str, Any]]]:
        """Each stratum's answers in drawing order, with everything that a later wave needs."""
        digests = dict(
            Rubric.objects.filter(edition_entries__edition=self.run.edition_id).values_list("id", "digest")
        )

        def row(answer: Scored) -> dict[str, Any]:
            return {
                "answer": str(answer.id),
                "case": str(answer.case.id),
                "case_id": answer.case.key,
                "answer_no": answer.number,
                "rubric": str(answer.rubric),
                "rubric_digest": digests[answer.rubric],
                "scale": str(self.scales[answer.case.key]),
                "attributes": answer.by_judge[0].attributes,
                "verdicts": [list(judged.met) for judged in answer.by_judge],
            }

        return [[row(self.scored[unit]) for unit in stratum.units] for stratum in self.strata]


def _unit(answer: Scored, scoring: Scoring) -> Unit:
    scores = tuple(answer_score(j.points, [bool(met) for met in j.met], scoring) for j in answer.by_judge)
    return Unit(answer.case.key, answer.number, scores, answer.case.acuity == EMERGENT)
