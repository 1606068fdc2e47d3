"""What every provider's HTTP client has in common: how it is set up, and how it fails."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx2

from benchmark.providers.calls import Busy, Provider

NO_KEY = "none"  # the SDKs insist on one, and local servers ignore it


class Clients:
    """A client and a kept-alive connection for each thread: a shared pool's lock costs throughput.

    `make` takes httpx2's options. A redirect is not followed, since it would take conversations and keys to
    an address that nobody chose.
    """

    def __init__(self, make: Callable[..., Any]) -> None:
        self._make = make
        self._trust = httpx2.create_ssl_context()  # slow to make, so they share it
        self._own = threading.local()
        self._all: list[Any] = []
        self._sockets: dict[int, socket.socket] = {}  # each thread's latest

    def mine(self) -> Any:
        if not hasattr(self._own, "client"):
            self._own.client = self._make(
                verify=self._trust, follow_redirects=False, event_hooks={"request": [self._trace]}
            )
            self._all.append(self._own.client)
        return self._own.client

    def _trace(self, request: httpx2.Request) -> None:
        request.extensions["trace"] = self._note_socket

    def _note_socket(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self._sockets[threading.get_ident()] = info["return_value"].get_extra_info("socket")

    def close(self) -> None:
        """Hangs up on calls under way. Closing alone would leave the server working on them."""
        for connection in list(self._sockets.values()):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        for client in self._all:
            client.close()


def timeouts(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=10)


def sdk_clients(sdk: Any, make: Callable[..., Any], timeout: float) -> Clients:
    """`make` already has its address and key, so that neither comes from the environment unasked."""
    return Clients(
        lambda **options: make(
            max_retries=0, timeout=timeouts(timeout), http_client=sdk.DefaultHttpxClient(**options)
        )
    )


def too_slow() -> Busy:
    return Busy("The server did not answer in time.", may_be_billed=True)


def unreachable(cause: BaseException, provider: Provider) -> Busy:
    message = f"The server could not be reached: {provider.without_key(str(cause) or type(cause).__name__)}"
    never_arrived = isinstance(cause, httpx2.ConnectError)
    return Busy(message, affects_all=never_arrived, may_be_billed=not never_arrived)


@contextmanager
def translated(sdk: Any, provider: Provider) -> Iterator[None]:
    try:
        yield
    except sdk.APIStatusError as error:
        raise provider.error_for(error.status_code, error.body, error.response.headers) from None
    except sdk.APITimeoutError:
        raise too_slow() from None
    except (sdk.APIConnectionError, httpx2.HTTPError) as error:
        raise unreachable(error.__cause__ or error, provider) from None
