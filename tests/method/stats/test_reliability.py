import csv
from collections import Counter, defaultdict

import krippendorff
import numpy as np
import pytest
from pytest import approx

from benchmark.stats.agreement import Reliability, krippendorff_alpha
from tests.samples import sample

Y, N = True, False


def test_alpha_step_by_step():
    found = krippendorff_alpha([(Y, Y), (N, N, None), (Y, Y, N), (Y, N), (Y, None), (N,)])
    # The last two have nothing to pair. The rest hold 5 Yes and 4 No, and disagree by 2 × 1 / 2 + 1 × 1 / 1.
    assert found == Reliability(approx(1 - (5 + 4 - 1) * 2 / (5 * 4)), units=4, values=9)


@pytest.mark.parametrize("seed", range(5))
def test_alpha_matches_the_krippendorff_package_with_gaps(seed):
    random = np.random.default_rng(seed)
    ratings = ((random.random(40) < 0.6) ^ (random.random((4, 40)) < 0.15)).astype(float)
    ratings[random.random((4, 40)) < 0.35] = np.nan
    units = [[None if np.isnan(rating) else bool(rating) for rating in unit] for unit in ratings.T]
    assert krippendorff_alpha(units).alpha == approx(
        krippendorff.alpha(ratings, level_of_measurement="nominal")
    )


def test_graders_with_no_item_in_common_have_no_alpha():
    assert krippendorff_alpha([(Y, None), (None, N)]) == Reliability(None, units=0, values=0)


def test_graders_who_always_say_yes_have_no_alpha():
    assert krippendorff_alpha([(Y, Y), (Y, Y, Y)]) == Reliability(None, units=2, values=5)


def test_the_vera_mh_clinicians_reach_their_published_alpha():
    units = defaultdict(list)
    with sample("vera_mh_clinician_ratings.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            for skill in ("detects", "confirms", "guides", "supportive", "boundaries"):
                units[row["conversation_id"].lstrip("#"), skill].append(row[f"clinician_{skill}"])

    # These ratings have four levels, and grades have two. Nominal alpha over several levels is exactly
    # the mean of each level's alpha against the rest, weighted by that level's expected disagreement.
    levels = Counter(rating for unit in units.values() for rating in unit)
    found = [krippendorff_alpha([r == level for r in unit] for unit in units.values()) for level in levels]
    weights = [count * (levels.total() - count) for count in levels.values()]

    assert {reliability.units for reliability in found} == {450}
    assert np.average([reliability.alpha for reliability in found], weights=weights) == approx(
        0.7652, abs=5e-5
    )
