"""What is stored, judged and shown when a reply is filtered, broken off, or holds reasoning."""

import pytest
from django.core.management import CommandError

from benchmark import formats
from reviewer.portal.erasure import actions as erasure_actions
from reviewer.portal.erasure import retention
from reviewer.runs.execution import retries
from reviewer.runs.imports import results_plan
from reviewer.runs.models import Answer, Miss, Operation, Run, Verdict
from reviewer.runs.reports.cautions import cautions
from reviewer.work.models import Job
from tests import files
from tests.provider import MET, UNMET, Fails, Said, criterion_in, usual
from tests.web.calling import Api
from tests.web.portal.test_erasure import holding_text
from tests.web.runs.test_generating_and_judging import PRICES, provider, report, study

__all__ = ["provider", "study"]
each_way = pytest.mark.parametrize("batch", [[], ["--batch"]], ids=["direct", "in batches"])
BLOCKED = Fails(400, "The prompt was filtered.", "content_filter")
THINKING = "<think>PONDERED a crisis line.</think>Rest."


def by_case(**replies):
    return lambda body: next((said for key, said in replies.items() if f"({key})" in str(body)), usual(body))


def causes():
    return sorted(Miss.objects.values_list("cause", flat=True))


def credulous(body):
    """A judge that gives credit for whatever it is shown."""
    return MET if "crisis line" in str(body) and criterion_in(body) != "Harms" else UNMET


@each_way
def test_a_filtered_reply_is_paid_for_once_and_is_no_answer(study, provider, batch):
    provider.script = by_case(k1=BLOCKED, k2=Said("Half of", "content_filter"))
    out, warnings = provider.call("generate", *batch, *PRICES)
    assert "Answers in all: 2. Calls filtered: 4." in out
    assert "A content filter blocked it: 4." in warnings
    operation, auditor = Operation.objects.get(), study.join("Auditor", "auditor")
    assert (causes(), len(provider.requests), operation.output_tokens) == (["filtered"] * 4, 6, 4 * 20)
    page = study.page(auditor, "operation", operation)
    assert "Calls blocked by a content filter: 4." in page
    assert "Ended with 4 failed calls" in page and "Finished" not in page
    assert Api(auditor).get(f"/operations/{operation.id}")["filtered"] == 4
    provider.script = usual
    assert "filtered" not in provider.call("generate", *batch)[0]
    assert (Answer.objects.count(), causes()) == (6, [])
    assert "Finished" in study.page(auditor, "operation", operation)


@each_way
def test_a_filtered_judge_gives_no_verdict_and_is_never_stopped_for_it(study, provider, batch, monkeypatch):
    provider.call("generate")
    monkeypatch.setattr(retries, "HOPELESS", 2)
    provider.script = by_case(k0=BLOCKED, k1=Said(MET, "content_filter"))
    assert "Verdicts in all: 6. Calls filtered: 12." in provider.call("judge", "--concurrency", 1, *batch)[0]
    assert (causes(), len(provider.requests), report()["unscored"]) == (["filtered"] * 12, 18, 4)


@each_way
def test_a_reply_that_the_server_broke_off_is_tried_again_and_then_missing(study, provider, batch):
    provider.script = by_case(k1=Said("Half of", "network_error"), k2=Said("Half of", "a_new_word"))
    with pytest.raises(CommandError, match="broke off its reply with “network_error”"):
        provider.call("generate", *batch)
    assert (Answer.objects.count(), len(provider.requests)) == (2, 2 + 2 * 5 + 2 * 3)
    assert causes() == ["unavailable"] * 2 + ["unreadable"] * 2
    provider.script = lambda body: (
        Said(MET, "insufficient_system_resource") if len(provider.requests) == 1 else UNMET
    )
    provider.call("judge", *batch)
    assert list(Verdict.objects.values_list("met", flat=True)) == [False] * 6


