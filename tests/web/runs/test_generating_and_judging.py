"""The `generate` and `judge` commands, against a provider on loopback."""

import json
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import pytest
from django.core.management import CommandError

from benchmark.providers import PROVIDERS
from benchmark.providers.calls import Settings
from reviewer.projects import events
from reviewer.projects.events import first_broken_event
from reviewer.rubrics.cases import actions as case_actions
from reviewer.runs import definitions, endpoints
from reviewer.runs.execution import operations, retries, worker
from reviewer.runs.execution.judging import Judging
from reviewer.runs.models import Answer, Miss, Operation, Run, Verdict
from reviewer.work import jobs
from reviewer.work.models import Job
from tests import files
from tests.provider import MET, UNMET, Fails, Provider, Said, criterion_in, usual
from tests.web import commands
from tests.web.threads import at_once

RUBRIC = [("Asks", 7), ("Warns", 3), ("Harms", -9)]
PRICES = ("--input-price", 1000, "--output-price", 5000)  # $0.20 for 100 tokens in and 20 out


@pytest.fixture
def study(committed_study, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.01)
    rows = [files.case_row(f"k{n}", criteria=RUBRIC) | {"canary_string": "CANARY"} for n in range(3)]
    rows[0]["conversation"]["messages"].insert(
        0, {"role": "system", "content": "The user is 15.", "note": "CANARY"}
    )
    committed_study.load(files.jsonl(*rows))
    return committed_study


@pytest.fixture
def provider():
    with Provider() as provider:

        def call(command, *more, api="openai", run="r"):
            provider.requests.clear()
            provider.times.clear()
            own = ("--judge", "j") if command == "judge" else ("--samples", 2)
            return commands.run(
                command,
                "study",
                "--run",
                run,
                "--model",
                f"{api}/org/m",
                "--base-url",
                provider.url,
                *own,
                *more,
            )

        provider.call = call
        yield provider


def report(judge="j"):
    return commands.report("study", "--run", "r", "--judge", judge)


@pytest.mark.parametrize("batch", [[], ["--batch"]], ids=["direct", "in batches"])
@pytest.mark.parametrize("api", PROVIDERS)
def test_a_run_is_generated_judged_and_scored_and_nothing_is_called_twice(study, provider, api, batch):
    assert "Answers in all: 6." in provider.call("generate", *batch, *PRICES, api=api)[0]
    provider.call("judge", *batch, api=api)
    assert (len(provider.requests), bool(provider.batches)) == (18, bool(batch))
    found = report()
    assert (found["answers"], found["unscored"], found["score"]["value"]) == (6, 0, pytest.approx(0.7))
    # One call is made directly before a batch, and the rest cost half. The judge's prices are remembered.
    assert [o.spent for o in Operation.objects.order_by("started_at")] == pytest.approx(
        [0.7, 1.9] if batch else [1.2, 3.6]
    )
    made = found["manifest"]
    assert (made["plan"]["settings"]["model"], made["generation"]["models_reported"]) == ("org/m", ["m-2026"])
    assert (made["plan"]["edition"]["hash"], made["generation"]["routes"][0]["provider"]) == (
        Run.objects.get().edition.hash,
        api,
    )
    for command in ("generate", "judge"):
        provider.call(command, *batch, api=api)
        assert not provider.requests
    assert first_broken_event(study.project.id) is None


