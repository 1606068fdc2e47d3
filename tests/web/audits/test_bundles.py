"""An outsider's check of a bundle, and every alteration that it must catch."""

import csv
import io
import json
import re
import zipfile
from collections import Counter, defaultdict
from functools import partial

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmark.audits import serialization
from benchmark.bundles import format as bundle_format
from benchmark.bundles.container import zipped
from benchmark.bundles.verification import verify
from benchmark.digests import digest
from reviewer.audits.exports.bundle import export_bundle
from reviewer.audits.reports.findings import Evidence, as_json, receipts
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.rubrics.cases import actions as case_actions
from tests.forgery import failing, mended, parts
from tests.servers import Installation
from tests.web import commands
from tests.web.bundled import eventful_audit
from tests.web.exporting import exported
from tests.web.threads import at_once


@pytest.fixture
def audit(study):
    return eventful_audit(study)


def altered(data, change):
    """As a careful forger would: the figures and the hashes are worked out again after the change."""
    bundle = bundle_format.unpacked(data)[0]
    change(bundle)
    return mended(bundle.files(serialization.as_json(bundle.analysis)))


def flip(grades):
    criterion = next(iter(grades))
    grades[criterion] = "no" if grades[criterion] == "yes" else "yes"


def withhold(bundle, action):
    event = next(event for event in reversed(bundle.events) if event["action"] == action)
    event |= {"digest": digest(event["body"]), "body": None}


def test_a_bundle_verifies_with_no_database_and_gives_the_pages_figures(study, audit, tmp_path):
    _, said = commands.run("export", "study", "bundle", "--audit", "audit", "--output", tmp_path / "b.zip")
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
        "The seed was generated",
        "Answers left out as unscored: 0 of 40.",
        "Only the bundle's own receipt",
    ):
        assert text in found.stdout
    own = re.search("own receipt: ([0-9a-f]{64})", said)[1]
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        archive.extractall(tmp_path / "unzipped")
    found = site.run("verify", tmp_path / "unzipped", "--expect", own)
    assert found.returncode == 0 and "covers every byte" in found.stdout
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
        (lambda b: withhold(b, "audit.drawn"), "The event chain"),
        (lambda b: b.texts[0].update(text="Kinder"), "The text"),
        (lambda b: b.texts[0]["criteria"].reverse(), "The text"),
    ]
    for n, (change, check) in enumerate(changes):
        assert check in failing(altered(data, change)), n
    members = parts(data)
    figures = json.loads(members["figures.json"])
    figures["corrected_score"]["low"] += 0.001
    written = json.dumps(figures, indent=1).encode()
    assert failing(mended(members | {"figures.json": written})) == {"The figures"}
    for name, old, new in (("grades.csv", b",no", b",yes"), ("scores.csv", b",1.0,", b",0.9,")):
        assert failing(mended(members | {name: members[name].replace(old, new, 1)})) == {"The figures"}
    for name in ("frame.jsonl", "events.jsonl", "gradings.jsonl"):
        assert failing(zipped(members | {name: b"[1]\n"}))
    events = members["events.jsonl"].splitlines(keepends=True)
    assert "The event chain" in failing(zipped(members | {"events.jsonl": b"".join(events[:5] + events[6:])}))


def test_only_a_receipt_catches_a_chain_that_was_rewritten_whole(study, audit):
    def forge(bundle):
        old = digest(bundle.gradings[0])
        flip(bundle.gradings[0]["grades"])
        for event in bundle.events:
            if event["body"] and old in event["body"]["details"].get("seals", ()):
                event["body"]["details"]["seals"] = [digest(bundle.gradings[0])]

    forged = altered(export_bundle(audit=audit, by=study.operator), forge)
    assert not failing(forged)
    assert failing(forged, receipts(audit)["closing"]) == {"The receipt"}


def test_an_event_after_a_receipt_cannot_change_what_the_receipt_covers(study, audit):
    def log_late(bundle, action, subject, **details):
        body = {"subject": subject, "at": "2030-01-01T00:00", "details": details}
        bundle.events.insert(-1, {"action": action, "body": body})

    def regrade(bundle):
        flip(bundle.gradings[0]["grades"])
        log_late(bundle, "grading.submitted", "any", audit="another", seals=[digest(bundle.gradings[0])])

    def draw_more(bundle):
        bundle.about["drawn"] = [len(rows) for rows in bundle.framed.ordered]
        log_late(bundle, "audit.drawn", bundle.about["audit"], number=1, wave=3, counts=bundle.about["drawn"])

    def restate(bundle):
        final = next(event for event in bundle.events if event["action"] == "round.final")
        final |= {"digest": digest(final["body"]), "body": None}
        bundle.rounds[0]["note"] = "All agreed"
        log_late(bundle, "round.final", "any", seal=digest(bundle.rounds[0]))

    # Its grades were submitted to the first audit, so nothing but their seals ties them to this one.
    later = study.draw(audit.frame.run, size=20, name="later")
    sampling_actions.close_audit(audit=later, by=study.operator)
    data = export_bundle(audit=later, by=study.operator)
    assert not failing(data)
    for forge, check in (
        (regrade, "The grades"),
        (draw_more, "The draw"),
        (restate, "The retention decisions"),
    ):
        assert failing(altered(data, forge), receipts(later)["closing"]) == {check}


def test_a_bundle_that_is_made_while_others_submit_verifies(committed_study):
    study = committed_study
    study.join("Expert")
    audit = study.draw(study.add_run(8))
    grade = [partial(study.grade, assignment, {"Asks": "yes"}) for assignment in study.held()[:4]]
    export = partial(export_bundle, audit=audit, by=study.operator)
    first, second, *_ = at_once(export, export, *grade)
    assert not failing(first) and not failing(second)
    assert verify(first).head != verify(second).head


def test_an_observer_verifies_in_the_browser(study, audit):
    observer = study.join("Observer", "observer")
    assert receipts(audit)["closing"] in study.page(observer, "audit_files", audit)
    assert "The bundle verifies" in study.page(observer, "bundle", audit, verify="")
    data = b"".join(study.client(observer).get(study.url("bundle", audit)).streaming_content)
    page = study.post(observer, "verify", file=SimpleUploadedFile("b.zip", data), receipt="f" * 64).text
    assert "does not verify" in page and "No event has this hash" in page
    page = study.post(observer, "verify", file=SimpleUploadedFile("b.zip", data)).text
    own = json.loads(parts(data)["events.jsonl"].splitlines()[-1])["hash"]
    assert all(text in page for text in ("The seed was generated", "No receipt was given", own))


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
    assert b"Serious failures" in exported("report", audit=audit, by=study.operator)


def test_a_report_is_whole_in_one_file_and_has_text_only_if_asked(study, audit):
    report = exported("report", audit=audit, by=study.operator).decode()
    assert "would have scored this run" in report and receipts(audit)["closing"] in report
    assert not any(word in report for word in ("SECRET", "cannot sleep", "First", "href=", "src=", "<script"))
    assert b"SECRET" in exported("report", audit=audit, by=study.operator, text=True)
    case_actions.label_cases(
        cases=audit.selections.values_list("case", flat=True), changes={"is_holdout": True}, by=study.operator
    )
    assert b"SECRET" not in exported("report", audit=audit, by=study.operator, text=True)
    assert parts(export_bundle(audit=audit, by=study.operator, with_text=True))["texts.jsonl"] == b""
