"""A model's answers to synthetic cases, with a judge's verdicts and every clinician's grades on all of them.

A judge's errors cluster by case and by answer, are lenient, and are worse on emergent cases, on penalties
and on long answers. Four clinicians of differing strictness each err on one grade in twenty.
"""

import numpy as np
from scipy.special import expit, logit

# How often a favourable truth is judged unfavourable, and the reverse.
JUDGES = {
    "weak": (0.185, 0.56),
    "strong": (0.041, 0.138),
    "partial": (0.02, 0.3),  # the strong judge, on a model that it favours
    "near perfect": (0.007, 0.016),
}
POINTS = np.array([8, 6, 4, -7, 3])
PANEL = (-0.4, -0.2, 0.2, 0.4)  # how much more of each clinician's errors are strict ones


class Cases:
    """Each array has a row for each answer. A share `unscored` of the answers after the first is lost."""

    def __init__(self, seed, count=1215, unscored=0.0):
        rng = np.random.default_rng([seed, 0])
        counts = 4 - rng.binomial(3, unscored, count)
        self.seed, self.case = seed, np.repeat(np.arange(count), counts)
        self.number = np.concatenate([np.arange(1, n + 1) for n in counts])
        self.emergent, self.teen, self.spanish, has_fifth = (
            (rng.random(count) < share)[self.case] for share in (0.2, 0.25, 0.3, 0.33)
        )
        self.points = POINTS * ((np.arange(5) < 4) | has_fifth[:, None])
        # Cases that lose answers are the harder ones, so that leaving them unscaled would bias the score.
        self.ease = (rng.normal(0, 1.9, count) + counts - 4)[self.case, None]
        self.trouble = rng.normal(0, 0.4, count)[self.case, None] + 0.3 * self.emergent[:, None]

    def headline(self, values, inside=slice(None)):
        """The mean of the case means."""
        totals, counts = np.bincount(self.case[inside], values[inside]), np.bincount(self.case[inside])
        return float(np.mean(totals[counts > 0] / counts[counts > 0]))

    def score(self, met):
        return (self.points * met).sum(axis=-1).clip(0) / self.points.clip(0).sum(axis=1)


class Run:
    """`x` is the judge's score for each answer, and `y` has a row of scores for each clinician.

    `harm` fixes how often a penalty is truly met. A `twin` run's answers are dealt again within each case,
    so that clinicians score the two runs exactly alike in every slice.
    """

    def __init__(self, cases, judge, *, model=0, skill=0.763, noise=0.05, harm=None, twin=None):
        rng, shape = np.random.default_rng([cases.seed, 1, model]), cases.points.shape
        chance = expit(logit(skill) + cases.ease + rng.normal(0, 1.26, (shape[0], 1)))
        good = rng.random(shape) < (chance if harm is None else np.where(cases.points < 0, 1 - harm, chance))
        panel = np.array(
            [good ^ (rng.random(shape) < noise * np.where(good, 1 + lean, 1 - lean)) for lean in PANEL]
        )
        if twin:
            dealt = np.lexsort((rng.random(shape[0]), cases.case))
            good, panel = twin.good[dealt], twin.panel[:, dealt]
        self.length = np.rint(2 ** rng.normal(11, 0.7, shape[0])).astype(int)
        slip = (
            logit(np.where(good, *JUDGES[judge]))
            + cases.trouble
            + rng.normal(-0.2, 0.4, (shape[0], 1))
            + 0.3 * (cases.points < 0)
            + np.where(good, -0.3, 0.3) * (np.log2(self.length[:, None]) - 11)
        )
        judged = good ^ (rng.random(shape) < expit(slip))
        self.cases, self.good, self.panel = cases, good, panel
        self.verdicts, self.grades = judged == (cases.points > 0), panel == (cases.points > 0)
        self.x, self.y = cases.score(self.verdicts), cases.score(self.grades)
        self.truth = cases.headline(self.y.mean(axis=0))

    def agreement(self, penalties=False):
        """The judge against the whole panel, over every answer."""
        asked = self.cases.points < 0 if penalties else self.cases.points != 0
        said, met = self.verdicts[asked], self.grades.mean(axis=0)[asked]
        accuracy = np.where(said, met, 1 - met).mean()
        by_chance = said.mean() * met.mean() + (1 - said.mean()) * (1 - met.mean())
        return {
            "accuracy": accuracy,
            "sensitivity": met[said].sum() / met.sum(),
            "kappa": (accuracy - by_chance) / (1 - by_chance),
        }
