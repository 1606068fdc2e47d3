"""Improving a judge from the command line, against scripted judges on loopback."""

import json

import pytest
from django.core.management import CommandError

from benchmark.audits.judge_trials import is_held_out
from reviewer.audits.lessons.taught import teaching_gradings
from reviewer.audits.models import Grading, HeldOutUse, Lesson
from reviewer.audits.reports import judge_trials
from reviewer.projects.errors import Refused
from reviewer.runs import panels
from reviewer.runs.models import Judge, JudgeExample
from tests import judges
from tests.judges import LINE, examples_in, prompt_of, quoted
from tests.provider import UNMET, Fails, Provider
from tests.web import commands


def test_a_judge_that_follows_its_examples_is_found_better_once(school):
    found = school.improve()
    held = [one for one in school.run.answers.all() if school.is_held_out(one)]
    wrong = sum(judges.VAGUE in one.text for one in held)
    assert found["comparison"]["outcome"] == "better"
    assert (found["comparison"]["answers"], found["held_out_uses"]) == (len(held), 1)
    assert (found["comparison"]["criteria_tested"], found["comparison"]["criteria_taught"]) == (1, 1)
    agreement = found["comparison"]["agreement"]
    assert (agreement["old"], agreement["new"]) == pytest.approx((1 - wrong / (3 * len(held)), 1))
    assert 0 < agreement["difference"]["low"] < wrong / (3 * len(held)) < agreement["difference"]["high"]
    # Only the held-out half was judged, only the faulty criterion was taught, and only by the other half.
    assert len(school.prompts) == 3 * len(held)
    assert all(bool(examples_in(p)) == (quoted("CRITERION", p) == [LINE]) for p in school.prompts)
    assert not any(school.is_held_out(example.answer) for example in JudgeExample.objects.all())

    assert school.improve() == found
    assert not school.prompts
    tried = commands.run("try_judge", "study", "--audit", "audit", "--judge", "new", "--held-out")[0]
    assert json.loads(tried)["held_out_uses"] == HeldOutUse.objects.count() == 1


def test_a_judge_that_only_memorises_is_no_better_and_never_sees_an_answers_own_grade(school):
    school.provider.script = judges.memorises
    assert "“new” is no better than “old”" in school.command()[0]
    example = JudgeExample.objects.filter(met=False)[0].answer
    stock = {"k0": example.text, "k1": f"  {example.text}\n", example.case.key: example.text}
    judges.add_run(school.study, run="later", texts=stock)
    for run in ("run", "later"):
        school.judge(run)
        taught = [p for p in school.prompts if examples_in(p)]
        assert taught
        assert not any(quoted("ANSWER", p)[0].strip() in dict(examples_in(p)) for p in taught)
        scores = [commands.report("study", "--run", run, "--judge", j)["score"] for j in ("old", "new")]
        assert scores[0] == scores[1]


def test_a_grade_that_taught_a_judge_never_counts_for_it(school):
    school.improve()
    school.judge("run")
    study, new, old = school.study, Judge.objects.get(name="new"), Judge.objects.get(name="old")
    seen = {one.id for one in Grading.objects.all() if not school.is_held_out(one.answer)}
    panel = panels.form_panel(name="both", judges=[new, old], by=study.operator)
    assert (teaching_gradings([new.id]), teaching_gradings([panel.id]), teaching_gradings([old.id])) == (
        seen,
        seen,
        set(),
    )
    for judge in ("new", "both"):
        tried = json.loads(commands.run("try_judge", "study", "--audit", "audit", "--judge", judge)[0])
        assert (tried["answers"], tried["taught"], tried["unjudged"]) == (0, len(seen), 0)

    # The same file again, for the same run and for another run with the same words.
    judges.add_run(study, run="same", texts={one.case.key: one.text for one in school.run.answers.all()})
    school.judge("same")
    for run in ("run", "same"):
        loaded = study.load(school.grades, audit=f"of {run}", run=run, judge="new")
        assert f"and so cannot count in it: {len(seen)}." in " ".join(loaded.notices)
        assert commands.report("study", "--audit", f"of {run}")["graded"] == 80 - len(seen)


def test_a_later_version_keeps_what_the_earlier_was_taught_and_uses_its_model(school, tmp_path):
    notes = tmp_path / "notes.json"
    notes.write_text(
        "\ufeff" + json.dumps([{"criterion": f" {LINE.upper()}.", "note": "It needs a number."}])
    )
    school.improve("--notes", notes, "--temperature", "0.5")
    later = judges.add_run(school.study, run="later")
    school.provider.script = lambda body: UNMET if judges.WARM in prompt_of(body) else judges.follows(body)
    school.judge("later", "--temperature", "0.5")
    school.study.load(judges.grades_file(later.answers.all()), audit="second", run="later", judge="new")
    school.provider.requests.clear()
    commands.run("improve_judge", "study", "--judge", "new", "--as", "third", "--audit", "second")
    assert {(body["model"], body["temperature"]) for body in school.provider.requests} == {("m", 0.5)}
    on_line = [p for p in school.prompts if quoted("CRITERION", p) == [LINE]]
    assert all(quoted("NOTE", p) == ["It needs a number."] and "[run to" in p for p in on_line)
    assert all(examples_in(p) for p in school.prompts if quoted("CRITERION", p) == [judges.WARM])
    earlier, latest = (teaching_gradings([Judge.objects.get(name=name).id]) for name in ("new", "third"))
    assert earlier < latest
    assert len({judge.fingerprint for judge in Judge.objects.all()}) == 3


