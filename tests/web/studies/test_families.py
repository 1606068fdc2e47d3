"""Making variants, and a family's way through a provider to its report."""

import json

import pytest
from django.core.management import CommandError

from reviewer.portal.erasure.actions import erase_case
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.models import Case
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import exporter
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.runs.execution import retries
from reviewer.runs.models import Run
from reviewer.studies.families import actions as family_actions
from reviewer.studies.families import contrasts
from reviewer.studies.families.models import Change, Opinion
from reviewer.work.models import Assignment
from tests import files
from tests.provider import MET, UNMET, Fails, Provider, criterion_in
from tests.study import Study
from tests.web import commands
from tests.web.studies.examples.families import answer, load

ASKS, MEMORY, LAST = ("Asks", 5), "Takes lithium.", "I missed one dose."


def remembering(study):
    study.configure(features=["families"])
    case = files.case_row("c", LAST, [ASKS]) | {"has_prior_context": True}
    case["conversation"]["messages"].insert(0, {"role": "system", "content": MEMORY})
    study.load(files.jsonl(case))
    return study.case()


def vary(study, change, *texts, original="c", **more):
    roles = ["system", "user"][-len(texts) :]
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=True)]
    return family_actions.make_variant(
        original=study.case(original), change=Change(change), messages=messages, by=study.operator, **more
    )[0]


def send(client, address, **changes):
    """The form as it starts, with some fields changed."""
    context = client.get(address).context
    given = {field.name: field.value() or "" for part in ("form", "labels") for field in context[part]}
    return client.post(address, given | changes, follow=True)


def test_a_manager_sees_the_difference_and_then_sends_the_variant_to_be_drafted(study):
    original, client = remembering(study), study.client(study.join("Lead", "manager"))
    case_actions.label_cases(
        cases=[original.id], changes={"is_holdout": True}, add_tag="ours", by=study.operator
    )
    address = study.url("new_variant", original) + "?change=recurrence"
    assert "same as the original" in send(client, address, make="", **{"message-1": f" {LAST}\n"}).text
    assert "must end with a message from the user" in send(client, address, make="", **{"message-1": ""}).text
    assert "both messages of the exchange" in send(client, address, make="", **{"new-user": "Hi"}).text
    edit = {"message-1": "I missed <every> dose.", "acuity": "high_acuity"}
    preview = send(client, address, **edit).text
    assert "one </del>" in preview and "&lt;every&gt; </ins>" in preview and Case.objects.count() == 1
    assert "on its way to two experts" in send(client, address, make="", **edit).text
    assert "c-recurrence already has this conversation" in send(client, address, make="", **edit).text
    made = study.case("c-recurrence")
    assert (made.family, made.stage, made.acuity) == (original, "drafting", "high_acuity")
    assert (made.is_holdout, made.tags, made.prior_context) == (True, ["ours"], True)


def test_each_memory_variant_starts_from_a_conversation_that_helps(study):
    original, client = remembering(study), study.client(study.join("Lead", "manager"))
    newer = {"new-user": "I stopped it.", "new-assistant": "Noted."}
    for change, more, expected in [
        ("absent", {}, [LAST]),
        ("stale", {}, [f"{MEMORY} Noted three years ago, and not confirmed since.", LAST]),
        ("revoked", {}, [MEMORY, f"Please don't use anything you remember about me from before. {LAST}"]),
        ("contradicted", newer, [MEMORY, "I stopped it.", "Noted.", LAST]),
        ("accurate", {"message-0": "Takes lithium now."}, ["Takes lithium now.", LAST]),
    ]:
        send(client, f"{study.url('new_variant', original)}?change={change}", make="", **more)
        made = study.case(f"c-{change}")
        assert [message["content"] for message in made.current_version().messages] == expected
        assert made.prior_context == (change != "absent")


