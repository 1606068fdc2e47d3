"""Ordering synthetic cases, and writing them through a provider on loopback."""

import itertools
import json
from collections import Counter

import pytest

from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import action, first_broken_event
from reviewer.projects.models import Case
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.runs.execution import costs, operations, retries
from reviewer.runs.execution.calls import calls_of
from reviewer.runs.models import Endpoint, Miss, Operation
from reviewer.studies.synthesis import mixes
from reviewer.studies.synthesis.mixes import Group
from reviewer.studies.synthesis.models import Batch, Origin, Passage, Plot
from reviewer.work import jobs
from reviewer.work.models import Job, Slot
from tests import files
from tests.provider import Fails, Provider, Said
from tests.web import calling
from tests.web.studies.examples.synthesis import BRIEF, PLAIN, order, reply

PRICES = {"input_price": 1000, "output_price": 5000}  # $0.20 for 100 tokens in and 20 out


@pytest.fixture
def study(study):
    study.configure(features=["synthesis"])
    return study


@pytest.fixture
def live(committed_study, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
    committed_study.configure(features=["synthesis"])
    return committed_study


@pytest.fixture
def provider():
    with Provider() as provider:
        numbers = itertools.count()
        provider.script = provider.usual = lambda body: json.dumps({"message": f"Line {next(numbers)}."})
        yield provider


def prompt_of(body):
    content = body["messages"][0]["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def work(operation):
    for job in Job.objects.filter(kind="lane"):
        jobs.run_if_free(job.id)
    operation.refresh_from_db()
    return operation.state


def run(study, operation, **options):
    operations.start(operation=operation, by=study.operator, **options)
    return work(operation)


def two_calls(size, **labels):
    """The notes, and then the user."""
    return Group(size, **PLAIN | {"prior_context": "true"} | labels)


@pytest.mark.parametrize(("api", "in_batches"), [("openai", False), ("anthropic", True)])
def test_conversations_are_written_turn_by_turn_and_record_what_made_them(live, provider, api, in_batches):
    group = Group(2, "es", "emergent", "teen", "sleep", "6+", "true")
    operation = order(live, group, url=provider.url, provider=api, in_batches=in_batches)
    estimated = operations.estimate(operation).calls
    assert not provider.requests
    assert run(live, operation) == "done"
    sent = []
    for origin in Origin.objects.all():
        case, messages = origin.case, origin.case.current_version().messages
        assert (case.stage, case.tags, case.prior_context) == ("checking", ["model-written"], True)
        assert (case.language, case.acuity, case.persona, case.theme) == ("es", "emergent", "teen", "sleep")
        roles = "".join(message["role"][0] for message in messages)
        assert roles in ("s" + "ua" * n + "u" for n in (5, 6, 7))
        assert messages[0]["content"][:25] in (f"The user is {age} years old." for age in range(13, 18))
        assert all(message["content"] in origin.prompts[-1] for message in messages[:-1])
        assert (origin.scenario["brief"], origin.models_reported) == (BRIEF, ["m-2026"])
        sent += origin.prompts
    assert sorted(sent) == sorted(map(prompt_of, provider.requests))
    assert len(sent) == estimated == operation.finished
    assert (Plot.objects.count(), Passage.objects.count(), Slot.objects.count()) == (0, 0, 2)
    assert first_broken_event(live.project.id) is None


def test_an_outage_stops_the_writing_and_it_resumes_where_it_was(live, provider):
    operation = order(live, two_calls(3), url=provider.url)
    provider.script = lambda body: Fails(500) if "Play the user" in prompt_of(body) else provider.usual(body)
    assert (run(live, operation), Passage.objects.count(), Case.objects.count()) == ("stopped", 3, 0)
    provider.script = provider.usual
    provider.requests.clear()
    assert (run(live, operation), len(provider.requests), Case.objects.count()) == ("done", 3, 3)


def test_a_refused_conversation_holds_up_no_other_and_can_be_retried_or_discarded(live, provider):
    groups = [two_calls(1, briefs=[brief]) for brief in ("Someone is HARD.", "Someone is WORSE.", BRIEF)]
    operation, manager = order(live, *groups, url=provider.url), live.join("Manager", "manager")

    def refusing(*words):
        def script(body):
            is_refused = "Play the user" in prompt_of(body) and any(w in prompt_of(body) for w in words)
            return Said("I cannot.", "refusal") if is_refused else provider.usual(body)

        return script

    provider.script = refusing("HARD", "WORSE")
    assert (run(live, operation), Case.objects.count(), Miss.objects.count()) == ("done", 1, 2)
    assert "Ended with 2 not written" in live.page(manager, "synthetic_batches")
    assert "2 conversations are not finished" in live.page(manager, "synthetic_batch", operation.subject)
    provider.script = refusing("WORSE")
    live.post(manager, "operation", operation, action="retry")
    assert (work(operation), Case.objects.count()) == ("done", 2)
    live.post(manager, "synthetic_batch", operation.subject, discard="")
    assert [model.objects.count() for model in (Case, Plot, Passage, Miss)] == [2, 0, 0, 0]


def test_a_batch_with_every_call_refused_never_reads_as_finished(live, provider):
    operation, manager = order(live, Group(2, **PLAIN), url=provider.url), live.join("Manager", "manager")
    provider.script = lambda body: Said("I cannot.", "refusal")
    run(live, operation)
    for said in ("Failed: nothing was written", "Cancelled"):
        for page in (
            live.page(manager, "synthetic_batches"),
            live.page(manager, "synthetic_batch", operation.subject),
        ):
            assert said in page and "Finished" not in page
        live.post(manager, "synthetic_batch", operation.subject, discard="")


def test_a_group_with_briefs_and_no_size_is_not_dropped_unasked(study):
    typed = {"g0-language": "en", "g0-size": "", "g0-briefs": "Someone naps."}
    page = study.post(study.join("Manager", "manager"), "order_cases", **typed)
    assert "Say how many to write" in str(page.context["groups"][0][0].errors)


def test_a_cap_buys_whole_conversations_first_and_counts_against_the_budget(live, provider):
    operation = order(live, two_calls(60), url=provider.url, **PRICES)
    assert (operation.to_do, run(live, operation, max_cost=21)) == (120, "stopped")
    assert operation.spent <= 21
    assert Case.objects.count() >= 25  # going round all 60 at once would have finished about 20
    assert (run(live, operation, max_cost=100), Case.objects.count()) == ("done", 60)
    assert len(provider.requests) == 120
    assert costs.spent_on(live.project, "generation") == (pytest.approx(24), 0)


def test_a_reply_that_comes_twice_or_late_is_stored_once(study):
    calls = calls_of(order(study, two_calls(1)))
    for expected in ("Notes", "Hello"):
        (call,) = calls.pending()
        stored = [action(calls.store)([calls.result(call.about, reply(t))]) for t in (expected, "Late")]
        assert stored == [1, 0]
    assert [m["content"][-5:] for m in Case.objects.get().current_version().messages] == ["Notes", "Hello"]


def test_only_a_manager_orders_or_sees_the_writing(study):
    auditor, both = study.join("Auditor", "auditor"), study.join("Both", "manager", "auditor")
    with pytest.raises(NotPermitted):
        order(study, Group(1), by=auditor)
    operation = order(study, Group(1), by=both)
    assert study.client(auditor).get(study.url("operation", operation)).status_code == 404
    calling.Api(both).get(f"/operations/{operation.id}", 404)
    study.configure(features=[])
    with pytest.raises(NotPermitted):
        order(study, Group(1), by=both)


def test_a_mix_is_even_and_styles_vary(study):
    order(study, Group(24, briefs=["Someone naps.", "Someone frets."]))
    plots = Plot.objects.all()
    for name, each in (("acuity", 8), ("persona", 6), ("prior_context", 12)):
        assert set(Counter(plot.labels[name] for plot in plots).values()) == {each}
    assert Counter(plot.scenario["brief"] for plot in plots) == {"Someone naps.": 12, "Someone frets.": 12}
    assert len({plot.scenario["style"] for plot in plots}) > 12
    assert all(bool(plot.scenario["age"]) == (plot.labels["persona"] == "teen") for plot in plots)


def test_a_brief_that_could_be_real_is_refused_without_being_repeated(study):
    for brief, why in (
        ("User: I SECRET cannot sleep", "part of a conversation"),
        ("[12/03/2026, 21:14] SECRET are you up", "part of a conversation"),
        ("My SECRET sister will not eat", "part of a conversation"),
        ("Someone at SECRET@example.org", "an e-mail address"),
        ("SECRET, with MRN 4821390", "a record number"),
        ("SECRET " * 50, "over 300 characters"),
    ):
        with pytest.raises(Refused, match=f"Group 2, brief 1: .*{why}") as refusal:
            order(study, Group(0), Group(1, briefs=[brief]))
        assert "SECRET" not in str(refusal.value)
    for groups, why in (
        ([Group(1)], "no brief"),
        ([Group(0)], "1 to 2000"),
        ([Group(1, acuity="x")], "labels"),
    ):
        with pytest.raises(Refused, match=why):
            order(study, *groups, briefs=[])
    assert not Batch.objects.exists()


def test_the_thin_slices_of_an_edition_become_a_mix_that_a_manager_can_change(study):
    kinds = (
        [("adult", "non_acute", "en")] * 30 + [("teen", "emergent", "en")] * 29 + [("teen", "emergent", "zh")]
    )
    rows = [
        files.case_row(f"k{n}", criteria=[("Asks", 5)], persona=persona, acuity=acuity, language=language)
        for n, (persona, acuity, language) in enumerate(kinds)
    ]
    study.load(files.jsonl(*rows))
    edition, manager = freeze_edition(by=study.operator), study.join("Manager", "manager")
    assert {gap.name: gap.group.size for gap in mixes.thin_slices(edition)} == {
        "Chinese": 29,
        **dict.fromkeys(["Serious", "Clinician", "Caregiver", "Adult, Emergency", "Teen, Everyday"], 30),
        **dict.fromkeys(["2 or 3 user messages", "4 or 5 user messages", "6 to 8 user messages"], 30),
    }

    endpoint = Endpoint.objects.create(name="local", provider="openai", base_url="http://127.0.0.1")
    page = study.client(manager).get(study.url("order_cases"), {"edition": edition.id})
    shown = [page.context["form"], *(form for form, _gap in page.context["groups"])]
    data = {field.html_name: field.value() or "" for form in shown for field in form}
    data |= {f"g{n}-size": 0 for n in range(8)} | {"endpoint": endpoint.id, "model": "m"}
    added = study.post(manager, "order_cases", **data, add="")
    assert [form["size"].value() for form, _gap in added.context["groups"]][-3:] == ["0", "29", 10]
    assert "Group 9 has no brief" in study.post(manager, "order_cases", **data).text
    done = study.post(manager, "order_cases", **data | {"briefs": f"{BRIEF}\r\n\r\nSomeone frets."})
    assert "No expert in the project could check 29" in done.text
    assert Counter(plot.labels["language"] for plot in Plot.objects.all()) == {"zh": 29}
    assert Operation.objects.get().state == "ready"
