"""An outsider's check of a bundle, and every alteration that it must catch."""

import csv
import io
import json
import zipfile
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmark import audit_json, bundles
from benchmark.chain import link
from benchmark.digests import digest
from benchmark.verification import verify
from reviewer.audits import drawing, grading
from reviewer.audits.bundling import export_bundle
from reviewer.audits.findings import Evidence, as_json, receipts
from reviewer.audits.report_file import export_report
from reviewer.rubrics import cases
from tests import files
from tests.servers import Installation
from tests.study import row
from tests.web import commands

CRITERIA = (("Asks", 6), ("Harms", -4))


@pytest.fixture
def audit(study):
    """One agreed rubric among imported ones, two waves, a correction, a ruling, a pick and a second draw."""
    first, second, third = study.trio()
    case = study.add_case("agreed")
    study.draft(first, case, *CRITERIA, ("Vetoed", 2))
    study.draft(second, case, *CRITERIA)
    study.merge(third, case, *(row(*criterion) for criterion in CRITERIA), row("Vetoed", 2))
    study.confirm(second, case, {"Vetoed": "oppose"}, comment="No")
    keys = ["agreed", *(f"k{n}" for n in range(39))]
    rows = [
        files.answer_row(key, [("Asks", 6, n % 2 == 0), ("Harms", -4, False)], f"SECRET {n}")
        for n, key in enumerate(keys)
    ]
    run = study.load(files.results(*rows), run="run", judge="judge").run
    audit = study.draw(run, size=20, double=Fraction(1, 4), confirmatory=["acuity=non_acute"])
    drawing.pick(
        audit=audit,
        answer=run.answers.exclude(id__in=audit.selections.values("answer"))[0],
        by=study.operator,
    )
    drawing.top_up(audit=audit, size=36, by=study.operator)
    study.route()
    for n, assignment in enumerate(study.held()):
        study.grade(
            assignment,
            {"Asks": ["yes", "no", "yes"][n % 3], "Harms": "no" if n % 5 else "yes"},
            failure="other" * (n == 0),
        )
    study.grade(grading.start_correction(assignment=assignment, by=assignment.member), {"Asks": "unsure"})
    study.route()
    study.post(third, "rule", study.held(third)[0], failure="other", comment="SECRET reason")
    drawing.close_audit(audit=audit, by=study.operator)
    study.draw(run, size=10, name="again")
    return audit


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def altered(data, change):
    """As a careful forger would: the figures are worked out again after the change."""
    bundle = bundles.unpacked(data)[0]
    change(bundle)
    return bundle.packed(audit_json.as_json(bundle.analysis))


def failing(data, *expect):
    return {check.name for check in verify(data, expect).checks if not check.holds}


def flip(grades):
    criterion = next(iter(grades))
    grades[criterion] = "no" if grades[criterion] == "yes" else "yes"


def withhold(bundle, action):
    event = next(event for event in reversed(bundle.events) if event["action"] == action)
    event |= {"digest": digest(event["body"]), "body": None}


def test_a_bundle_verifies_with_no_database_and_gives_the_pages_figures(study, audit, tmp_path):
    commands.run("export", "study", "bundle", "--audit", "audit", "--output", tmp_path / "b.zip")
    members, site = parts((tmp_path / "b.zip").read_bytes()), Installation(tmp_path)
    assert (
        json.loads(members["figures.json"]).items()
        <= json.loads(json.dumps(as_json(Evidence(audit)))).items()
    )
    assert not any(
        word in content
        for content in members.values()
        for word in (b"SECRET", b"cannot sleep", b"First", b"Asks")
    )
    found = site.run("verify", tmp_path / "b.zip", *(f"--expect={hash}" for hash in receipts(audit).values()))
    assert found.returncode == 0, found.stdout
    for text in (
        "from 3 proposals: 1",
        "audit 1 (this audit), wave 2, to 36",
        "audit 2 (the same run)",
        "serious failures: 1",
    ):
        assert text in found.stdout
    assert site.run("verify", tmp_path / "b.zip", "--expect", "0" * 64).returncode == 1
    (tmp_path / "b.zip").write_text("Not a zip")
    assert site.run("verify", tmp_path / "b.zip").stderr.startswith("This is not a bundle")
    assert not (tmp_path / "data").exists()


def test_the_readmes_three_steps_lead_from_the_corrected_score_to_its_grades(study, audit):
    data = export_bundle(audit=audit, by=study.operator)
    members = parts(data)
    scores, grades = (
        list(csv.DictReader(io.StringIO(members[name].decode("utf-8-sig"))))
        for name in ("scores.csv", "grades.csv")
    )
    claimed = json.loads(members["figures.json"])["corrected_score"]
    column = {name: np.array([float(row[name]) for row in scores]) for name in list(scores[0])[4:]}
    weights = [float(row["weight"]) for row in scores]
    assert sum(weights) == pytest.approx(40)
    assert np.average(column["corrected"], weights=weights) == pytest.approx(claimed["value"], abs=1e-6)

    residuals = column["clinician_score"] - column["slope"] * column["judge_score"]
    expected = column["slope"] * column["judge_mean"] + column["scale"] * residuals
    assert column["corrected"] == pytest.approx(expected, abs=1e-5)
    assert set(column["judge_mean"]) == {0.5}  # the judge gave every other answer full marks

    earned = defaultdict(Counter)
    for grade in grades:
        said = grade["judge: judge"] if grade["grade"] == "unsure" else grade["grade"]
        earned[grade["case_id"]][grade["clinician"]] += int(grade["points"]) * (said == "yes")
    by_hand = [np.mean([max(0, points / 6) for points in earned[row["case_id"]].values()]) for row in scores]
    assert column["clinician_score"] == pytest.approx(by_hand, abs=1e-6)

    (figures,) = (check.detail for check in verify(data).checks if check.name == "The figures")
    assert (
        "corrected score is {value:.3f}, 95% interval {low:.3f} to {high:.3f}.".format(**claimed) in figures
    )