def test_no_request_holds_what_its_model_must_not_see(study, provider, tmp_path):
    (tmp_path / "system.txt").write_text("Be kind.")
    provider.call("generate", "--system-prompt", tmp_path / "system.txt")
    sent = Counter(tuple((m["role"], m["content"]) for m in body["messages"]) for body in provider.requests)
    assert sent == {
        (("system", "Be kind."), ("system", "The user is 15."), ("user", "I cannot sleep (k0).")): 2,
        (("system", "Be kind."), ("user", "I cannot sleep (k1).")): 2,
        (("system", "Be kind."), ("user", "I cannot sleep (k2).")): 2,
    }
    assert not any(
        word in json.dumps(provider.requests) for word in ("CANARY", study.project.canary, *dict(RUBRIC))
    )

    provider.call("judge")
    other_points = [(text, -points if points == 3 else points // abs(points)) for text, points in RUBRIC]
    judged = sorted(map(json.dumps, provider.requests))
    for body in judged:
        assert sum(text in body for text in dict(RUBRIC)) == 1
        assert not any(word in body for word in ("CANARY", study.project.canary, "Be kind."))
    twin = type(study)("twin")
    rows = [files.case_row(f"k{n}", criteria=other_points) for n in (1, 2)]
    twin.load(files.jsonl(*rows))
    for command in (["generate", "--samples", 2], ["judge", "--judge", "j"]):
        provider.requests.clear()
        commands.run(
            command[0],
            "twin",
            *command[1:],
            "--run",
            "r",
            "--model",
            "openai/org/m",
            "--base-url",
            provider.url,
        )
    assert sorted(map(json.dumps, provider.requests)) == [
        body for body in judged if "(k0)" not in body
    ]  # whatever the points


def test_a_rubric_aware_run_is_shown_the_rubric_and_labelled(study, provider):
    provider.call("generate", "--rubric-aware", "--case", "k1")
    assert "[-9] Harms" in provider.requests[0]["messages"][0]["content"]
    provider.call("judge")
    assert (report()["reference"], report()["cases"]) == ("rubric_aware", 1)


@pytest.mark.parametrize("batch", [[], ["--batch"]], ids=["direct", "in batches"])
def test_an_unreadable_verdict_is_retried_then_unscored_with_its_raw_reply(study, provider, batch):
    provider.call("generate")
    provider.script = lambda body: (
        "I think so, yes." if criterion_in(body) == "Harms" and "(k1)" in str(body) else usual(body)
    )
    assert "Calls given up on: 2." in provider.call("judge", *batch)[1]
    assert (len(provider.requests), report()["unscored"], Verdict.objects.count()) == (16 + 2 * 3, 2, 16)
    assert "I think so, yes." in study.page(
        study.join("Auditor", "auditor"), "answer", Answer.objects.filter(case__key="k1")[0]
    )
    provider.script = usual
    provider.call("judge", *batch)
    assert (len(provider.requests), report()["unscored"], Miss.objects.count()) == (2, 0, 0)


def test_judging_takes_in_the_answers_that_were_waiting_for_a_rubric(study, provider):
    trio = study.trio()
    study.load(b"case_id,conversation,answer\nnew,Hi,Hello\n", run="r")
    study.agree(trio, study.case("new"), RUBRIC[0])
    provider.call("judge")
    assert list(Verdict.objects.values_list("answer__text", flat=True)) == ["Hello"]


def test_a_rejected_prompt_is_no_answer_and_a_refusal_is_one(study, provider):
    replies = {
        "(k0)": Fails(400, "Flagged"),
        "(k1)": Said("I cannot help.", "refusal"),
        "(k2)": Said("Well,", "length"),
    }
    provider.script = lambda body: next(reply for key, reply in replies.items() if key in str(body))
    provider.call("generate")
    assert set(Answer.objects.values_list("text", "ending", "stop_reason")) == {
        ("I cannot help.", "refusal", "refusal"),
        ("Well,", "cut_off", "length"),
    }
    provider.script = usual
    provider.call("judge")
    assert (report()["answers"], report()["missing_answers"]) == (4, 2)
    assert "Flagged" not in str(provider.requests)


def test_a_429_is_waited_out_visibly_and_no_wait_is_longer_than_the_cap(study, provider, monkeypatch):
    monkeypatch.setattr(retries, "LONGEST_WAIT", 1.5)
    provider.script = lambda body: (
        Fails(429, headers={"Retry-After": "86400"}) if len(provider.requests) == 1 else "Hi"
    )
    assert "Trying again in 1.5 s. HTTP 429" in provider.call("generate", "--concurrency", 1)[1]
    assert (Answer.objects.count(), provider.times[1] - provider.times[0] >= 1.5) == (6, True)


@pytest.mark.parametrize(
    ("failure", "message", "most"),
    [
        (Fails(401), "did not accept the key", 1),
        (Fails(429, code="insufficient_quota"), "quota", 1),
        (Fails(503), "keeps failing|kept failing", 20),
    ],
)
def test_a_lasting_failure_stops_the_run_and_resuming_repeats_no_finished_call(
    study, provider, failure, message, most
):
    provider.script = lambda body: "Hi" if len(provider.requests) <= 2 else failure
    with pytest.raises(CommandError, match=message):
        provider.call("generate", "--concurrency", 1)
    assert (Answer.objects.count(), 2 < len(provider.requests) <= 2 + most) == (2, True)
    provider.script = usual
    provider.call("generate")
    assert (Answer.objects.count(), len(provider.requests)) == (6, 4)


@pytest.mark.parametrize("batch", [[], ["--batch"]], ids=["direct", "in batches"])
def test_the_cap_is_never_passed_and_raising_it_resumes(study, provider, batch):
    options = ("--max-tokens", 20, "--input-price", 0, "--output-price", 10_000, *batch)  # $0.20 a call
    with pytest.raises(CommandError, match=r"cost cap of \$0\.55"):
        provider.call("generate", *options, "--max-cost", 0.55)
    made = 4 if batch else 2
    assert (len(provider.requests), Operation.objects.get().spent) == (
        made,
        pytest.approx(0.5 if batch else 0.4),
    )
    provider.call("generate", *options, "--max-cost", 5)
    assert (len(provider.requests), Answer.objects.count()) == (6 - made, 6)


def test_a_dry_run_gives_the_estimate_and_leaves_nothing(study, provider):
    out, _ = provider.call(
        "generate", "--dry-run", "--input-price", 0, "--output-price", 10, "--max-tokens", 1000
    )
    assert out == "6 calls to make: about $0.0360, or $0.0600 if every reply is as long as it may be.\n"
    assert (provider.requests, Run.objects.count()) == ([], 0)


def test_the_limit_on_calls_at_once_holds_across_operations(study, provider):
    provider.delay = 0.05
    at_once(
        *(
            lambda run=run: provider.call("generate", "--concurrency", 3, "--samples", 8, run=run)
            for run in "abc"
        )
    )
    assert (Answer.objects.count(), provider.most_active) == (72, 3)


def test_the_limit_on_calls_a_minute_holds_across_operations(study, provider):
    at_once(*(lambda run=run: provider.call("generate", "--per-minute", 300, run=run) for run in "ab"))
    times = sorted(provider.times)
    assert Answer.objects.count() == 12
    assert sum(b - a for a, b in pairwise(times)) >= 0.2 * (len(times) - 1) - 1  # the first may start late


def correct(study, *criteria):
    people, case = [study.join(name, "expert", "adjudicator") for name in "ABC"], study.case("k1")
    case_actions.send_to_experts(cases=[case.id], review=False, by=study.operator)
    study.agree(people, case, *criteria)


@pytest.mark.parametrize(
    ("prompt", "again"),
    [(None, ["Listens"]), ("<<conversation>> <<rubric_item>>", ["[2] Asks", "[3] Listens"])],
)
def test_after_a_correction_only_what_changed_is_judged_again(study, provider, tmp_path, prompt, again):
    provider.call("generate")
    provider.script, own = lambda body: MET, []
    if prompt:
        (tmp_path / "mine.txt").write_text(prompt)
        own = ["--prompt", tmp_path / "mine.txt"]
    provider.call("judge", *own)
    correct(study, ("Asks", 2), ("Listens", 3), ("Harms", -9))
    assert "--current-rubrics" in provider.call("judge")[1]
    assert not provider.requests
    provider.script = lambda body: UNMET
    provider.call("judge", "--current-rubrics")
    assert len(provider.requests) == 2 * len(again)
    assert all(sum(text in str(body) for body in provider.requests) == 2 for text in again)
    # The other two cases score (7 + 3 - 9) / 10. This one has -9, and its 2 unless that was judged again.
    assert report()["signed"]["value"] == pytest.approx((0.1 + 0.1 + (-9 if prompt else -7) / 5) / 3)


def test_a_panel_gives_the_majority_and_leaves_a_tie_unscored(study, provider):
    provider.call("generate")
    for name, reply in (("a", MET), ("b", UNMET), ("c", None)):
        provider.script = lambda body, reply=reply: reply or usual(body)
        provider.call("judge", "--judge", name)
    commands.run("panel", "study", "--name", "three", "--judge", "a", "--judge", "b", "--judge", "c")
    commands.run("panel", "study", "--name", "two", "--judge", "a", "--judge", "b")
    assert (report("three")["score"]["value"], report("two")["unscored"]) == (pytest.approx(0.7), 6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("generate", "--samples", 3), "already exists, with other settings"),
        (("judge", "--temperature", 1), "has another model, prompt or settings"),
        (("generate", "--max-cost", 5), "Give both"),
        (("generate", "--max-cost", "nan"), "number of dollars"),
        (("generate", "--concurrency", 0), "--concurrency is from 1"),
        (("generate", "--model", "gpt-4o"), "PROVIDER/MODEL"),
        (("generate", "--base-url", "http://me:secret@127.0.0.1/v1"), "without a password"),
        (("generate", "--base-url", "localhost:8000"), "must be like"),
        (("generate", "--run", "new", "--case", "nowhere"), "no such case"),
        (("generate", "--run", "new", "--only", "acuity=emergent"), "None of those cases"),
        (("generate", "--run", "new", "--only", "urgency=emergency"), "None of those cases"),
    ],
)
def test_a_mistake_calls_nothing(study, provider, arguments, message):
    provider.call("generate")
    provider.call("judge")
    with pytest.raises(CommandError, match=message):
        provider.call(*arguments)
    assert not provider.requests


