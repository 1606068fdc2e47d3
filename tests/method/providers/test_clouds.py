import sys

import pytest

from benchmark.providers import CLOUDS, clouds, connect
from benchmark.providers.calls import Busy, Settings, Stopped
from tests.cloud import cloud
from tests.method.providers.test_providers import HELLO, KEY
from tests.provider import Fails

__all__ = ["cloud"]
VERTEX = "/v1/projects/ward/locations/europe-west4"
PATHS = {
    "azure": "/openai/deployments/m/chat/completions?api-version=2025-04-01-preview",
    "azure-responses": "/openai/responses?api-version=2025-04-01-preview",
    "azure-anthropic": "/anthropic/v1/messages",
    "bedrock": "/model/m/invoke",
    "vertex": f"{VERTEX}/publishers/anthropic/models/m:rawPredict",
    "vertex-gemini": f"{VERTEX}/endpoints/openapi/chat/completions",
}
SIGNED = {
    "azure": "Bearer azure-token",
    "bedrock": "Credential=AKIDEXAMPLE/",
    "vertex": "Bearer google-token",
}
each_cloud = pytest.mark.parametrize("api", CLOUDS)


def client(cloud, api, key="", more=""):
    return connect(api, Settings("m", 50), base_url=cloud.address(api) + more, key=key)


@each_cloud
def test_a_cloud_is_called_with_the_machines_credentials_and_no_makers_key(cloud, api, monkeypatch, tmp_path):
    cloud.sign_in(monkeypatch, tmp_path)
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, KEY)
    assert client(cloud, api).send(HELLO).text == "Have you slept at all?"
    ((path, headers),) = cloud.calls
    assert path == PATHS[api]
    assert SIGNED[api.partition("-")[0]] in headers["Authorization"] and KEY not in str(headers)


@each_cloud
def test_a_key_needs_no_extra_and_without_one_the_extra_is_named(cloud, api, monkeypatch):
    for module in ("azure.identity", "boto3", "google.auth"):
        monkeypatch.setitem(sys.modules, module, None)
    client(cloud, api, KEY).send(HELLO)
    assert KEY in str(cloud.calls[0][1])
    with pytest.raises(Stopped, match=rf"pip install '\.\[{api.partition('-')[0]}\]'"):
        client(cloud, api)


@each_cloud
def test_missing_credentials_stop_the_work_and_say_how_to_sign_in(cloud, api):
    with pytest.raises(Stopped, match=f"No usable credentials for {CLOUDS[api].name}"):
        client(cloud, api).send(HELLO)
    assert not cloud.calls


@each_cloud
def test_a_clouds_errors_are_read_as_any_others(cloud, api):
    cloud.script = lambda body: Fails(429, body={"message": "Too many requests, please wait."})
    with pytest.raises(Busy, match="HTTP 429: Too many requests"):
        client(cloud, api, KEY).send(HELLO)


def test_azures_undated_api_takes_the_same_credentials(cloud, monkeypatch, tmp_path):
    cloud.sign_in(monkeypatch, tmp_path)
    client(cloud, "azure", more="/openai/v1").send(HELLO)
    ((path, headers),) = cloud.calls
    assert (path, headers["Authorization"]) == ("/openai/v1/chat/completions", "Bearer azure-token")


def test_azure_takes_batches(cloud):
    provider = client(cloud, "azure", KEY)
    assert dict(provider.batch_results(provider.submit_batch({"a": HELLO})))["a"].output_tokens == 20


@pytest.mark.parametrize(
    ("api", "environment", "address"),
    [
        ("bedrock", {"AWS_REGION": "eu-west-2"}, "https://bedrock-runtime.eu-west-2.amazonaws.com"),
        ("azure", {"AZURE_OPENAI_ENDPOINT": "https://a.openai.azure.com"}, "https://a.openai.azure.com"),
        ("azure-anthropic", {"ANTHROPIC_FOUNDRY_RESOURCE": "a"}, "https://a.services.ai.azure.com"),
        (
            "vertex",
            {"GOOGLE_CLOUD_PROJECT": "p", "CLOUD_ML_REGION": "global"},
            "https://aiplatform.googleapis.com/v1/projects/p/locations/global",
        ),
    ],
)
def test_the_usual_variables_give_an_address_of_the_clouds_own(api, environment, address):
    assert (clouds.usual_address(api, environment), clouds.usual_address(api, {})) == (address, "")
    assert CLOUDS[api].owns(address)


@pytest.mark.parametrize(
    ("api", "address"),
    [
        ("azure", "http://a.openai.azure.com"),
        ("azure", "https://a.openai.azure.com.example.test"),
        ("bedrock", "https://bedrock-runtime.s3.amazonaws.com"),
        ("vertex", "https://aiplatform.storage.googleapis.com"),
    ],
)
def test_an_address_that_anyone_can_hold_is_not_the_clouds_own(api, address):
    assert not CLOUDS[api].owns(address)
