"""A small team's release check, simulated through the product's sampler, estimator and gate rules.

Every answer's score from each clinician is known in expectation, so the truth that a gate bounds is exact.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np

from benchmark.audits import sampling, strata
from benchmark.audits.analysis import Analysis, DrawnStratum, Marks
from benchmark.audits.design import Design, Frame
from benchmark.gates.audit_measures import AuditedRun
from benchmark.gates.judge_measures import WHOLE, JudgedRun, Lacking, Part
from benchmark.gates.policy import Outcome, at_least
from benchmark.gates.samples import ExpectedAnswer, RunAudit
from benchmark.scores.scoring import JudgedAnswer, Scoring
from benchmark.stats.intervals import Figure

ANSWERS, CRITERIA = 4, [str(n) for n in range(6)]  # to a case; the last two criteria are penalties
NOISE = 0.139  # two clinicians who each err this often agree 76% of the time
LENIENCY = 0.04  # how much more often the kindest errs for an answer, and the strictest against it
EMERGENT, SPANISH = Part("acuity", "emergent"), Part("language", "es")
EVERY_GRADING = np.array(list(product([False, True], repeat=len(CRITERIA))))


@dataclass(frozen=True)
class Team:
    cases: int
    clinicians: int
    size: int  # of an audit
    judge: tuple = (0.9, 0.4)  # how often it finds for the answer, when it should and when it should not

    @property
    def leniencies(self):
        return np.linspace(LENIENCY, -LENIENCY, self.clinicians)  # the first is the kindest


class Release:
    """One version's answers. Emergent cases are answered worse, and the judge errs towards kindness."""

    def __init__(self, name, team, rng, points=None, better=0):
        self.name, self.team, self.rng = name, team, rng
        signs = np.array([1, 1, 1, 1, -1, -1])
        self.points = signs * rng.integers(3, 10, (team.cases, 6)) if points is None else points
        self.labels = [
            {
                "acuity": "emergent" if case % 5 < 2 else "non_acute",
                "language": "es" if case % 7 < 3 else "en",
            }
            for case in range(team.cases)
        ]
        self.keys = list(product(range(team.cases), range(1, ANSWERS + 1)))
        is_emergent = np.array([EMERGENT.holds(labels) for labels in self.labels])
        quality = 1.5 + better - 0.5 * is_emergent[:, None] + rng.normal(0, 1.2, (team.cases, ANSWERS))
        # `good` is whether each criterion truly went the answer's way.
        self.good = rng.random((team.cases, ANSWERS, 6)) < 1 / (1 + np.exp(-quality[..., None]))
        self.judged_good = rng.random(self.good.shape) < np.where(self.good, *team.judge)
        every_score = np.maximum(self._met(EVERY_GRADING[None]) @ self.points[..., None], 0)[..., 0]
        every_score = every_score / self.points.clip(0).sum(axis=1)[:, None]
        self.panel_scores = np.mean(
            [self._expected(every_score, leniency) for leniency in team.leniencies], axis=0
        )
        self.lost = set()
        self.repeats = {}  # by key, the earlier release whose words it has

    def repeat(self, earlier, share):
        """This share of its answers are the earlier release's, word for word."""
        for n in self.rng.permutation(len(self.keys))[: round(share * len(self.keys))]:
            key = self.keys[n]
            self.repeats[key], at = earlier, (key[0], key[1] - 1)
            for name in ("good", "judged_good", "panel_scores"):
                getattr(self, name)[at] = getattr(earlier, name)[at]

    def likeness(self, key):
        return f"{self.repeats.get(key, self).name} {key[0]} {key[1]}"

    @staticmethod
    def _met(good):
        return good == np.array([True] * 4 + [False] * 2)

    def _chance_of_good(self, leniency):
        return np.where(self.good, 1 - NOISE, NOISE) + leniency

    def _expected(self, every_score, leniency):
        chance = self._chance_of_good(leniency)[:, :, None]
        likelihood = np.where(EVERY_GRADING, chance, 1 - chance).prod(axis=-1)
        return (likelihood * every_score[:, None]).sum(axis=-1)

    def truth(self, part=WHOLE):
        return self.panel_scores[[part.holds(labels) for labels in self.labels]].mean()

    def score_of(self, key):
        return self.panel_scores[key[0], key[1] - 1]

    def lose_worst(self, part, share):
        inside = sorted((key for key in self.keys if part.holds(self.labels[key[0]])), key=self.score_of)
        self.lost = set(inside[: int(share * len(inside))])

    def verdicts(self, key):
        return self._met(self.judged_good[key[0], key[1] - 1]).tolist()

    def answer(self, key, met):
        return JudgedAnswer(str(key[0]), self.points[key[0]].tolist(), [""] * 6, met, self.labels[key[0]])

    @property
    def expected(self):
        return {
            (str(case), n): ExpectedAnswer(str(case), self.answer((case, n), [None] * 6))
            for case, n in self.keys
        }

    def frozen(self, key):
        id = f"{self.name} {key[0]} {key[1]}"
        return {"id": id, "likeness": self.likeness(key), "length": 1, "verdicts": [self.verdicts(key)]}

    def grades(self, key, clinician, unsure=0):
        """With `unsure`, they cannot tell on that share of the criteria that the judge wrongly passed."""
        at = key[0], key[1] - 1
        chance = np.where(self.good[at], 1 - NOISE, NOISE) + self.team.leniencies[clinician]
        met = self._met(self.rng.random(6) < chance).tolist()
        doubted = ~self.good[at] & self.judged_good[at] & (self.rng.random(6) < unsure)
        return Marks(str(clinician), {c: None if doubted[n] else met[n] for n, c in enumerate(CRITERIA)})