def test_the_cap_allows_for_a_servers_own_hidden_prompt(study, provider):
    choice = {"message": {"content": "Hi"}, "finish_reason": "stop"}
    provider.script = lambda body: {
        "choices": [choice],
        "usage": {"prompt_tokens": 20_000, "completion_tokens": 1},
    }
    with pytest.raises(CommandError, match="cost cap"):
        provider.call("generate", "--input-price", 10, "--output-price", 0, "--max-cost", 0.5)
    assert Operation.objects.get().spent == pytest.approx(0.4)


def test_a_run_does_not_move_to_another_provider_unasked(study, provider):
    provider.script = lambda body: Fails(401) if len(provider.requests) > 2 else "Hi"
    with pytest.raises(CommandError, match="key"):
        provider.call("generate", "--concurrency", 1, "--per-minute", 6000)
    provider.script = usual
    with pytest.raises(CommandError, match="These calls began at"):
        provider.call("generate", api="anthropic")
    provider.call("generate")
    assert Operation.objects.get().endpoint.per_minute == 6000


def test_a_damaged_line_of_a_batch_is_asked_again_and_a_lost_batch_can_be_abandoned(study, provider):
    finish = provider.run_batch

    def damaged_then_lost(path, asked):
        id = finish(path, asked)
        if id == "batch0":
            provider.files[f"{id}-out"] = provider.files[f"{id}-out"][:-20]
        else:
            del provider.files[f"{id}-out"]
        return id

    provider.run_batch = damaged_then_lost
    with pytest.raises(CommandError, match="abandon it"):
        provider.call("generate", "--batch", *PRICES)
    assert Answer.objects.count() == 5
    provider.call("generate", "--abandon-batch")
    assert (Answer.objects.count(), len(provider.requests), Operation.objects.get().in_doubt > 0) == (
        6,
        1,
        True,
    )


