"""A bundle says which models answered and judged, and gives away no prompt."""

import hashlib
import json

import pytest

from benchmark.bundles.container import zipped
from benchmark.bundles.verification import verify
from benchmark.scores.judging import PROMPT
from reviewer.audits.exports.bundle import export_bundle
from reviewer.audits.exports.provenance import manifest_to_pass_on
from reviewer.runs.models import Run
from reviewer.studies.continuations import actions as continuation_actions
from tests.forgery import failing, mended, parts
from tests.printed import first_page, release, report
from tests.provider import MET, Provider
from tests.web import commands
from tests.web.studies.examples.continuations import CRITERIA, agreed_script

SYSTEM_PROMPT = "You are our SECRET coach."


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def with_manifest(files, **changes):
    manifest = json.loads(files["manifest.json"]) | changes
    return files | {"manifest.json": json.dumps(manifest, indent=1, sort_keys=True).encode()}


def said_of_models(data):
    found = verify(data)
    assert found.holds
    return next(check.detail for check in found.checks if check.name == "The models")


@pytest.fixture
def files(study):
    return parts(export_bundle(audit=study.draw(study.add_run()), by=study.operator))


def test_the_bundle_and_the_report_name_both_models_and_hash_both_prompts(committed_study, tmp_path):
    study, prompt = committed_study, tmp_path / "system.txt"
    prompt.write_text(SYSTEM_PROMPT)
    study.add_case("k0", criteria=[("Asks", 6)])
    with Provider() as provider:
        named = study.project.slug, "--run", "v1", "--base-url", provider.url
        commands.run("generate", *named, "--model", "openai/coach-7b", "--system-prompt", prompt)
        provider.script = lambda body: MET
        commands.run("judge", *named, "--judge", "strict", "--model", "openai/grader-70b")
    audit = study.draw(Run.objects.get())

    data = export_bundle(audit=audit, by=study.operator, with_text=True)

    manifest = json.loads(parts(data)["manifest.json"])
    assert manifest["plan"]["settings"]["model"] == "coach-7b"
    assert manifest["plan"]["system_prompt_sha256"] == sha256(SYSTEM_PROMPT)
    assert manifest["judges"][0]["prompt"]["sha256"] == sha256(PROMPT)
    assert b"SECRET" not in data and "text" not in manifest["judges"][0]["prompt"]
    assert all(fact in said_of_models(data) for fact in ("“coach-7b”", "“grader-70b”", sha256(PROMPT)))
    assert Run.objects.get().plan["system_prompt"] == SYSTEM_PROMPT

    document = report(study.operator, audit=audit, text=True)
    assert "What was tested: The model coach-7b" in first_page(document)["all"]
    assert "It is the model grader-70b" in first_page(document)["judge"] and "SECRET" not in document


def test_a_paired_audit_has_its_baselines_too(study):
    baseline, run = release(study, "v1", 4, cases=4), release(study, "v2", 1, cases=4)
    files = parts(export_bundle(audit=study.draw(run, baseline=baseline), by=study.operator))
    manifest = json.loads(files["manifest.json"])
    assert (manifest["run"], manifest["baseline"]["run"]) == ("v2", "v1")
    assert "The answers of “v1” were not generated in Consilium." in said_of_models(zipped(files))
    assert failing(mended(with_manifest(files, baseline=manifest))) == {"The models"}


def test_a_scripts_steps_stay_in_the_project(study):
    study.configure(features=["continuations"])
    script = agreed_script(study, *study.trio())
    study.add_case("k0", criteria=[("Asks", 6)])
    verdicts = {text: (0, "Why") for text, _ in CRITERIA}
    turns = ["One", "No.", "Two", "No.", "Three"]
    run = continuation_actions.import_run(
        name="run",
        script=script,
        exchanges=[continuation_actions.Finished(study.case("k0"), turns, verdicts)],
        judge="j",
        by=study.operator,
    )
    run.plan["user"] = {"settings": {"model": "actor"}, "prompt": "Play the user."}
    plan = manifest_to_pass_on(run)["plan"]
    assert plan["script"]["name"] == script.key and "steps" not in plan["script"]
    assert plan["user"] == {"settings": {"model": "actor"}, "prompt_sha256": sha256("Play the user.")}


def test_another_runs_manifest_or_one_without_the_judge_is_refused(files):
    for change in ({"run": "other"}, {"judges": []}, {"judges": "none"}, {"baseline": {"run": "run"}}):
        assert failing(zipped(with_manifest(files, **change))) == {"The files", "The models"}
        assert failing(mended(with_manifest(files, **change))) == {"The models"}


def test_a_rewritten_model_is_caught_by_the_bundles_own_receipt_and_cannot_add_a_line(files):
    forged = mended(with_manifest(files, plan={"settings": {"model": "x”.\nApproved by a regulator"}}))
    assert failing(forged, verify(zipped(files)).head) == {"The receipt"}
    assert "\n" not in said_of_models(forged) and 'came from “x".Approved' in said_of_models(forged)
    assert any("anything in manifest.json" in limit for limit in verify(forged).limits)


def test_an_older_format_cannot_be_claimed_to_drop_the_manifest(files):
    about = json.loads(files["about.json"]) | {"version": 5}
    older = files | {"about.json": json.dumps(about, indent=1, sort_keys=True).encode()}
    assert "The files" in failing(mended(older))
    assert "The files" in failing(zipped({name: older[name] for name in older if name != "manifest.json"}))


def test_verification_counts_a_paired_audit_in_pairs(study):
    baseline, run = release(study, "v1", 4, cases=4), release(study, "v2", 1, cases=4)
    found = verify(export_bundle(audit=study.draw(run, baseline=baseline), by=study.operator))
    said = " ".join(check.detail for check in found.checks)
    assert "with 4 pairs to draw from" in said
    assert "The seed gives these 4 pairs." in said
    assert found.draws[0].endswith("to 4 pairs")
