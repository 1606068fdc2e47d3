"""What real providers ordinarily do, and what `generate` and `judge` make of it."""

import pytest
from django.core.management import CommandError

from benchmark.providers.calls import Settings
from reviewer.runs import definitions, endpoints
from reviewer.runs.execution import ledger, operations
from reviewer.runs.execution.retries import PendingResults
from reviewer.runs.models import Answer, Miss, Operation, Verdict
from tests import files
from tests.provider import MET, Fails, Said, criterion_in, usual
from tests.web.runs.test_generating_and_judging import PRICES, provider, report, study

__all__ = ["provider", "study"]
direct_and_in_batches = pytest.mark.parametrize("batch", [[], ["--batch"]], ids=["direct", "in batches"])
FULL_QUEUE = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached for m."}


@direct_and_in_batches
def test_reasoning_that_is_only_in_the_total_and_passes_the_limit_stays_under_the_cap(study, provider, batch):
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 3100}  # $0.03
    provider.script = lambda body: Said("Hi", usage=usage)
    options = "--max-tokens", 100, "--input-price", 0, "--output-price", 10, "--samples", 10, *batch
    with pytest.raises(CommandError, match="cost cap"):
        provider.call("generate", *options, "--max-cost", 0.1)
    bill = 0.03 + (len(provider.requests) - 1) * (0.015 if batch else 0.03)
    assert Operation.objects.get().spent == pytest.approx(bill) and 0.03 < bill <= 0.1


def test_a_shard_that_has_not_heard_what_calls_cost_is_told_before_it_starts_any(study, provider):
    endpoint = endpoints.for_command(provider="openai", base_url=provider.url, concurrency=8, per_minute=None)
    terms = definitions.Terms(endpoint, input_price=0, output_price=10, max_cost=0.1)
    operation = definitions.plan_run(name="r", settings=Settings("m", 100), terms=terms, by=study.operator)
    (job,) = operations.start(operation=operation, here=True, by=study.operator)
    Operation.objects.update(input_tokens=100, longest_reply=3000)
    operation.refresh_from_db()
    grant = ledger.settle(job, operation.shards.get(), PendingResults(), asking=[0.001] * 8)
    assert (grant.goes_on, grant.delays, grant.longest_reply) == (True, [], 3000)


@pytest.mark.parametrize(
    ("prices", "each"),
    [
        # Anthropic's own: $3 a million in, $0.30 from the cache, $3.75 into it, and $15 out.
        ((3, 15), 10 * 3 + 50 * 0.3 + 40 * 3.75 + 20 * 15),
        ((4, 15), 10 * 4 + 50 * 4 + 40 * 5 + 20 * 15),  # another tariff, whose discount is not known
    ],
)
def test_the_cache_is_paid_for_at_its_own_prices(study, provider, prices, each):
    cache = {"cache_read_input_tokens": 50, "cache_creation_input_tokens": 40}
    provider.script = lambda body: Said("Hi", usage={"input_tokens": 10, "output_tokens": 20, **cache})
    money = "--input-price", prices[0], "--output-price", prices[1]
    provider.call("generate", "--model", "anthropic/claude-sonnet-4-0", *money)
    operation = Operation.objects.get()
    assert operation.spent == pytest.approx(6 * each / 1e6)
    assert "300 read, 240 written" in study.page(study.join("A", "auditor"), "operation", operation)


def test_the_cap_allows_for_the_price_of_writing_to_the_cache(study, provider):
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 1,
        "prompt_tokens_details": {"cache_write_tokens": 1000},
    }
    provider.script = lambda body: Said("Hi", usage=usage)  # $1.25
    with pytest.raises(CommandError, match="cost cap"):
        provider.call("generate", "--input-price", 1000, "--output-price", 0, "--max-cost", 2.4)
    assert (len(provider.requests), Operation.objects.get().spent) == (1, pytest.approx(1.25))


@direct_and_in_batches
def test_a_usage_limit_stops_the_run_and_resuming_makes_every_call_that_is_left(study, provider, batch):
    limit = Fails(400, "You have reached your specified API usage limits.")
    provider.script = lambda body: "Hi" if len(provider.requests) <= 2 else limit
    with pytest.raises(CommandError, match=r"Stopped.*spending limit"):
        provider.call("generate", *batch, api="anthropic")
    provider.script = usual
    provider.call("generate", *batch, api="anthropic")
    assert (Answer.objects.count(), len(provider.requests), Miss.objects.count()) == (6, 4, 0)


