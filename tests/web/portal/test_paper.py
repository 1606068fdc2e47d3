"""A pack for a paper: its tables, its data, and who may have it."""

import re
from collections import Counter
from fractions import Fraction
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError
from sklearn.metrics import accuracy_score, cohen_kappa_score

from reviewer.portal.erasure import actions as erasure
from reviewer.rubrics.cases import actions as case_actions
from tests import files, papers
from tests.papers import Opened
from tests.web import commands, crawling

TWO = ("Dr A", "Dr B")
AUDITS = {
    "doubly graded": lambda study: papers.graded_audit(
        study, judges=("strict", "kind"), design={"double": Fraction(1, 2)}, clinicians=TWO, unsure=0.03
    ),
    "paired": lambda study: papers.graded_audit(study, is_paired=True, skip=lambda one: one.position == 2),
    "no judge": lambda study: papers.graded_audit(study, design={"judges": []}),
    "imported": papers.imported_audit,
    "ungraded": lambda study: study.draw(study.add_run()),
}


def everything_in(pack):
    return b"".join(crawling.unzipped(pack.zip.read(name)) for name in pack.zip.namelist()).decode()


@pytest.mark.parametrize("kind", AUDITS)
def test_the_codebook_is_complete_the_flow_adds_up_and_both_forms_agree(study, kind):
    pack = Opened.of(study, AUDITS[kind](study), text=True)

    tables = [name for name in pack.zip.namelist() if name.endswith(".csv")]
    headers = [(name, column) for name in tables for column in pack.text(name).splitlines()[0].split(",")]
    codebook = pack.rows("codebook.csv")
    assert sorted((row["file"], row["column"]) for row in codebook) == sorted(set(headers)) == sorted(headers)
    assert all(row["meaning"] and row["values"] for row in codebook)
    assert all(None not in row and None not in row.values() for name in tables for row in pack.rows(name))
    assert all(name in pack.text("README.txt") for name in pack.zip.namelist() if name != "README.txt")

    flow, remaining = pack.rows("tables/flow.csv"), {}
    for row in flow:
        if row["left_out"] == "yes":
            remaining[row["chain"]] -= int(row["count"])
        else:
            assert remaining.setdefault(row["chain"], int(row["count"])) == int(row["count"]) >= 0
    drawing = " ".join(ElementTree.fromstring(pack.text("flow.svg")).itertext())
    assert re.findall(r"n\s=\s(\d+)", drawing) == [row["count"] for row in flow]
    assert remaining["Answers"] == commands.report("study", "--audit", "audit")["graded"] or kind == "paired"

    def place(row):
        return row["arm"], row["case_no"], row["answer_no"], row["criterion_no"]

    long = {(*place(row), row["rater"]): row["rating"] for row in pack.rows("data/long.csv")}
    wide = {
        (*place(row), column): rating
        for row in pack.rows("data/wide.csv")
        for column, rating in row.items()
        if re.fullmatch(r"(judge|clinician)_\d+", column) and rating
    }
    assert long == wide and len(long) == len(pack.rows("data/long.csv")) > 0


def test_the_data_are_the_verdicts_and_grades_that_were_loaded(study):
    pack = Opened.of(study, papers.graded_audit(study))
    rows = pack.rows("data/wide.csv")

    assert len(rows) == 72 * 3 and sum(row["drawn"] == "yes" for row in rows) == 48 * 3
    for row in rows:
        answer, place = ("new", int(row["case_id"][1:]), int(row["answer_no"])), int(row["criterion_no"]) - 1
        assert (row["judge_1"] == "yes") == papers.noisy(*answer, "strict", 0.15)[place]
        assert int(row["points"]) == papers.CRITERIA[place][1]
        if row["drawn"] == "yes":
            assert (row["clinician_1"] == "yes") == papers.noisy(*answer, "Dr A", 0.1)[place]
    assert sum(float(row["weight"] or 0) for row in rows) == pytest.approx(72 * 3)


def test_the_flow_counts_what_was_lost_at_each_stage(study):
    papers.load_cases(study, 14)
    rows = [
        files.answer_row(f"k{n}", [(*c, None if n == 0 else True) for c in papers.CRITERIA])
        for n in range(13)
    ]
    audit = study.draw(study.load(files.results(*rows), run="new", judge="j").run, 10, judges=None)
    first, second, *_ = (int(one.case.key[1:]) for one in audit.drawn.all())
    graded = [*papers.grade_rows("new", first, 1, "Dr A"), papers.grade_rows("new", second, 1, "Dr A")[0]]
    study.load((papers.HEADER + "".join(graded)).encode(), audit="audit")
    pack = Opened.of(study, audit)

    assert [(row["stage"], int(row["count"])) for row in pack.rows("tables/flow.csv")] == [
        ("Cases in the frozen set", 14),
        ("No scored answer", 2),
        ("Cases in the audit", 12),
        ("Answers loaded", 13),
        ("Unscored: a verdict was missing", 1),
        ("Answers scored by the judge", 12),
        ("Not drawn", 2),
        ("Answers drawn at random", 10),
        ("Not graded", 8),
        ("Graded only in part", 1),
        ("Answers graded by clinicians, and analysed", 1),
    ]
    grades = [row for row in pack.rows("data/long.csv") if row["rater_type"] == "clinician"]
    assert Counter(row["whole"] for row in grades) == {"yes": 3, "no": 1}


def figure(row, name):
    return [float(row[key]) if row[key] else None for key in (name, f"{name}_low", f"{name}_high")]


