"""A small version of `tests/perf/coverage.py`. Each bound is about three standard errors from what is due."""

from dataclasses import astuple
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

from tests.population import studies
from tests.population.audits import Audits
from tests.population.runs import Cases, Run

pytestmark = pytest.mark.thorough


def simulate(study, replications, **options):
    found = studies.simulate(study, replications, populations=1, cases=400, **options)
    return {row: cell for (row, _), cell in found.items()}


def test_the_simulations_short_cuts_give_what_the_whole_analysis_does():
    run = Run(Cases(0, 200, unscored=0.25), "weak")
    sample = Audits(run).start(np.random.default_rng(0)).sample(200, double=Fraction(3, 10))
    whole = sample.analysis().main
    assert astuple(sample.score.this_run) == approx(astuple(whole.findings.corrected_score))
    assert astuple(sample.slice(run.cases.teen)) == approx(astuple(whole.slice("persona", "teen").mean))
    assert astuple(sample.length_bias()) == approx(astuple(whole.breakdowns.length_bias(0)))


def test_a_strong_judge_narrows_the_interval_which_still_holds_the_truth():
    found = simulate(studies.score, 200, judge="strong", sizes=[150])
    for allocation in ("review", "precision"):
        assert found[allocation].coverage >= 0.905
        assert found[allocation].width < 0.72 * found["clinicians_only"].width


@pytest.mark.parametrize(
    ("study", "options"), [(studies.uneven, {}), (studies.parts, {"judge": "weak"})], ids=["uneven", "parts"]
)
def test_intervals_are_neither_too_narrow_nor_too_wide(study, options):
    for row, cell in simulate(study, 800, sizes=[200], **options).items():
        assert 0.927 <= cell.coverage <= 0.98, row


def test_two_clinicians_two_audits_and_planned_looks_keep_the_level():
    found = simulate(studies.designs, 400, sizes=[60, 100, 160, 240])
    assert found.pop("every look, at 0.05").coverage < 0.92 <= min(cell.coverage for cell in found.values())


@pytest.mark.parametrize(
    ("study", "options"),
    [(studies.pairs, {}), (studies.agreement, {"judge": "strong"}), (studies.rare_harm, {})],
    ids=["pairs", "kappa", "rare harm"],
)
def test_the_whole_analysis_holds_the_truth(study, options):
    assert min(cell.coverage for cell in simulate(study, 200, sizes=[60], **options).values()) >= 0.905


def test_bounds_hold_the_truth_when_skips_hide_the_judges_errors():
    found = simulate(studies.skips, 80)
    assert found["skips ignored"].coverage < 0.9 < found["bounds for skips"].coverage