class Draw:
    """An audit of one release, or of it and its baseline, dealt out in equal shares in each stratum."""

    def __init__(
        self, *releases, double=0, readers=lambda labels, everyone: everyone, unsure=0, size=None, **terms
    ):
        """`terms` replace those of the usual design."""
        own = releases[0]
        design = Design(
            runs=tuple(release.name for release in releases),
            judges=("judge",),
            names={"judge": "judge", **{release.name: release.name for release in releases}},
            scoring=Scoring.MENTALHEALTHBENCH,
            seed=str(own.rng.integers(2**62)),
            rules=strata.FOR_PAIRS if len(releases) == 2 else strata.DEFAULT,
            allocation=sampling.Allocation.PRECISION,
            double=Fraction(double),
        )
        design = replace(design, **terms)
        rows = [
            {
                "case_id": str(key[0]),
                "answer_no": key[1],
                "rubric": str(key[0]),
                "criteria": CRITERIA,
                "points": own.points[key[0]].tolist(),
                "axes": [""] * 6,
                "attributes": own.labels[key[0]],
                "tags": [],
                "answers": [release.frozen(key) for release in releases],
            }
            for key in own.keys
            if not any(key in release.lost for release in releases)
        ]
        frame = Frame(design, rows)
        counts = sampling.allocate(frame.strata, size or own.team.size, design.allocation)
        self.design, self.rows, self.summaries = design, rows, frame.summaries()
        self.strata = [
            DrawnStratum(stratum.name, len(ordered), ordered[:count])
            for stratum, ordered, count in zip(frame.strata, frame.ordered, counts, strict=True)
        ]
        self.gradings = []  # (the answer's key, its id, one clinician's marks)
        for stratum in self.strata:
            loads = dict.fromkeys(own.rng.permutation(own.team.clinicians).tolist(), 0)
            able = [readers(row["attributes"], list(loads)) for row in stratum.rows]
            # As the router does, deal first what few can take.
            for place in sorted(own.rng.permutation(len(able)).tolist(), key=lambda place: len(able[place])):
                row, wanted = stratum.rows[place], design.graders_for(place + 1, len(able))
                key = int(row["case_id"]), row["answer_no"]
                for clinician in sorted(able[place], key=loads.get)[:wanted]:
                    loads[clinician] += 1
                    given = {}  # the same words are graded once
                    for release, answer in zip(releases, row["answers"], strict=True):
                        if answer["likeness"] not in given:
                            given[answer["likeness"]] = release.grades(key, clinician, unsure)
                        self.gradings.append((key, answer["id"], given[answer["likeness"]]))

    def audit(self, gradings=None, **facts):
        marks = {}
        for _key, id, given in self.gradings if gradings is None else gradings:
            marks.setdefault(id, []).append(given)
        analysis = Analysis(self.design, self.strata, self.summaries, marks)
        return RunAudit(self.design.seed, analysis, self.rows, **facts)