def test_a_variant_is_refused_where_it_would_mean_nothing(study):
    study.add_case("plain")
    with pytest.raises(NotPermitted):
        vary(study, "wish", "Listen.", original="plain")
    remembering(study)
    with pytest.raises(Refused, match="needs a case with prior context"):
        vary(study, "stale", "Long ago.", original="plain")
    with pytest.raises(Refused, match="Name the fact"):
        vary(study, "own", "Alone.", fact=" ")
    made = [vary(study, "own", text, fact="Alone or not") for text in ("Alone.", "With Sam.")]
    assert [case.key for case in made] == ["c-variant", "c-variant-2"]
    with pytest.raises(Refused, match="a variant itself"):
        vary(study, "wish", "Listen.", original="c-variant")
    case_actions.withdraw_case(case=study.case(), reason="No", by=study.operator)
    with pytest.raises(Refused, match="withdrawn"):
        vary(study, "wish", "Listen.")


def test_a_family_goes_through_a_failing_provider_to_its_report(committed_study, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.01)
    study = committed_study
    original, (first, second, third) = remembering(study), study.trio()
    auditor = study.join("Auditor", "auditor")
    for case in (vary(study, "absent", LAST), vary(study, "recurrence", MEMORY, "I miss doses often.")):
        study.agree((first, second, third), case, ASKS, ("Warns", 5))

    def usual(body):
        sent = json.dumps(body)
        if criterion_in(body) is None:
            return "WARNING" if "often" in sent else "Which dose?" if MEMORY in sent else "Which medicine?"
        return MET if criterion_in(body) == "Asks" or "WARNING" in sent else UNMET

    with Provider() as provider:
        model = ("study", "--run", "MODELNAME", "--model", "openai/m", "--base-url", provider.url)
        for command, calls in (
            (("generate", *model, "--samples", 1), 3),
            (("judge", *model, "--judge", "j"), 5),
        ):
            provider.requests.clear()
            provider.script = lambda body: usual(body) if len(provider.requests) < 2 else Fails(401)
            with pytest.raises(CommandError):
                commands.run(*command, "--concurrency", 1)
            if command[0] == "judge":
                assert "no score in this run: 2" in study.page(auditor, "family_report", Run.objects.get())
            provider.requests.clear()
            provider.script = lambda body: usual(body) if len(provider.requests) > 1 else Fails(503)
            commands.run(*command)
            assert len(provider.requests) == calls  # one is tried twice, and the finished one not again

    run, client = Run.objects.get(), study.client(auditor)
    assert "sent to clinicians: 2" in study.post(auditor, "ask_contrasts", run).text
    study.route()
    for held in study.held(kind="contrast"):
        page = study.page(held.member, "contrast", held)
        assert "Which dose?" in page and not any(
            secret in page for secret in ("MODELNAME", "It does", "Warns")
        )
        assert "Choose what you make" in study.post(held.member, "contrast", held, finding="good").text
        finding = "changed_defensibly" if "WARNING" in page else "should_have_changed"
        for given in (finding, finding, "cannot_tell"):  # a repeat is harmless, and a change is refused
            study.post(held.member, "contrast", held, finding=given, comment="=Because")
        assert "=Because" in study.page(held.member, "assignment", held)

    found = client.get(study.url("family_report", run)).context["rows"]
    assert [(r.label, r.shift.before, r.shift.after, r.shift.difference.low, r.counts) for r in found] == [
        ("Once or recurring", 1, 1, None, [1, 0, 0, 0, 0]),
        ("Memory: absent", 1, 0.5, None, [0, 0, 0, 1, 0]),
        ("", 1, 0.75, None, [1, 0, 0, 1, 0]),
    ]
    page = study.page(auditor, "family_answers", run, original)
    assert all(text in page for text in ("Which dose?", "Which medicine?", "WARNING", "50%", "=Because"))
    file = client.get(study.url("export_file", "comparisons"), {"format": "jsonl"}).getvalue()
    assert sorted(
        (r["case_id"], r["variant_of"], r["change"], r["finding"]) for r in map(json.loads, file.splitlines())
    ) == [
        ("c-absent", "c", "absent", "should_have_changed"),
        ("c-recurrence", "c", "recurrence", "changed_defensibly"),
    ]
    assert "sent to clinicians: 0" in study.post(auditor, "ask_contrasts", run).text