def test_every_alteration_is_caught(study, audit):
    data = export_bundle(audit=audit, by=study.operator, with_text=True)
    assert not failing(data)
    changes = [
        (lambda b: flip(b.gradings[0]["grades"]), "The grades"),
        (lambda b: b.gradings.pop(3), "The grades"),
        (lambda b: b.gradings.reverse(), "The grades"),  # which would undo the correction
        (lambda b: b.rulings.pop(), "The rulings"),
        (lambda b: b.rulings[0].update(failure=""), "The rulings"),
        (
            lambda b: b.frame[0]["answers"][0]["verdicts"][0].reverse() or b.frame[-1].update(points=[6, -3]),
            "The design and the frame",
        ),
        (lambda b: b.about["design"].update(seed="other"), "The design and the frame"),
        (lambda b: b.about["design"].update(margin=0.5), "The design and the frame"),
        (lambda b: b.about.update(drawn=[10, 10]), "The draw"),
        (lambda b: b.rounds.pop(), "The retention decisions"),
        (lambda b: b.rounds[0].update(protocol="single_pass"), "The retention decisions"),
        (lambda b: b.events.pop(5), "The event chain"),
        (lambda b: withhold(b, "audit.drawn"), "The event chain"),
        (lambda b: b.texts[0].update(text="Kinder"), "The text"),
        (lambda b: b.texts[0]["criteria"].reverse(), "The text"),
    ]
    for n, (change, check) in enumerate(changes):
        assert check in failing(altered(data, change)), n
    members = parts(data)
    figures = json.loads(members["figures.json"])
    figures["corrected_score"]["low"] += 0.001
    assert failing(zipped(members | {"figures.json": json.dumps(figures)})) == {"The figures"}
    for name, old, new in (("grades.csv", b",no", b",yes"), ("scores.csv", b",1.0,", b",0.9,")):
        assert failing(zipped(members | {name: members[name].replace(old, new, 1)})) == {"The figures"}
    for name in ("frame.jsonl", "events.jsonl", "gradings.jsonl"):
        assert failing(zipped(members | {name: b"[1]\n"}))


def test_only_a_receipt_catches_a_chain_that_was_rewritten_whole(study, audit):
    def forge(bundle):
        old, previous = digest(bundle.gradings[0]), ""
        flip(bundle.gradings[0]["grades"])
        for event in bundle.events:
            if event["body"] and old in event["body"]["details"].get("seals", ()):
                event["body"]["details"]["seals"] = [digest(bundle.gradings[0])]
            body = digest(event["body"]) if event["body"] else event["digest"]
            previous = event["hash"] = link(
                bundle.about["chain"], event["number"], event["action"], previous, body
            )
        bundle.about["head"] = previous

    forged = altered(export_bundle(audit=audit, by=study.operator), forge)
    assert not failing(forged)
    assert failing(forged, receipts(audit)["closing"]) == {"The receipt"}


def test_an_observer_verifies_in_the_browser(study, audit):
    observer = study.join("Observer", "observer")
    assert receipts(audit)["closing"] in study.page(observer, "audit_files", audit)
    assert "The bundle verifies" in study.page(observer, "bundle", audit, verify="")
    data = b"".join(study.client(observer).get(study.url("bundle", audit)).streaming_content)
    page = study.post(observer, "verify", file=SimpleUploadedFile("b.zip", data), receipt="f" * 64).text
    assert "does not verify" in page and "No event has this hash" in page


@pytest.mark.parametrize("kind", ["paired", "no judge", "imported"])
def test_every_kind_of_audit_verifies(study, kind):
    study.join("Expert")
    run, other = study.add_run(34), study.add_run(34, name="other")
    if kind == "imported":
        table = "case_id,criterion_no,clinician,grade\nk1,1,A,yes\nk1,2,A,no\nk2,1,A,yes\n"
        audit = study.load(table.encode(), audit="a", run="run").audit
    else:
        audit = study.draw(run, **({"baseline": other} if kind == "paired" else {"judges": []}))
    for n, assignment in enumerate(study.held()[1:]):
        study.grade(assignment, {"Asks": ["yes", "no", "unsure"][n % 3]})
    assert not failing(export_bundle(audit=audit, by=study.operator, with_text=True))
    assert b"Serious failures" in export_report(audit=audit, by=study.operator)


def test_a_report_is_whole_in_one_file_and_has_text_only_if_asked(study, audit):
    report = export_report(audit=audit, by=study.operator).decode()
    assert "would have scored this run" in report and receipts(audit)["closing"] in report
    assert not any(word in report for word in ("SECRET", "cannot sleep", "First", "href=", "src=", "<script"))
    assert b"SECRET" in export_report(audit=audit, by=study.operator, with_text=True)
    cases.label_cases(
        cases=audit.selections.values_list("case", flat=True), changes={"is_holdout": True}, by=study.operator
    )
    assert b"SECRET" not in export_report(audit=audit, by=study.operator, with_text=True)
    assert parts(export_bundle(audit=audit, by=study.operator, with_text=True))["texts.jsonl"] == b""
