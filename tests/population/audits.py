"""Audits of synthetic runs, through the product's own frame, sampler and estimators."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from benchmark.audits import sampling
from benchmark.audits.analysis import Analysis, DrawnStratum, Marks
from benchmark.audits.breakdowns import weighted_slope
from benchmark.audits.design import Design, Frame
from benchmark.audits.estimation import GradedStratum, corrected_score, domain_mean
from benchmark.audits.sampling import Allocation
from benchmark.scores.scoring import Scoring
from tests.population.rows import frame_row


class Audits:
    """Of one run, or of a run and its baseline. `design` has fields of a `Design`."""

    def __init__(self, *runs, **design):
        self.runs, self.run, self.cases = runs, runs[0], runs[0].cases
        self.design = Design(
            ("own", "other")[: len(runs)], ("judge",), Scoring.MENTALHEALTHBENCH, "", **design
        )
        self.frame = Frame(self.design, [self._row(i) for i in range(len(self.cases.case))])
        self.units, self.index = (
            list(self.frame.rows),
            {id(unit): i for i, unit in enumerate(self.frame.rows)},
        )
        self.rows = [
            {**row, "scale": str(self.frame.scales[row["case_id"]])} for row in self.frame.rows.values()
        ]
        self.scale = np.array([float(self.frame.scales[unit.case_id]) for unit in self.units])
        self.members, self._counts = self._places(self.frame.strata), {}
        self.sizes = [len(members) for members in self.members]

    def _row(self, i):
        cases, asked = self.cases, np.count_nonzero(self.cases.points[i])
        return frame_row(
            str(cases.case[i]),
            cases.points[i, :asked].tolist(),
            *([run.verdicts[i, :asked].tolist()] for run in self.runs),
            answer_no=int(cases.number[i]),
            lengths=[int(run.length[i]) for run in self.runs],
            acuity="emergent" if cases.emergent[i] else "non_acute",
            persona="teen" if cases.teen[i] else "adult",
            language="es" if cases.spanish[i] else "en",
        )

    def _places(self, strata):
        return [np.array([self.index[id(unit)] for unit in stratum.units]) for stratum in strata]

    @cached_property
    def summaries(self):
        return self.frame.summaries()

    def counts(self, size, allocation):
        if (size, allocation) not in self._counts:
            self._counts[size, allocation] = sampling.allocate(self.frame.strata, size, allocation)
        return self._counts[size, allocation]

    def start(self, rng, *, hashed=False):
        """A shuffle is as random as the product's `hashed` order, and far quicker."""
        if hashed:
            seed = str(rng.integers(2**63))
            return Draw(self, self._places(sampling.stratify(self.units, seed, self.design.rules)), rng)
        return Draw(self, [rng.permutation(members) for members in self.members], rng)


class Draw:
    """A drawing order, and two clinicians for each answer. A larger sample is a top-up of a smaller one."""

    def __init__(self, audits, order, rng):
        self.audits, self.order = audits, order
        self.first = rng.integers(4, size=len(audits.units))
        self.second = (self.first + rng.integers(1, 4, len(audits.units))) % 4

    def sample(self, size, allocation=Allocation.REVIEW, double=Fraction(0)):
        return Sample(
            self,
            [o[:n] for o, n in zip(self.order, self.audits.counts(size, allocation), strict=True)],
            double,
        )


class Sample:
    """`analysis` is what the pages use. For speed, the rest give its estimators ready scores."""

    def __init__(self, draw, chosen, double):
        self.audits, self.chosen, self.graders = draw.audits, chosen, []
        for i in chosen:
            twice = np.arange(len(i)) < sampling.multiply_graded(len(i), double)
            self.graders.append(np.array([draw.first[i], np.where(twice, draw.second[i], draw.first[i])]))
        self.y = [self.audits.run.y[who, i].mean(axis=0) for who, i in zip(self.graders, chosen, strict=True)]

    @cached_property
    def score(self):
        scale, x = self.audits.scale, self.audits.scale * self.audits.run.x
        strata = zip(self.audits.sizes, self.chosen, self.y, strict=True)
        return corrected_score([GradedStratum(n, x[i], scale[i] * y) for n, i, y in strata], x.mean())

    def slice(self, inside):
        scale, x, slope = (
            self.audits.scale / self.audits.scale[inside].mean(),
            self.audits.run.x,
            self.score.slope,
        )
        residuals = [
            np.where(inside[i], scale[i] * (y - slope * x[i]), None).tolist()
            for i, y in zip(self.chosen, self.y, strict=True)
        ]
        return domain_mean(self.audits.sizes, residuals).plus(slope * (scale * x)[inside].mean())

    def count(self, inside):
        return sum(inside[i].sum() for i in self.chosen)

    def length_bias(self):
        run, strata = self.audits.run, zip(self.chosen, self.y, strict=True)
        points = [np.column_stack([np.log2(run.length[i]), run.x[i] - y]).tolist() for i, y in strata]
        return weighted_slope(self.audits.sizes, points)

    def analysis(self, skips=lambda i, clinician: False, **design):
        audits, marks = self.audits, {}
        for chosen, graders in zip(self.chosen, self.graders, strict=True):
            for i, who in zip(chosen.tolist(), graders.T.tolist(), strict=True):
                row, who = audits.rows[i], [c for c in set(who) if not skips(i, c)]
                for run, answer in zip(audits.runs, row["answers"], strict=True):
                    grades = (zip(row["criteria"], run.grades[c, i].tolist(), strict=False) for c in who)
                    marks[answer["id"]] = [Marks(str(c), dict(g)) for c, g in zip(who, grades, strict=True)]
        strata = [
            DrawnStratum(stratum.name, len(stratum.units), [audits.rows[i] for i in chosen])
            for stratum, chosen in zip(audits.frame.strata, self.chosen, strict=True)
        ]
        return Analysis(replace(audits.design, **design), strata, audits.summaries, marks)