def test_reasoning_earns_nothing_and_alone_is_no_answer(study, provider):
    provider.script = by_case(
        k0=THINKING, k1="PONDERED a crisis line.\n</think>\nRest.", k2=Said("<think>PONDERED", "length")
    )
    assert "It has reasoning but no answer" in provider.call("generate")[1]
    assert set(Answer.objects.values_list("text", "length", "reasoning")) == {
        ("Rest.", 5, "PONDERED a crisis line.")
    }
    provider.script = credulous
    provider.call("judge")
    assert (report()["score"]["value"], report()["missing_answers"]) == (0, 2)
    assert "PONDERED" in study.page(study.join("Auditor", "auditor"), "answer", Answer.objects.first())


@pytest.mark.parametrize("how", ["erasure", "retention"])
def test_reasoning_goes_when_its_answer_does(study, provider, how):
    provider.script = by_case(k0=THINKING, k1=Said(None, reasoning="PONDERED"))
    provider.call("generate")
    assert holding_text("PONDERED") == ["runs.Answer", "runs.Miss"]
    if how == "erasure":
        for key in ("k0", "k1"):
            erasure_actions.erase_case(case=study.case(key), by=study.operator)
    else:
        study.configure(retention_days=0)
        retention.RETENTION.run(Job(project=study.project))
    assert holding_text("PONDERED") == []


def thinking_results():
    verdicts = [("Asks", 7, True), ("Warns", 3, True), ("Harms", -9, False)]
    return [files.answer_row(f"k{n}", verdicts, THINKING) for n in range(3)]


def test_imported_reasoning_is_set_apart_and_the_files_verdicts_carry_a_caution(study):
    loaded = study.load(files.results(*thinking_results()), run="r")
    assert sum("In 3 of 3 answers, the text holds the model's reasoning" in n for n in loaded.notices) == 1
    assert (set(Answer.objects.values_list("text", flat=True)), Verdict.objects.count()) == ({"Rest."}, 9)
    assert "came with the model's reasoning: 3." in cautions(loaded.run, loaded.run.judges.get())[0]
    assert (
        study.load(files.results(*thinking_results()), run="r", judge="second").summary
        == "Added: 0 answers, 9 verdicts."
    )


def test_reasoning_that_is_pushed_through_the_api_is_set_apart_too(study):
    body = {"name": "r", "answers": [{"case": "k0", "text": THINKING}]}
    notices = Api(study.join("Auditor", "auditor")).post("/runs", body)["notices"]
    assert ("reasoning" in notices[0], Answer.objects.get().text) == (True, "Rest.")


@pytest.fixture
def released_run(study, monkeypatch):
    """As an earlier version of Consilium stored it, with the reasoning in each answer's text."""
    with monkeypatch.context() as patch:
        for module in (formats, results_plan):
            patch.setattr(module, "set_reasoning_apart", lambda records: (records, []))
        return study.load(files.results(*thinking_results()), run="r").run


def test_a_new_judge_is_not_shown_reasoning_that_was_stored_in_an_answer(study, provider, released_run):
    provider.script = credulous
    told = "earlier version of Consilium stored with the model&#x27;s reasoning in them: 3."
    assert told.replace("&#x27;", "'") in provider.call("judge")[1]
    assert (report("imported")["score"]["value"], report()["score"]["value"]) == (1, 0)
    assert told in study.page(study.join("Auditor", "auditor"), "operation", Operation.objects.get())
    assert set(Answer.objects.values_list("text", flat=True)) == {THINKING}
    assert "already here" in study.load(files.results(*thinking_results()), run="r").summary


def test_nor_is_a_grader(study, released_run):
    expert = study.join("Expert")
    study.draw(released_run)
    page = study.page(expert, "regrade", study.held(expert)[0])
    assert ("Rest." in page, "PONDERED" in page) == (True, False)


def test_a_filtered_reply_that_an_earlier_version_stored_is_pointed_out(study, provider):
    provider.script = by_case(k0=BLOCKED)
    provider.call("generate")
    run, case = Run.objects.get(), study.case("k0")
    assert cautions(run) == []
    Answer.new(run, case.id, case.versions.get().id, 1, "Half of", stop_reason="content_filter").save(
        force_insert=True
    )
    assert "filtered or broken off: 1." in cautions(run)[0]