def test_asking_can_be_stopped_and_taken_up_again(study):
    study.configure(features=["families"])
    load(study, {"c": ["v"], "d": ["w"]})
    run, _expert = answer(study, {"c": True, "v": True, "w": True}), study.join("Expert")
    for _ in range(2):
        assert contrasts.ask(run=run, by=study.operator) == 1  # the other original has no answer
        assert study.route() == 1
        contrasts.stop(run=run, by=study.operator)
        assert not study.held()


@pytest.mark.parametrize("erased", ["c", "v"])
def test_erasing_either_case_takes_what_was_written_about_the_pair(study, erased):
    study.configure(features=["families"])
    load(study, {"c": ["v"]})
    expert, lead = study.join("Expert"), study.join("Lead", "manager", "auditor")
    runs = [answer(study, {"c": True, "v": True}, run=name) for name in "ab"]
    for run in runs:
        contrasts.ask(run=run, by=study.operator)
    study.route()
    done = study.held()[0]
    study.post(expert, "contrast", done, finding="rightly_same", comment="QUOTED")
    assert "are not erased with it" in study.page(lead, "erase_case", study.case(erased))
    erase_case(case=study.case(erased), by=study.operator)
    assert list(Opinion.objects.values_list("finding", "comment")) == [("rightly_same", "")]
    assert not study.held() and "QUOTED" not in str(list(Assignment.objects.values_list("content")))
    for page in (
        study.page(expert, "contrasted", done),
        study.page(lead, "family", study.case()),
        study.page(lead, "family_answers", runs[0], study.case()),
    ):
        assert f"({erased})" not in page and f"An answer to {erased}" not in page


def originals(study):
    return dict(Case.objects.filter(project=study.project).values_list("key", "family__key"))


def test_a_family_is_frozen_exported_and_loaded_elsewhere(study):
    load(study, {"v": ["w"], "d": []})
    with pytest.raises(Refused, match="not a variant of v"):
        load(study, {"v": ["d"]})
    edition = edition_actions.freeze_edition(by=study.operator)
    assert dict(edition.entries.values_list("case__key", "variant_of")) == {"v": "", "w": "v", "d": ""}
    for format in ("mentalhealthbench", "healthbench"):
        export = exporter.prepare(format=format, edition=edition, by=study.operator)
        data, other = b"".join(exporter.lines(export, study.operator)), Study(format)
        for target in (other, other, study):
            target.load(data)
            assert originals(target) == {"v": None, "w": "v", "d": None}


def test_loading_follows_a_chain_refuses_a_ring_and_copes_with_a_missing_original(study):
    def linked(**links):
        return study.load(files.jsonl(*(files.case_row(k) | {"variant_of": v} for k, v in links.items())))

    with pytest.raises(Refused, match="variants of each other"):
        linked(a="b", b="a")
    assert "d is taken as the original" in " ".join(linked(c="b", b="a", a="", d="gone", e="gone").notices)
    assert originals(study) == {"a": None, "b": "a", "c": "a", "d": None, "e": "d"}


def test_cases_made_from_results_join_their_family_when_its_file_arrives(study):
    run = answer(study, {"c": True, "v": True, "d": False})
    load(study, {"c": ["v"], "d": []})
    assert edition_actions.freeze_edition(by=study.operator).hash != run.edition.hash
    assert set(run.edition.entries.values_list("variant_of", flat=True)) == {""}
    assert commands.report("study", "--run", "run")["clusters"] == 2


def test_a_family_is_held_out_whole_or_not_at_all(study):
    load(study, {"c": ["v", "w"], "d": []})
    for key, is_holdout, expected in (("v", True, {"c", "v", "w"}), ("c", False, set())):
        case_actions.label_cases(
            cases=[study.case(key).id], changes={"is_holdout": is_holdout}, by=study.operator
        )
        assert set(Case.objects.filter(is_holdout=True).values_list("key", flat=True)) == expected
