"""Anthropic's models on Bedrock, Vertex and Azure, through its SDK's client for each."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

import anthropic

from benchmark.providers import cloud_credentials, clouds
from benchmark.providers.anthropic_api import Messages
from benchmark.providers.calls import Stopped


class CloudMessages(Messages):
    cloud: ClassVar[clouds.Cloud]

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        with cloud_credentials.translated(self.cloud), super().translating_errors():
            yield


class Bedrock(CloudMessages):
    cloud = clouds.CLOUDS["bedrock"]

    def sdk_client(self, base_url: str, key: str) -> Callable[..., Any]:
        region = clouds.aws_region(base_url, os.environ)
        # The SDK would read this itself, and errors would then not be cleared of it.
        key = self._key = key or os.environ.get("AWS_BEARER_TOKEN_BEDROCK", "")
        if not key:
            cloud_credentials.require_extra(self.cloud)
        if not key and not region:
            raise Stopped("The address names no AWS region, so set AWS_REGION where Consilium runs.")
        return partial(anthropic.AnthropicBedrock, base_url=base_url, aws_region=region, api_key=key or None)


class Vertex(CloudMessages):
    cloud = clouds.CLOUDS["vertex"]

    def sdk_client(self, base_url: str, key: str) -> Callable[..., Any]:
        root, project, region = clouds.vertex_parts(base_url)
        if not key:
            cloud_credentials.require_extra(self.cloud)
        return partial(
            anthropic.AnthropicVertex,
            base_url=root,
            project_id=project,
            region=region,
            access_token=key or None,
        )


class Foundry(CloudMessages):
    cloud = clouds.CLOUDS["azure-anthropic"]

    def sdk_client(self, base_url: str, key: str) -> Callable[..., Any]:
        root = base_url.removesuffix("/messages").removesuffix("/v1").removesuffix("/anthropic")
        make = partial(anthropic.AnthropicFoundry, base_url=f"{root}/anthropic")
        if key:
            return partial(make, api_key=key)
        cloud_credentials.require_extra(self.cloud)
        tokens = cloud_credentials.azure_tokens("https://ai.azure.com/.default")
        return partial(make, azure_ad_token_provider=tokens)


CLIENTS = {"bedrock": Bedrock, "vertex": Vertex, "azure-anthropic": Foundry}
