"""Azure, Bedrock and Vertex: their addresses, and which of those their credentials may go to.

`cloud_anthropic` and `cloud_openai` have the clients.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

_AWS_REGION = r"[a-z]{2}(?:-[a-z]+)+-\d+"
_VERTEX_ADDRESS = re.compile(r"(?P<root>.+)/projects/(?P<project>[\w.:-]+)/locations/(?P<region>[a-z0-9-]+)")


@dataclass(frozen=True)
class Cloud:
    """`extra` installs `modules`, which sign in without a key. `seller` is its name in the price list."""

    name: str
    extra: str
    modules: tuple[str, ...]
    seller: str
    own_hosts: str
    example: str
    how_to_sign_in: str
    key_variable: str = ""
    has_batches: bool = False

    def owns(self, base_url: str) -> bool:
        parts = urlsplit(base_url)
        return parts.scheme == "https" and bool(re.fullmatch(self.own_hosts, parts.hostname or ""))


def _azure(name: str, example: str, key_variable: str, *, has_batches: bool) -> Cloud:
    return Cloud(
        name=name,
        extra="azure",
        modules=("azure.identity",),
        seller="azure",
        own_hosts=r"[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
        example=example,
        how_to_sign_in="Give a key, or sign in with “az login”, a managed identity or a service principal.",
        key_variable=key_variable,
        has_batches=has_batches,
    )


_AZURE_OPENAI = _azure("Azure", "https://NAME.openai.azure.com", "AZURE_OPENAI_API_KEY", has_batches=True)
_VERTEX = Cloud(
    name="Vertex",
    extra="vertex",
    modules=("google.auth", "requests"),
    seller="google",
    own_hosts=r"([a-z0-9-]+-)?aiplatform(\.[a-z0-9-]+\.rep)?\.googleapis\.com",
    example="https://REGION-aiplatform.googleapis.com/v1/projects/PROJECT/locations/REGION",
    how_to_sign_in="Run “gcloud auth application-default login”, or set GOOGLE_APPLICATION_CREDENTIALS.",
)
CLOUDS = {
    "azure": _AZURE_OPENAI,
    "azure-responses": _AZURE_OPENAI,
    "azure-anthropic": _azure(
        "Azure Foundry", "https://NAME.services.ai.azure.com", "ANTHROPIC_FOUNDRY_API_KEY", has_batches=False
    ),
    "bedrock": Cloud(
        name="Bedrock",
        extra="bedrock",
        modules=("boto3",),
        seller="aws",
        own_hosts=rf"([\w-]+\.)?bedrock-runtime(-fips)?\.{_AWS_REGION}(\.vpce)?\.amazonaws\.com",
        example="https://bedrock-runtime.REGION.amazonaws.com",
        how_to_sign_in="Give a Bedrock key, or set up a role, AWS_PROFILE or AWS_ACCESS_KEY_ID.",
    ),
    "vertex": _VERTEX,
    "vertex-gemini": _VERTEX,
}


def usual_address(provider: str, environment: Mapping[str, str]) -> str:
    """From the variables that the cloud's own SDKs read. Empty if they do not say."""

    def first(*names: str) -> str:
        return next(filter(None, map(environment.get, names)), "")

    if provider == "azure-anthropic":
        resource = first("ANTHROPIC_FOUNDRY_RESOURCE")
        return first("ANTHROPIC_FOUNDRY_BASE_URL") or (
            resource and f"https://{resource}.services.ai.azure.com"
        )
    if CLOUDS[provider] is _AZURE_OPENAI:
        return first("AZURE_OPENAI_ENDPOINT")
    if provider == "bedrock":
        region = aws_region("", environment)
        return first("ANTHROPIC_BEDROCK_BASE_URL") or (
            region and f"https://bedrock-runtime.{region}.amazonaws.com"
        )
    project = first("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")
    region = first("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION")
    hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
    host = hosts.get(region, f"{region}-aiplatform")
    root = first("ANTHROPIC_VERTEX_BASE_URL").rstrip("/") or f"https://{host}.googleapis.com/v1"
    return project and region and f"{root}/projects/{project}/locations/{region}"


def is_complete(provider: str, base_url: str) -> bool:
    return bool(base_url) and (CLOUDS[provider] is not _VERTEX or bool(_VERTEX_ADDRESS.fullmatch(base_url)))


def aws_region(base_url: str, environment: Mapping[str, str]) -> str:
    """A request is signed for one."""
    found = re.search(rf"\.({_AWS_REGION})\.", urlsplit(base_url).hostname or "")
    return found[1] if found else environment.get("AWS_REGION") or environment.get("AWS_DEFAULT_REGION", "")


def vertex_parts(base_url: str) -> tuple[str, str, str]:
    """The API's root, the project and the region."""
    found = _VERTEX_ADDRESS.fullmatch(base_url)
    if found is None:
        raise ValueError(f"A Vertex address is like {_VERTEX.example}.")
    return found["root"], found["project"], found["region"]
