import subprocess
import sys
from pathlib import Path

import pytest

import benchmark

ROOT = Path(__file__).parents[2]
CASES = b"id,conversation,acuity,criterion,points\nk,Hi,emergent,Asks,6\n,,,Warns,2\n,,,Blames,-4\n"
RESULTS = b"case_id,answer,criterion_no,met\nk,A,3,y\nk,A,1,y\nk,A,2,n\nk,B,1,y\nk,B,2,y\nk,B,3,n\nk,C,1,y\n"


def test_the_manuals_examples_run_where_django_cannot_be_imported(tmp_path):
    script = (
        f"import doctest, sys; sys.path.insert(0, {str(ROOT)!r}); sys.modules['django'] = None;"
        f"done = doctest.testfile({str(ROOT / 'docs/library.md')!r}, False, optionflags=doctest.ELLIPSIS,"
        " encoding='utf-8'); sys.exit(done.failed or done.attempted < 20)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_public_name_is_there():
    assert [getattr(benchmark, name).__name__ for name in benchmark.__all__] == benchmark.__all__


def test_results_that_only_point_at_cases_are_scored_on_their_rubrics():
    results = benchmark.read(RESULTS)
    found = benchmark.score(results, cases=benchmark.read(CASES))
    assert (found.score.value, found.unscored, list(found.slices["acuity"])) == (
        (2 / 8 + 1) / 2,
        1,
        ["emergent"],
    )
    with pytest.raises(benchmark.FormatError, match="do not hold its whole rubric"):
        benchmark.score(results)
    with pytest.raises(TypeError, match="this is a table of cases"):
        benchmark.score(benchmark.read(CASES))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("k,3,1,A,yes", "not in the sample"),
        ("k,1,4,A,yes", "only 3 criteria"),
        ("k,1,1,A,yes\nk,1,1,a,no", "Row 3: this clinician already gave"),
    ],
)
def test_a_grade_that_does_not_fit_the_sample_is_refused(rows, cause):
    sample = benchmark.draw(benchmark.read(RESULTS), cases=benchmark.read(CASES), size=5, seed="s")
    grades = benchmark.read(f"case_id,answer_no,criterion_no,clinician,grade\n{rows}".encode())
    with pytest.raises(benchmark.FormatError, match=cause):
        benchmark.estimate(sample, grades)
