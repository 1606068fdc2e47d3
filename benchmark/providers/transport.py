"""What the two makers' SDKs have in common: how they are set up, and how they fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from benchmark.providers.calls import TIMEOUT, Busy, Provider


def client_options(sdk: Any, base_url: str, key: str, concurrency: int) -> dict[str, Any]:
    """Everything is passed, so that nothing comes from the environment unasked.

    A redirect is not followed, since it would take conversations to an address that nobody chose.
    """
    limits = httpx2.Limits(max_connections=concurrency + 2, max_keepalive_connections=concurrency + 2)
    return {
        "base_url": base_url,
        "api_key": key or "none",  # the SDKs insist on one, and local servers ignore it
        "max_retries": 0,
        "timeout": httpx2.Timeout(TIMEOUT, connect=10),
        "http_client": sdk.DefaultHttpxClient(limits=limits, follow_redirects=False),
    }


@contextmanager
def translated(sdk: Any, provider: Provider) -> Iterator[None]:
    try:
        yield
    except sdk.APIStatusError as error:
        raise provider.error_for(error.status_code, error.body, error.response.headers) from None
    except sdk.APITimeoutError:
        raise Busy("The server did not answer in time.", may_be_billed=True) from None
    except (sdk.APIConnectionError, httpx2.HTTPError) as error:
        cause = error.__cause__ or error
        message = (
            f"The server could not be reached: {provider.without_key(str(cause) or type(cause).__name__)}"
        )
        never_arrived = isinstance(cause, httpx2.ConnectError)
        raise Busy(message, affects_all=never_arrived, may_be_billed=not never_arrived) from None
