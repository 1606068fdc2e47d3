"""Azure, Bedrock and Vertex on loopback, with made-up credentials and the issuers of their tokens."""

import json
import os
import socket
import time
from urllib.parse import unquote, urlsplit

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.provider import Provider

_SETTINGS = ("AWS_", "AZURE_", "GOOGLE_", "CLOUD", "ANTHROPIC_", "OPENAI_", "IDENTITY_", "MSI_", "GCE_")


class Cloud(Provider):
    """`calls` has the path and the headers of each call to a model."""

    def __init__(self):
        super().__init__()
        self.calls, self.origin = [], self.url.removesuffix("/v1")

    def address(self, provider):
        return f"{self.url}/projects/ward/locations/europe-west4" if "vertex" in provider else self.origin

    def route(self, method, path, headers, raw):
        route = urlsplit(path).path
        if route == "/google-token":
            return 200, {"access_token": "google-token", "expires_in": 3600}, {}
        if route == "/azure-token":
            return 200, {"access_token": "azure-token", "expires_on": int(time.time()) + 3600}, {}
        if route.startswith(("/openai/files", "/openai/batches")):
            headers["x-api-key"] = headers["api-key"]
            return super().route(method, route.replace("/openai", "/v1"), headers, raw)
        self.calls.append((unquote(path), headers))
        return self.answer(
            "/messages" if route.endswith(("/invoke", ":rawPredict")) else route, json.loads(raw)
        )

    def sign_in(self, monkeypatch, folder):
        key = rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        account = {"type": "service_account", "client_email": "a@ward.test", "private_key": key.decode()}
        (folder / "google.json").write_text(
            json.dumps(account | {"token_uri": f"{self.origin}/google-token"})
        )
        for name, value in {
            "AWS_ACCESS_KEY_ID": "AKIDEXAMPLE",
            "AWS_SECRET_ACCESS_KEY": "made-up",
            "AWS_REGION": "eu-west-2",
            "AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential",
            "IDENTITY_ENDPOINT": f"{self.origin}/azure-token",
            "IDENTITY_HEADER": "made-up",
        }.items():
            monkeypatch.setenv(name, value)


@pytest.fixture
def cloud(monkeypatch, tmp_path):
    """Nobody is signed in, and no SDK may look for credentials anywhere but on loopback."""
    for name in list(os.environ):
        if name.startswith(_SETTINGS) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name, value in {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": tmp_path / "none",
        "AWS_SHARED_CREDENTIALS_FILE": tmp_path / "none",
        "BOTO_CONFIG": tmp_path / "none",
        "AWS_REGION": "eu-west-1",  # not as when signed in, since the SDK keeps a session for each region
        "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
        "GOOGLE_APPLICATION_CREDENTIALS": tmp_path / "google.json",
    }.items():
        monkeypatch.setenv(name, str(value))
    look_up, elsewhere = socket.getaddrinfo, []

    def only_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            elsewhere.append(host)
            raise OSError("Only loopback may be reached.")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    with Cloud() as cloud:
        yield cloud
    assert not elsewhere
