"""A pack's R script, run in R, gives the audit's headline. R's survey package checks its agreement too."""

import os
import re
from fractions import Fraction

import pytest

from benchmark.audits.sampling import Allocation
from benchmark.stats.raters import RatedStratum, cells_of_pair, rater_agreement
from tests import papers
from tests.method.stats.test_raters import grades
from tests.study import Study
from tests.web import commands

pytestmark = pytest.mark.thorough

TWO = ("Dr A", "Dr B")
DESIGNS = {
    "one judge": {},
    "two judges, double grading and Cannot tell": {
        "judges": ("strict", "kind"),
        "design": {"double": Fraction(1, 2)},
        "clinicians": TWO,
        "unsure": 0.1,
    },
    "no judge": {"design": {"judges": []}, "unsure": 0.1},
    "a census": {"size": 1000, "design": {"allocation": Allocation.PRECISION}},
    "some ungraded": {"size": 60, "skip": lambda selection: selection.position % 5 == 0},
    "too few for an interval": {"size": 20},
    "a stratum with one grade": {
        "size": 20,
        "skip": lambda one: one.stratum.position == 1 and one.position > 1,
    },
    "pairs, without the unchanged": {"is_paired": True, "clinicians": TWO},
    "pairs, with the unchanged": {"is_paired": True, "design": {"draws_unchanged": True}},
}


def recomputed(pack, folder, **options):
    pack.zip.extractall(folder)
    done = papers.rscript("reproduce.R", cwd=folder, **options)
    assert (done.returncode, done.stderr) == (0, "")
    printed = re.findall(r"^(estimate|low|high) +(\S+)", done.stdout, re.MULTILINE)
    return [None if number == "NA" else float(number) for _name, number in printed]


def headline():
    report = commands.report("study", "--audit", "audit")
    figure = (report.get("difference") or report)["corrected_score"]
    return [figure["value"], figure["low"], figure["high"]]


@pytest.mark.parametrize("scoring", ["mentalhealthbench", "healthbench"])
@pytest.mark.parametrize("design", DESIGNS)
def test_the_script_gives_the_headline_and_its_interval(db, tmp_path, design, scoring):
    study = Study(preset=scoring)
    pack = papers.Opened.of(study, papers.graded_audit(study, **DESIGNS[design]))
    expected = headline()

    assert (expected[1] is None) == (DESIGNS[design].get("size") == 20)
    assert recomputed(pack, tmp_path) == pytest.approx(expected, abs=1e-8)


def test_answers_that_were_chosen_elsewhere_get_a_mean_and_no_interval(study, tmp_path):
    pack = papers.Opened.of(study, papers.imported_audit(study))
    assert recomputed(pack, tmp_path) == pytest.approx([headline()[0], None, None], abs=1e-8)


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_names_in_any_script_reach_r_only_as_data(study, tmp_path, locale):
    papers.load_cases(study)
    run = papers.load_run(study, '=نسخة "2", #1"); quit(status=3', judges=("判定, 'x'",))
    pack = papers.Opened.of(study, papers.grade(study, study.draw(run, 40)))
    found = recomputed(pack, tmp_path, env=os.environ | {"LC_ALL": locale})
    assert found == pytest.approx(headline(), abs=1e-8)


def test_the_script_fails_if_a_grade_is_changed(study, tmp_path):
    papers.Opened.of(study, papers.graded_audit(study)).zip.extractall(tmp_path)
    long = tmp_path / "data/long.csv"
    long.write_text(long.read_text().replace("clinician_1,no,", "clinician_1,yes,", 5))
    done = papers.rscript("reproduce.R", cwd=tmp_path)
    assert done.returncode and "all.equal" in done.stderr


SURVEY = """
suppressPackageStartupMessages(library(survey))
rows <- read.csv(commandArgs(TRUE))
design <- svydesign(ids = ~answer, strata = ~stratum, weights = ~weight, data = rows)
found <- withReplicates(as.svrepdesign(design, type = "JKn"), function(w, rows) {
  raw <- weighted.mean(rows$a == rows$b, w); a <- weighted.mean(rows$a, w); b <- weighted.mean(rows$b, w)
  chance <- c(0, a * b + (1 - a) * (1 - b), (a + b) * (1 - (a + b) / 2))
  (raw - chance) / (1 - chance)
})
cat(format(c(coef(found), SE(found)), digits = 12))
"""


def test_agreement_has_the_errors_that_survey_finds_for_a_stratified_sample_of_clusters(tmp_path):
    strata = {100: grades(1, 25, 5, 2, rate=0.4), 900: grades(2, 35, 5, 2)}
    lines = ["stratum,weight,answer,a,b"] + [
        f"{size},{size / len(answers)},{size + number},{a:d},{b:d}"
        for size, answers in strata.items()
        for number, answer in enumerate(answers.tolist())
        for a, b in zip(*answer, strict=True)
    ]
    (tmp_path / "rows.csv").write_text("\n".join(lines) + "\n")
    (tmp_path / "check.R").write_text(SURVEY)
    theirs = [float(number) for number in papers.rscript("check.R", "rows.csv", cwd=tmp_path).stdout.split()]
    rated = [
        RatedStratum(size, len(answers), [cells_of_pair(*answer) for answer in answers.tolist()])
        for size, answers in strata.items()
    ]
    found = rater_agreement(rated, are_peers=True, with_intervals=True)
    ours = [found.raw, found.kappa, found.ac1]

    assert [metric.figure.value for metric in ours] == pytest.approx(theirs[:3])
    # survey centres the replicates on their overall mean, and Consilium on each stratum's.
    assert [metric.jackknife_se for metric in ours] == pytest.approx(theirs[3:], rel=1e-3)
