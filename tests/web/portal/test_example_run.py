"""The run that is scored on paper keeps its scores on the way through the database."""

import pytest
from pytest import approx

from tests.method import example_run
from tests.web import commands


@pytest.mark.parametrize("scoring", example_run.SCORE)
def test_the_report_gives_the_scores_worked_out_on_paper(db, tmp_path, scoring):
    path = tmp_path / "results.json"
    path.write_bytes(example_run.as_simple_evals())
    commands.run("import_results", "p", path, "--run", "r", "--scoring", scoring)

    found = commands.report("p", "--run", "r")

    assert (found["cases"], found["answers"], found["unscored"]) == (3, 6, 0)
    assert found["score"]["value"] == approx(example_run.SCORE[scoring])
    axes = {axis: figure["value"] for axis, figure in found["axes"].items()}
    assert axes == approx(example_run.AXES[scoring])
