"""Threads that each make one call at a time. They decide nothing, and never touch the database."""

import threading
import time
from collections import deque
from collections.abc import Iterable

from benchmark.providers.calls import Busy, Outcome, Provider, ProviderError, Stopped, as_meant
from reviewer.runs.execution.calls import Call
from reviewer.runs.execution.retries import wait_for

TICK = 0.25  # the longest that a reply waits to be stored
GRACE = 5  # how long cancelled work, or a stopping process, waits for calls under way


class ThreadPool:
    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        lock = threading.Lock()
        self._work, self._news = threading.Condition(lock), threading.Condition(lock)
        self._queue: deque[Call] = deque()
        self._back: list[tuple[Call, Outcome]] = []
        self._threads = self._concurrency = self._enough = 0
        self._hold_until = 0.0
        self._is_closed = False
        self.in_flight = 0

    def feed(self, calls: Iterable[Call], *, concurrency: int, hold: float) -> None:
        with self._work:
            self._queue.extend(calls)
            self._concurrency, self._hold_until = concurrency, max(self._hold_until, time.monotonic() + hold)
            self._work.notify_all()
        for _ in range(concurrency - self._threads):
            threading.Thread(target=self._serve, daemon=True).start()
            self._threads += 1

    def collect(self, enough: int, timeout: float) -> list[tuple[Call, Outcome]]:
        """Wait until `enough` calls are back, or for `timeout`.

        Until the next `feed`, the concurrency is as it was.
        """
        with self._news:
            self._enough = enough
            self._news.wait_for(lambda: len(self._back) >= enough, timeout)
            back, self._back = self._back, []
            return back

    def close(self) -> list[Call]:
        """Start no more. Returns the calls that never started."""
        with self._work:
            unstarted, self._is_closed = list(self._queue), True
            self._queue.clear()
            self._work.notify_all()
            return unstarted

    def _next(self) -> Call | None:
        with self._work:
            while not self._is_closed:
                is_free = self._queue and self.in_flight < self._concurrency
                wait = (
                    max(self._hold_until, self._queue[0].not_before) - time.monotonic() if is_free else None
                )
                if wait is not None and wait <= 0:
                    self.in_flight += 1
                    return self._queue.popleft()
                self._work.wait(wait)
            return None

    def _serve(self) -> None:
        while call := self._next():
            outcome: Outcome
            try:
                outcome = self._provider.send(call.request)
            except ProviderError as error:
                outcome = as_meant(error, call.request)
            except Exception as error:  # its text could hold a conversation or the key
                outcome = Stopped(
                    f"The call failed in a way that Consilium does not know: {type(error).__name__}."
                )
            with self._work:
                self.in_flight -= 1
                self._back.append((call, outcome))
                # These cannot wait for the ledger, or every queued call would run into the same wall.
                if isinstance(outcome, Stopped):
                    self._hold_until = time.monotonic() + 3600
                elif isinstance(outcome, Busy) and outcome.affects_all:
                    self._hold_until = max(
                        self._hold_until, time.monotonic() + wait_for(outcome, call.tries + 1)
                    )
                if len(self._back) >= self._enough:
                    self._news.notify()
