"""What the two makers' SDKs have in common: how they are set up, and how they fail."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from benchmark.providers.calls import Busy, Provider


class Clients:
    """An SDK client and a kept-alive connection for each thread: a shared pool's lock costs throughput.

    Everything is passed, so that no key or address comes from the environment unasked. A redirect is not
    followed, since it would take conversations to an address that nobody chose.
    """

    def __init__(self, sdk: Any, make: Callable[..., Any], base_url: str, key: str, timeout: float) -> None:
        self._sdk, self._make = sdk, make
        self._options = {
            "base_url": base_url,
            "api_key": key or "none",  # the SDKs insist on one, and local servers ignore it
            "max_retries": 0,
            "timeout": httpx2.Timeout(timeout, connect=10),
        }
        self._trust = httpx2.create_ssl_context()  # slow to make, so they share it
        self._own = threading.local()
        self._all: list[Any] = []

    def mine(self) -> Any:
        if not hasattr(self._own, "client"):
            connection = self._sdk.DefaultHttpxClient(verify=self._trust, follow_redirects=False)
            self._own.client = self._make(**self._options, http_client=connection)
            self._all.append(self._own.client)
        return self._own.client

    def close(self) -> None:
        for client in self._all:
            client.close()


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
