"""Models on Azure, and Gemini on Vertex, through the OpenAI SDK's client for each."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

import openai
from openai.providers import vertex

from benchmark.formats.records import Json
from benchmark.providers import cloud_credentials, clouds
from benchmark.providers.calls import Request
from benchmark.providers.openai_api import ChatCompletions, OpenAI, Responses

AZURE_API_VERSION = "2025-04-01-preview"  # a dated one that has Responses and reasoning effort


class CloudOpenAI(OpenAI):
    cloud: ClassVar[clouds.Cloud]

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        with cloud_credentials.translated(self.cloud), super().translating_errors():
            yield


class Azure(CloudOpenAI):
    cloud = clouds.CLOUDS["azure"]

    def sdk_client(self, base_url: str, key: str) -> Callable[..., Any]:
        self.is_the_makers = True  # behind a gateway too
        tokens = None
        if not key:
            cloud_credentials.require_extra(self.cloud)
            tokens = cloud_credentials.azure_tokens("https://cognitiveservices.azure.com/.default")
        if base_url.endswith("/openai/v1"):  # the undated API, which the plain client speaks
            return partial(openai.OpenAI, base_url=base_url, api_key=tokens or key)
        return partial(
            openai.AzureOpenAI,
            azure_endpoint=base_url.removesuffix("/openai"),
            api_version=os.environ.get("OPENAI_API_VERSION") or AZURE_API_VERSION,
            api_key=key or None,
            azure_ad_token_provider=tokens,
        )


class AzureChatCompletions(Azure, ChatCompletions):
    pass


class AzureResponses(Azure, Responses):
    pass


class Gemini(CloudOpenAI, ChatCompletions):
    cloud = clouds.CLOUDS["vertex-gemini"]

    def sdk_client(self, base_url: str, key: str) -> Callable[..., Any]:
        if not key:
            cloud_credentials.require_extra(self.cloud)
        route = vertex(
            base_url=f"{base_url}/endpoints/openapi", token_provider=(lambda: key) if key else None
        )
        return partial(openai.OpenAI, provider=route)

    def full_body(self, request: Request) -> Json:
        model = self.settings.model  # Vertex wants its publisher first
        return super().full_body(request) | {"model": model if "/" in model else f"google/{model}"}


CLIENTS = {"azure": AzureChatCompletions, "azure-responses": AzureResponses, "vertex-gemini": Gemini}