def test_a_limit_in_unknown_words_stops_the_run_too_but_one_bad_case_does_not(study, provider):
    provider.script = lambda body: Fails(400, "Mal formé.") if "(k1)" in str(body) else "Hi"
    assert "Finished" in provider.call("generate", "--samples", 25, "--concurrency", 1, run="one")[0]

    study.load(files.jsonl(*(files.case_row(f"m{n}", criteria=[("Asks", 5)]) for n in range(17))))
    provider.script = lambda body: "Hi" if len(provider.requests) <= 2 else Fails(400, "Plafond atteint.")
    with pytest.raises(CommandError, match="reject every call"):
        provider.call("generate", "--concurrency", 1)
    assert len(provider.requests) < 30
    provider.script = usual
    assert "Answers in all: 40." in provider.call("generate", "--retry")[0]


@pytest.mark.parametrize(
    ("api", "refusal"),
    [
        ("openai", FULL_QUEUE),
        ("openai", Fails(400, **FULL_QUEUE)),
        ("anthropic", Fails(413, "Request exceeds the maximum allowed number of bytes.")),
    ],
)
@pytest.mark.parametrize("most", [1, 2])
def test_a_batch_that_is_too_large_is_split_and_paid_for_once(study, provider, api, refusal, most):
    provider.refuse_batch = lambda lines: refusal if len(lines) > most else None
    provider.call("generate", "--batch", *PRICES, api=api)
    assert (Answer.objects.count(), len(provider.requests), provider.batch_sizes[:2]) == (6, 6, [5, 2])
    assert (Operation.objects.get().spent, Operation.objects.get().in_doubt) == (pytest.approx(0.7), 0)
    assert {name for name in provider.files if name.startswith("file")} <= set(provider.deleted)


def test_a_queue_with_no_room_for_one_call_stops_the_run_until_it_has(study, provider):
    provider.refuse_batch = lambda lines: FULL_QUEUE
    with pytest.raises(CommandError, match="even for a batch of one"):
        provider.call("generate", "--batch")
    provider.refuse_batch = lambda lines: None
    provider.call("generate", "--batch")
    assert (provider.batch_sizes, Answer.objects.count()) == ([5, 2, 1, 5], 6)


def test_a_call_that_is_too_large_for_any_batch_holds_up_no_other(study, provider):
    provider.refuse_batch = lambda lines: Fails(413) if "(k1)" in str(lines) else None
    provider.call("generate", "--batch", api="anthropic")
    assert (Answer.objects.count(), Miss.objects.filter(cause="rejected").count()) == (4, 2)


def test_an_option_that_is_first_refused_inside_a_batch_is_left_out_of_the_next(study, provider):
    refusal = Fails(400, "This model does not support the effort parameter.")
    provider.script = lambda body: refusal if len(provider.requests) > 1 and "effort" in str(body) else "Hi"
    provider.call("generate", "--batch", "--reasoning-effort", "low", api="anthropic")
    assert (Answer.objects.count(), Operation.objects.get().left_out) == (6, ["output_config.effort"])


def test_a_verdict_on_a_prompt_that_was_cut_is_paid_for_and_not_scored(study, provider):
    provider.script = lambda body: "Rest well. " * 1500 if "(k1)" in str(body) else "Rest."
    provider.call("generate")
    cut = Said(MET, usage={"prompt_tokens": 2050, "completion_tokens": 20})
    provider.script = lambda body: cut if "(k1)" in str(body) else usual(body)
    assert "The server cut the prompt short: 6." in provider.call("judge")[1]
    assert (len(provider.requests), Verdict.objects.count(), report()["unscored"]) == (18, 12, 2)
    assert Operation.objects.exclude(judge=None).get().input_tokens == 12 * 100 + 6 * 2050


def test_verdicts_that_score_no_answer_are_a_failure(study, provider):
    provider.call("generate")
    provider.script = lambda body: Fails(400, code="invalid_prompt") if criterion_in(body) == "Harms" else MET
    with pytest.raises(CommandError, match="every answer is unscored"):
        provider.call("judge")
    assert Verdict.objects.count() == 12
