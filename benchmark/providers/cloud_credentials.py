"""Signing in to a cloud without a key, which its optional libraries do, and how that fails."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchmark.providers.calls import Busy, Stopped
from benchmark.providers.clouds import Cloud

_LIBRARIES = ("azure", "botocore", "google")
_OF_THE_SDKS = ("RuntimeError", "OpenAIError")  # what they raise on finding no credentials
_PASSING = ("TransportError", "ServiceRequestError", "ServiceResponseError")  # Google's, and Azure's two


def require_extra(cloud: Cloud) -> None:
    try:
        for module in cloud.modules:
            importlib.import_module(module)
    except ImportError:
        raise Stopped(
            f"Signing in to {cloud.name} without a key needs a part that is not installed. Install Consilium"
            f" again with its extra “{cloud.extra}”, as in: pip install '.[{cloud.extra}]'"
        ) from None


def azure_tokens(scope: str) -> Callable[[], str]:
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    try:
        return get_bearer_token_provider(DefaultAzureCredential(), scope)
    except ValueError:
        raise Stopped(
            "An AZURE_… variable where Consilium runs has a value that Azure does not take."
        ) from None


@contextmanager
def translated(cloud: Cloud) -> Iterator[None]:
    """The text of a failure to sign in can hold a secret, so only its kind is told."""
    try:
        yield
    except Exception as error:
        kind = type(error).__name__
        if kind not in _OF_THE_SDKS and type(error).__module__.partition(".")[0] not in _LIBRARIES:
            raise
        if kind in _PASSING:
            raise Busy(f"{cloud.name}'s sign-in service could not be reached.", affects_all=True) from None
        raise Stopped(
            f"No usable credentials for {cloud.name} were found where Consilium runs ({kind})."
            f" {cloud.how_to_sign_in}"
        ) from None