def test_the_tables_have_the_reports_figures_and_agreement_follows_from_the_data(study):
    pack = Opened.of(study, papers.graded_audit(study, design={"double": Fraction(3, 4)}, clinicians=TWO))
    report = commands.report("study", "--audit", "audit")
    scores = pack.rows("tables/3-scores.csv")
    agreement = {
        (row["rater_1"], row["rater_2"]): row
        for row in pack.rows("tables/5-agreement.csv")
        if row["criteria"] == "All"
    }

    assert figure(scores[0], "estimate") == list(report["corrected_score"].values())
    assert figure(scores[3], "estimate") == list(report["judge_bias"].values())
    kappa = figure(agreement["judge_1", "any clinician"], "kappa")
    assert kappa == pytest.approx(list(report["agreement"]["kappa"].values()))

    wide = pack.rows("data/wide.csv")
    twice = [row for row in wide if row["clinician_1"] and row["clinician_2"]]
    sizes, sampled = (Counter(row["stratum_no"] for row in rows) for rows in (wide, twice))
    weights = [sizes[row["stratum_no"]] / sampled[row["stratum_no"]] for row in twice]
    grades = [[row[name] for row in twice] for name in ("clinician_1", "clinician_2")]
    between = agreement["clinician_1", "clinician_2"]
    assert float(between["raw"]) == pytest.approx(accuracy_score(*grades, sample_weight=weights))
    assert float(between["kappa"]) == pytest.approx(cohen_kappa_score(*grades, sample_weight=weights))
    value, low, high = figure(between, "ac1")
    assert low < value < high
    printed = [cell.text for table in pack.document().tables for row in table.rows for cell in row.cells]
    assert f"{value:.2f} ({low:.2f} to {high:.2f})" in printed


@pytest.mark.parametrize(
    "make", [papers.imported_audit, lambda s: papers.graded_audit(s, 20, clinicians=TWO)]
)
def test_no_table_has_an_interval_where_the_audit_has_none(study, make):
    pack = Opened.of(study, make(study))
    rows = [row for name in pack.zip.namelist() if name.startswith("tables/") for row in pack.rows(name)]
    assert {cell for row in rows for name, cell in row.items() if name.endswith(("_low", "_high"))} == {""}
    assert all(row["ac1"] and row["no_interval"] for row in pack.rows("tables/5-agreement.csv"))
    assert "t interval" not in pack.methods and "jackknife" not in pack.methods


def test_text_comes_only_on_request_and_never_a_holdouts_or_an_erased_cases(study):
    expert = study.join("Quillfeather", profession="Psychiatrist")
    keys = ("open", "SECRETKEY", "gone")
    study.load(files.jsonl(*(files.case_row(k, f"SAID-{k}", [(f"ASKS-{k}", 5)]) for k in keys)))
    rows = [files.answer_row(k, [(f"ASKS-{k}", 5, True)], f"REPLY-{k}", f"SAID-{k}", "WHY") for k in keys]
    audit = study.draw(study.load(files.results(*rows), run="new", judge="j").run)
    for held in study.held(expert):
        study.grade(held, comment="COMMENT")
    case_actions.label_cases(
        cases=[study.case("SECRETKEY").id], changes={"is_holdout": True}, by=study.operator
    )
    erasure.erase_case(case=study.case("gone"), by=study.operator)
    plain, with_text = Opened.of(study, audit), Opened.of(study, audit, text=True)
    markers = r"(?:SAID|ASKS|REPLY)-\w+|SECRETKEY|COMMENT|WHY|[Qq]uillfeather"

    assert re.findall(markers, everything_in(plain)) == []
    assert set(re.findall(markers, everything_in(with_text))) == {"SAID-open", "ASKS-open", "REPLY-open"}
    assert [row["case_id"] for row in plain.rows("data/wide.csv")] == ["open", "", "gone"]
    assert with_text.rows("texts/answers.csv")[0]["canary"] == study.project.canary
    assert "without ids or text: 1" in plain.text("README.txt") and "erased" in with_text.text("README.txt")
    assert expert.pseudonym in plain.text("codebook.csv")


def test_what_people_typed_stays_text(study):
    study.join("Expert", profession="<b>Nurse</b>\x0b")
    study.load(files.jsonl(files.case_row("=1+1", "Hello", [("@Asks", 5)])))
    row = files.answer_row("=1+1", [("@Asks", 5, True)], "-2+3", "Hello")
    audit = study.draw(study.load(files.results(row), run="=RUN()<&", judge="+J").run, name="<svg>&")
    study.grade(study.held()[0])
    pack = Opened.of(study, audit, text=True)
    cells = [c for n in pack.zip.namelist() if n.endswith(".csv") for r in pack.rows(n) for c in r.values()]

    assert {"'=1+1", "'=RUN()<&", "'-2+3", "'@Asks"} <= set(cells)
    assert [cell for cell in cells if re.match(r"[=+@]|-(?![\d.e-]+$)", cell)] == []
    assert "“=RUN()<&”" in pack.methods and "<b>Nurse</b>" in pack.methods
    assert "RUN" not in pack.text("reproduce.R") + pack.text("flow.svg")


def test_the_command_writes_it_and_repeats_its_warnings(committed_study, tmp_path):
    study, output = committed_study, tmp_path / "paper.zip"
    papers.graded_audit(study, 20)
    with pytest.raises(CommandError, match="Say which audit"):
        commands.run("export", "study", "paper", "--output", output)
    with pytest.raises(CommandError, match="--names does not apply"):
        commands.run("export", "study", "paper", "--audit", "audit", "--names", "--output", output)
    assert not output.exists()

    _, warned = commands.run("export", "study", "paper", "--audit", "audit", "--output", output)
    assert "Too few answers are graded for an interval" in warned
    assert "stratified regression estimator" in Opened(output.read_bytes()).methods
