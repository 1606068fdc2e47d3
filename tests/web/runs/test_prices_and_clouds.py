"""Prices from the list, levels of effort, and endpoints in a cloud, from commands and pages."""

import pytest
from django.core.management import CommandError

from reviewer.runs.models import Answer, Endpoint, Operation
from tests.cloud import cloud
from tests.web import commands
from tests.web.runs.test_endpoints import admin, save, tried
from tests.web.runs.test_generating_and_judging import provider, study

__all__ = ["admin", "cloud", "provider", "study"]
MINI = "--model", "openai/gpt-4o-mini"  # OpenAI's price: $0.15 a million tokens in, and $0.60 out


def test_a_command_suggests_listed_prices_and_counts_at_them_only_once_confirmed(study, provider):
    out, err = provider.call("generate", *MINI)
    assert "no prices given" in err and "$0.15 a million tokens in" in err and "Spent" not in out
    with pytest.raises(CommandError, match=r"\$0.60 out.*--listed-prices"):
        provider.call("generate", *MINI, "--max-cost", 1, run="capped")
    provider.call("generate", *MINI, "--max-cost", 1, "--listed-prices", run="capped")
    assert Operation.objects.get(run__name="capped").spent == pytest.approx(6 * (100 * 0.15 + 20 * 0.6) / 1e6)


def test_prices_that_someone_gave_come_before_the_lists(study, provider):
    provider.call("generate", *MINI, "--input-price", 1, "--output-price", 2)
    assert "$1.00 in, and $2.00 out" in provider.call("generate", *MINI, "--listed-prices", run="again")[1]


@pytest.mark.parametrize(("sent", "stored"), [((0.15, 0.5), (0.15, 0.5)), (("", ""), (None, None))])
def test_a_page_fills_in_listed_prices_and_starting_confirms_what_is_sent(study, provider, sent, stored):
    auditor = study.join("A", "auditor")
    team = Endpoint.objects.create(name="team", provider="openai", base_url=provider.url)
    study.post(auditor, "generate", endpoint=team.id, model="gpt-4o-mini", samples=1, max_tokens=5)
    operation = Operation.objects.get(input_price=None)
    page = study.page(auditor, "operation", operation)
    assert "nobody has confirmed" in page and 'value="0.15"' in page and 'value="0.6"' in page
    study.post(auditor, "operation", operation, input_price=sent[0], output_price=sent[1], max_cost="")
    assert Operation.objects.values_list("state", "input_price", "output_price").get() == ("running", *stored)


def test_a_level_of_effort_that_anthropic_lacks_is_refused_by_the_form_and_still_runs_as_a_command(
    study, provider
):
    team = Endpoint.objects.create(name="team", provider="anthropic", base_url=provider.url)
    fields = {"endpoint": team.id, "model": "m", "samples": 1, "max_tokens": 5, "reasoning_effort": "minimal"}
    assert "levels are: low, medium" in study.post(study.join("A", "auditor"), "generate", **fields).text
    out, err = provider.call("generate", "--reasoning-effort", "minimal", api="anthropic")
    assert "Answers in all: 6" in out and "levels of effort are low" in err


def generate(*more):
    return commands.run("generate", "study", "--run", "r", "--samples", 1, *more)


def test_a_command_finds_its_cloud_from_the_usual_variables(study, cloud, monkeypatch, tmp_path):
    with pytest.raises(CommandError, match="Give an address like"):
        generate("--model", "vertex/claude")
    monkeypatch.setenv("ANTHROPIC_VERTEX_BASE_URL", cloud.url)
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "ward")
    monkeypatch.setenv("CLOUD_ML_REGION", "europe-west4")
    with pytest.raises(CommandError, match="cannot send batches to Vertex"):
        generate("--model", "vertex/claude", "--batch")
    with pytest.raises(CommandError, match="No usable credentials"):
        generate("--model", "vertex/claude")
    cloud.sign_in(monkeypatch, tmp_path)
    generate("--model", "vertex/claude")
    assert Answer.objects.count() == 3


def test_an_endpoint_that_was_named_after_a_cloud_keeps_its_name(study, provider):
    Endpoint.objects.create(name="azure", provider="openai", base_url=provider.url)
    generate("--model", "azure/m")
    assert len(provider.requests) == 3


def test_the_servers_own_credentials_go_to_no_address_that_an_administrator_makes_up(
    admin, cloud, monkeypatch, tmp_path
):
    cloud.sign_in(monkeypatch, tmp_path)
    # The same server, under a name that is known neither as Azure's nor as loopback.
    azure = {"provider": "azure", "base_url": cloud.origin.replace("127.0.0.1", "127.1")}
    assert "go only to Azure" in save(admin, cloud, **azure).text
    save(admin, cloud, **azure, key_variable="UNSET_KEY")
    assert "go only to Azure" in tried(admin) and not cloud.calls
    save(admin, cloud, Endpoint.objects.get().id, **azure | {"base_url": cloud.origin})
    assert "It works." in tried(admin)