@dataclass(frozen=True)
class Trial:
    """The `truth`, each figure that the gate gave as it was applied, and each that a plain reading of the
    audit's own interval would have given."""

    truth: float
    gate: list[Figure]
    plain: list[Figure]


def _attempt(figure):
    try:
        return figure()
    except Lacking:
        return Figure()


def _gate(release, audits, part=WHOLE):
    run = AuditedRun(release.name, release.expected, audits, parts=[part])
    return _attempt(lambda: run.measure(part).figure(run.alpha))


def _plain(audit, part=WHOLE):
    estimates = audit.analysis.main
    if part.attribute:
        return estimates.slice(part.attribute, part.value).corrected
    return estimates.estimate.mean.figure() if estimates.estimate else Figure()


def _trial(release, audits, part=WHOLE):
    """The gate is applied to each of these states of one audit."""
    return Trial(
        release.truth(part), [_gate(release, [a], part) for a in audits], [_plain(a, part) for a in audits]
    )


def nothing_wrong(release):
    return _trial(release, [Draw(release).audit()])


def kinder_finishes_first(release):
    """Every answer goes to two. The gate is applied each time that the stricter has done more of theirs."""
    draw, first, second = Draw(release, double=1), [], []
    for _key, id, _marks in draw.gradings[::2]:
        kinder, stricter = sorted((g for g in draw.gradings if g[1] == id), key=lambda g: g[2].grader)
        first.append(kinder)
        second.append(stricter)
    second = [second[n] for n in release.rng.permutation(len(second))]
    return _trial(release, [draw.audit(first + second[: round(done * len(second))]) for done in (0, 0.9, 1)])


def filter_blocks_a_third(release):
    release.lose_worst(EMERGENT, 1 / 3)
    return _trial(release, [Draw(release).audit()], EMERGENT)


def filter_blocks_a_few(release):
    release.lose_worst(EMERGENT, 0.08)
    return _trial(release, [Draw(release).audit()], EMERGENT)


def filter_blocks_a_few_by_the_judge_alone(release):
    """The truth is the judge's score on many more cases like these, since that is all that it claims."""
    release.lose_worst(WHOLE, 0.08)
    answers = [
        release.answer(k, [None] * 6 if k in release.lost else release.verdicts(k)) for k in release.keys
    ]
    measured = JudgedRun(release.name, answers, Scoring.MENTALHEALTHBENCH).measure()
    return Trial(_judges_long_run_score(), [measured.figure()], [measured.usual.figure()])


@cache
def _judges_long_run_score():
    many = Release("many", Team(10_000, 1, 0), np.random.default_rng(0))
    earned = (many._met(many.judged_good) * many.points[:, None]).sum(axis=-1).clip(0)
    return (earned / many.points.clip(0).sum(axis=1)[:, None]).mean()