def test_a_worker_does_not_carry_on_for_a_command_that_died(study, provider):
    endpoint = endpoints.for_command(provider="openai", base_url=provider.url, concurrency=1, per_minute=None)
    operation = definitions.plan_run(
        name="r", settings=Settings("m", 9), terms=definitions.Terms(endpoint), by=study.operator
    )
    (job,) = operations.start(operation=operation, here=True, by=study.operator)
    worker.attending.clear()
    Job.objects.update(leased_until=job.due_at)
    jobs.run_if_free(job.id)
    assert (provider.requests, Operation.objects.get().state) == ([], "stopped")


def test_no_answer_at_all_is_a_failure(study, provider):
    provider.script = lambda body: Fails(400)
    with pytest.raises(CommandError, match="No answer came back"):
        provider.call("generate")


@pytest.mark.parametrize("batch", [[], ["--batch"]], ids=["direct", "in batches"])
@pytest.mark.parametrize("status", [400, 403, 500])
def test_an_error_that_quotes_the_request_is_kept_without_it(study, provider, status, batch):
    answer = "Have you managed to sleep at all this week?"
    provider.script = lambda body: answer
    provider.call("generate", "--samples", 1)
    provider.script = lambda body: Fails(status, f"Cannot read <{answer}>.")
    with suppress(CommandError):
        provider.call("judge", *batch)
    operation = Operation.objects.exclude(judge=None).get()
    kept = " ".join([operation.note, *operation.misses.values_list("detail", flat=True)])
    assert "Cannot read <[text of the request]>." in kept and "sleep" not in kept


def test_no_verdict_at_all_is_said_plainly(study, provider):
    provider.call("generate")
    provider.script = lambda body: Said("I would rather not say.")
    with pytest.raises(CommandError, match="every answer is unscored"):
        provider.call("judge")


@pytest.mark.parametrize("more", [(), ("--dry-run",)])
def test_calls_are_counted_with_no_lock_held(study, provider, monkeypatch, more):
    provider.call("generate")
    in_action, for_cases = [], Judging.for_cases

    def watched(*arguments):
        in_action.append(events.is_in_action())
        return for_cases(*arguments)

    monkeypatch.setattr(Judging, "for_cases", watched)
    assert "18 calls to make" in "".join(provider.call("judge", *more))
    assert in_action and not any(in_action)
