"""A small version of the benchmark on real clinicians' ratings."""

import csv

import numpy as np
import pytest

from tests.perf import real_ratings
from tests.samples import sample


@pytest.mark.parametrize("responder", ["original", "qwen_2"])
def test_intervals_hold_and_a_judge_saves_about_its_squared_correlation(responder):
    """That is what a regression estimator saves in theory. These two responders are far apart in it."""
    with sample(real_ratings.FILE).open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["responder"] == responder]
    scores = [
        [sum(digit in "45" for digit in row[rater]) for row in rows] for rater in ("clinician", "gpt_4o")
    ]

    audits = real_ratings.simulate(rows, 60, judges=["gpt_4o"])[responder, "gpt_4o", "precision", 150]
    assert audits[:, real_ratings.HELD].mean() >= 0.9
    assert real_ratings.saved(audits) == pytest.approx(np.corrcoef(scores)[0, 1] ** 2, abs=0.12)