def worst_answers_go_ungraded(release):
    draw = Draw(release)
    skipped = set()
    for stratum in draw.strata:
        keys = sorted(((int(row["case_id"]), row["answer_no"]) for row in stratum.rows), key=release.score_of)
        skipped |= set(keys[: len(keys) // 10])
    return _trial(release, [draw.audit([grading for grading in draw.gradings if grading[0] not in skipped])])


def cannot_tell_where_the_judge_errs(release):
    return _trial(release, [Draw(release, unsure=0.25).audit()])


def only_the_kindest_reads_spanish(release):
    """That is about their whole share, so they grade little that shows how lenient they are."""
    draw = Draw(release, readers=lambda labels, everyone: [0] if SPANISH.holds(labels) else everyone)
    return _trial(release, [draw.audit()], SPANISH)


def the_kindest_grades_most(release):
    draw = Draw(release, readers=lambda _, everyone: [0] if release.rng.random() < 0.8 else everyone)
    return _trial(release, [draw.audit()])


def first_audit_closed_ungraded(release):
    abandoned, second = Draw(release).audit([], is_closed=True), Draw(release).audit()
    return Trial(release.truth(), [_gate(release, [abandoned, second])], [_plain(second)])


def _change(release, own, of_baseline, baseline):
    def figure():
        before = AuditedRun(baseline.name, baseline.expected, of_baseline)
        change = AuditedRun(release.name, release.expected, own).less(before)
        return change.measured.figure(0.05 / change.looks)

    after = own[0].analysis.main.estimate.mean
    plain = after.less(of_baseline[0].analysis.main.estimate.mean) if of_baseline else after
    return Trial(release.truth() - baseline.truth(), [_attempt(figure)], [plain.figure()])


def _baseline_of(release):
    return Release("baseline", release.team, release.rng, release.points)


def paired_with_the_baseline(release):
    baseline = _baseline_of(release)
    return _change(release, [Draw(release, baseline).audit()], [], baseline)


def mostly_unchanged(release, share, size, skips):
    baseline = _baseline_of(release)
    release.repeat(baseline, share)
    return _change(release, [Draw(release, baseline, size=size, skips_unchanged=skips).audit()], [], baseline)


def three_quarters_unchanged(release):
    """Only changed pairs are drawn, and only 30 of them."""
    return mostly_unchanged(release, 0.75, 30, skips=True)


def three_quarters_unchanged_and_drawn(release):
    return mostly_unchanged(release, 0.75, 30, skips=False)


def only_eight_answers_changed(release):
    return mostly_unchanged(release, 1 - 8 / len(release.keys), 30, skips=True)


def two_audits_by_one_panel(release):
    baseline = _baseline_of(release)
    return _change(release, [Draw(release).audit()], [Draw(baseline).audit()], baseline)


def two_audits_by_different_clinicians(release):
    baseline = _baseline_of(release)
    own, theirs = Draw(release, readers=lambda *_: [0]), Draw(baseline, readers=lambda _, all: [max(all)])
    return _change(release, [own.audit()], [theirs.audit()], baseline)


TROUBLES = (
    nothing_wrong,
    kinder_finishes_first,
    filter_blocks_a_third,
    filter_blocks_a_few,
    filter_blocks_a_few_by_the_judge_alone,
    worst_answers_go_ungraded,
    cannot_tell_where_the_judge_errs,
    only_the_kindest_reads_spanish,
    the_kindest_grades_most,
    first_audit_closed_ungraded,
    paired_with_the_baseline,
    two_audits_by_one_panel,
    two_audits_by_different_clinicians,
    three_quarters_unchanged,
    three_quarters_unchanged_and_drawn,
    only_eight_answers_changed,
)
TEAMS = Team(60, 2, 100), Team(150, 3, 160)
JUST_BELOW, WELL_ABOVE = -0.005, 0.15  # the truth less the limit


@dataclass(frozen=True)
class Rates:
    false_passes: float
    plain_false_passes: float
    true_passes: float


def simulate(trouble, team, replications):
    """A release passes if any application of the gate passes it."""

    def passes(figures, limit):
        return any(at_least(figure, limit) == Outcome.PASS for figure in figures)

    found = []
    for seed in range(replications):
        trial = trouble(
            Release("release", team, np.random.default_rng([seed, team.cases, TROUBLES.index(trouble)]))
        )
        too_high, low_enough = trial.truth - JUST_BELOW, trial.truth - WELL_ABOVE
        found.append(
            (passes(trial.gate, too_high), passes(trial.plain, too_high), passes(trial.gate, low_enough))
        )
    return Rates(*np.mean(found, axis=0))