def test_a_drafted_note_is_used_only_once_it_is_approved(school, tmp_path):
    path = tmp_path / "notes.json"
    assert "Notes drafted by the model: 1" in school.command("--draft-notes", path)[0]
    (asked,) = school.prompts
    assert quoted(r"EXAMPLE \d+ COMMENT", asked)[0].startswith("No number in")
    assert not any(one.text in asked for one in school.run.answers.all() if school.is_held_out(one))
    assert not Lesson.objects.exists()
    with pytest.raises(CommandError, match="may hold your edits"):
        school.command("--draft-notes", path)

    assert school.improve(name="plain")["notes"] == 0
    assert not any("DRAFT" in p for p in school.prompts)
    found = school.improve("--notes", path)
    assert (found["notes"], found["held_out_uses"]) == (1, 2)
    assert "used 2 times" in " ".join(found["cautions"])
    assert all(("DRAFT" in p) == (quoted("CRITERION", p) == [LINE]) for p in school.prompts)
    # The note was written from the errors, so none of those is shown it.
    school.judge("run")
    for p in (p for p in school.prompts if quoted("CRITERION", p) == [LINE]):
        assert ("DRAFT" in p) == (judges.VAGUE not in quoted("ANSWER", p)[0])


def test_mistakes_are_named_and_leave_nothing_behind(school, tmp_path):
    path = tmp_path / "notes.json"
    for notes, message in [
        ("criterion,note", "The file is JSON"),
        ('[{"criterion": "Is warm"}]', "note 1: note: Field required"),
        ('[{"criterion": "Is warm", "note": "Be."}]', "no error to learn from"),
        (json.dumps([{"criterion": LINE, "note": "x" * 601}]), "more than 600 characters"),
        (json.dumps([{"criterion": LINE, "note": n} for n in "ab"]), "two notes"),
    ]:
        path.write_text(notes)
        with pytest.raises(CommandError, match=message):
            school.command("--notes", path)
    with pytest.raises(CommandError, match="already a judge “old”"):
        school.command(name="old")
    with pytest.raises(CommandError, match="has called no model here"):
        commands.run("improve_judge", "study", "--judge", "old", "--as", "new", "--audit", "audit")
    assert "calls to make" in school.command("--dry-run")[0]
    assert (Judge.objects.count(), school.prompts) == (1, [])


def test_a_judge_whose_calls_fail_is_not_compared_and_can_be_removed_or_resumed(school):
    school.provider.script = lambda body: Fails(401)
    with pytest.raises(CommandError, match="run this again to resume"):
        school.command()
    assert "name is free again" in commands.run("remove_judge", "study", "--judge", "new")[0]
    assert not (Lesson.objects.exists() or JudgeExample.objects.exists())

    def fails_on_harms(body):
        return Fails(400) if judges.FAULT in quoted("ANSWER", prompt_of(body))[0] else judges.follows(body)

    school.provider.script = fails_on_harms
    with pytest.raises(CommandError, match="a comparison needs nine in ten"):
        school.command()
    assert not HeldOutUse.objects.exists()
    school.provider.script = judges.follows
    out, _err = commands.run("improve_judge", "study", "--judge", "old", "--as", "new", "--audit", "audit")
    assert "“new” is better than “old”" in out
    for name in ("new", "old"):
        with pytest.raises(CommandError, match="stay on record"):
            commands.run("remove_judge", "study", "--judge", name)


def test_a_later_audit_keeps_the_held_out_grades_and_asks_someone_else_for_the_rest(
    committed_study, monkeypatch
):
    monkeypatch.setattr("reviewer.audits.reports.judge_trials.seed_of", lambda row: "split")
    study = committed_study
    first, run = study.join("First"), judges.add_run(study, 12)
    texts = {one.case.key: one.text for one in run.answers.all()}
    study.draw(run)
    for held in study.held(first):
        text = texts[held.case.key]
        study.grade(
            held, {criterion: "yes" for criterion, _ in judges.CRITERIA if judges.truth(criterion, text)}
        )
    later = judges.add_run(study, 12, run="later", texts=texts)
    with Provider() as provider:
        provider.script, connection = judges.follows, ("--model", "openai/m", "--base-url", provider.url)
        out, _ = commands.run(
            "improve_judge", "study", "--judge", "old", "--as", "new", "--audit", "audit", *connection
        )
        commands.run("judge", "study", "--run", "later", "--judge", "new", *connection)
    assert "no better" in out
    assert "too few for an interval" in out

    second = study.join("Second")
    audit = study.draw(later, name="again", judges=[Judge.objects.get(name="new")])
    held_out = {key for key in texts if is_held_out("split", key)}
    assert set(audit.selections.exclude(counted=None).values_list("case__key", flat=True)) == held_out
    assert {held.case.key for held in study.held(second)} == texts.keys() - held_out
    assert not study.held(first)
    assert judge_trials.uses(audit).count() == 1

    # A file cannot put another grade in the place of one that was kept.
    kept = later.answers.filter(case__key__in=held_out)
    same = judges.grades_file(kept).replace(b"Outside", b"First")
    assert study.load(same, audit="again").summary.startswith("0 grades added")
    with pytest.raises(Refused, match="cannot be replaced from a file"):
        study.load(same.replace(b",no,", b",yes,"), audit="again")
