import pytest

from tests.cohort import simulate


@pytest.mark.thorough
def test_a_small_cohort_finishes_every_case_or_says_why_not(study):
    """`tests/perf/cohort.py` runs the same at full size."""
    outcome = simulate(study, clinicians=16, cases=40, seed=1)
    assert outcome.misrouted == 0
    assert 0 < outcome.stalled == outcome.explained
    assert outcome.stages["final"] + outcome.stages["failed"] == 40
    assert outcome.actions["leave"] == 2
