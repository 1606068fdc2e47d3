"""The retry policy: what each call's outcome leads to, gathered until the ledger stores it."""

import random
import re
import time
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Model
from django.utils.translation import gettext as _

from benchmark.providers.calls import Busy, Filtered, Outcome, Rejected, Reply, Truncated, Unfinished
from benchmark.providers.prices import CACHE_WRITE
from benchmark.providers.quotations import without_quotation
from benchmark.reasoning import joined
from benchmark.scores.judging import UnreadableError
from reviewer.runs.execution.calls import Call, Calls
from reviewer.runs.models import Miss

TRIES_IF_UNREADABLE = 3
TRIES_IF_FAILING = 5
TRIES_IF_LIMITED = 10
FIRST_WAIT, LONGEST_WAIT = 0.5, 60
OUTAGE = 3  # calls given up on in a row
HOPELESS = 50  # calls given up on before any has worked, apart from filtered ones
# Calls rejected in a row in the same words, after some have worked, and the cases or answers that they are
# about. One case's own fault reaches only its four answers.
REJECTIONS, REJECTED_SUBJECTS = 20, 5
_ABOUT_LENGTH = re.compile("context|too (long|large)|length", re.IGNORECASE)


@dataclass
class PendingResults:
    """What has come in since the ledger was last settled.

    `hidden_tokens` and `longest_reply` are the most that the shard knows of.
    `hold` is how long the whole endpoint should wait. `offered` has the time of each try at storing it.
    """

    results: list[Model] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)
    cost: float = 0
    in_doubt: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    replies: int = 0
    hidden_tokens: int = 0
    longest_reply: int = 0
    models: set[str] = field(default_factory=set)
    hold: float = 0
    note: str = ""
    stop: str = ""
    offered: list[datetime] = field(default_factory=list)


def wait_for(error: Busy, tries: int) -> float:
    backoff = FIRST_WAIT * 2.0 ** (tries - 1) * random.uniform(1, 1.25)
    return min(LONGEST_WAIT, backoff if error.wait is None else max(error.wait, FIRST_WAIT / 5))


class RetryPolicy:
    def __init__(self, calls: Calls) -> None:
        self.calls, self.operation = calls, calls.operation
        self.pending = PendingResults()
        self._has_worked = bool(self.operation.finished > self.operation.misses.count())
        self._given_up = self._unavailable = 0
        self._last_rejection, self._rejected = "", list[str]()
        self._hidden, self._longest = self.operation.hidden_tokens, self.operation.longest_reply

    def allow_for(self, hidden_tokens: int, longest_reply: int) -> None:
        """What a reply, to this shard or another, has shown that a call can be billed for."""
        self._hidden, self._longest = max(self._hidden, hidden_tokens), max(self._longest, longest_reply)

    def worst(self, call: Call, *, in_batch: bool = False) -> float:
        """The most that a call can cost."""
        sent = (call.request.size + self._hidden) * CACHE_WRITE
        # Where the limit does not hold reasoning back, nothing does, so the longest yet gets a margin.
        written = max(self.calls.settings.max_tokens, 2 * self._longest)
        return self.operation.cost(sent, written, in_batch=in_batch)

    def hand_over(self) -> PendingResults:
        pending, self.pending = self.pending, PendingResults()
        pending.hidden_tokens, pending.longest_reply = self._hidden, self._longest
        return pending

    def take(self, call: Call, outcome: Outcome, *, in_batch: bool = False) -> bool:
        """Return whether the call is to be made again."""
        call.tries += 1
        reply = outcome if isinstance(outcome, Reply) else outcome.reply
        if reply:
            self._pay_for(call, reply, in_batch)
        if not isinstance(outcome, Busy):
            self._unavailable = 0
        if isinstance(outcome, Reply):
            self._rejected = []
            return self._take_reply(call, outcome)
        why = without_quotation(str(outcome), call.request)
        if isinstance(outcome, Unfinished):
            return self._take_unreadable(call, why, reply)
        if isinstance(outcome, Filtered):
            self._record_miss(call, Miss.Cause.FILTERED, why, reply)
        elif isinstance(outcome, Truncated):
            self._give_up(call, Miss.Cause.TRUNCATED, why, reply)
        elif isinstance(outcome, Rejected):
            self._give_up(call, Miss.Cause.REJECTED, why)
            self._watch_rejections(call, why)
        elif not isinstance(outcome, Busy):
            self.pending.stop = why
        else:
            if outcome.may_be_billed:
                self.pending.in_doubt += self.worst(call)
            if call.tries < (TRIES_IF_LIMITED if outcome.is_limit else TRIES_IF_FAILING):
                wait = wait_for(outcome, call.tries)
                call.not_before = time.monotonic() + wait
                self.pending.hold = max(self.pending.hold, wait if outcome.affects_all else 0)
                self.pending.note = _("Trying again in %(wait).1f s. %(why)s") % {"wait": wait, "why": why}
                return True
            self._give_up(call, Miss.Cause.UNAVAILABLE, why, reply)
            self._unavailable += 1
            if self._unavailable >= OUTAGE:
                self.pending.stop = _("The provider keeps failing. Resume when it is back. %(why)s") % {
                    "why": why
                }
        return False

    def _watch_rejections(self, call: Call, why: str) -> None:
        """A limit on the account may come in words that are not known, as if each request were at fault."""
        if why != self._last_rejection:
            self._last_rejection, self._rejected = why, []
        self._rejected.append(call.key[:32])  # the id that it begins with
        is_every_call = len(self._rejected) >= REJECTIONS and len(set(self._rejected)) >= REJECTED_SUBJECTS
        if is_every_call and self._has_worked and not _ABOUT_LENGTH.search(why):
            self.pending.stop = _(
                "The provider has begun to reject every call in the same words. Once that is put right, retry"
                " the failures. %(why)s"
            ) % {"why": why}

    def _billed_input(self, sent: int, reply: Reply) -> float:
        """In tokens at the price of input."""
        billed = sent + reply.cache_write_tokens * (CACHE_WRITE - 1)
        price = self.operation.input_price
        listed = self.operation.listed_prices if price and reply.cache_read_tokens else None
        # The list's discount is believed only by whoever confirmed the list's price.
        if price and listed and listed.input_price == price:
            billed -= reply.cache_read_tokens * (1 - listed.cache_read_price / price)
        return billed

    def _pay_for(self, call: Call, reply: Reply, in_batch: bool) -> None:
        # A server that counts no tokens is charged a token a byte, which cannot be too little.
        sent = call.request.size if reply.input_tokens is None else reply.input_tokens
        written = min(len((reply.reasoning + reply.text).encode()), self.calls.settings.max_tokens)
        written = written if reply.output_tokens is None else reply.output_tokens
        pending = self.pending
        pending.cost += self.operation.cost(self._billed_input(sent, reply), written, in_batch=in_batch)
        pending.input_tokens, pending.output_tokens = (
            pending.input_tokens + sent,
            pending.output_tokens + written,
        )
        pending.replies += 1
        pending.cache_read_tokens += reply.cache_read_tokens
        pending.cache_write_tokens += reply.cache_write_tokens
        self.allow_for(sent - call.request.size, written if written > self.calls.settings.max_tokens else 0)
        pending.models.add(reply.model[:200])

    def _take_reply(self, call: Call, reply: Reply) -> bool:
        try:
            self.pending.results.append(self.calls.result(call.about, reply))
        except UnreadableError as error:
            return self._take_unreadable(call, str(error), reply)
        self._has_worked = True
        return False

    def _take_unreadable(self, call: Call, detail: str, reply: Reply | None) -> bool:
        if call.tries < TRIES_IF_UNREADABLE:
            return True
        self._give_up(call, Miss.Cause.UNREADABLE, detail, reply)
        return False

    def _give_up(self, call: Call, cause: Miss.Cause, detail: str, reply: Reply | None = None) -> None:
        """For a cause that may lie in the settings, and so may hold for every call."""
        self._record_miss(call, cause, detail, reply)
        self._given_up += 1
        if self._given_up >= HOPELESS and not self._has_worked:
            self.pending.stop = _("None of the first %(n)d calls worked. %(why)s") % {
                "n": HOPELESS,
                "why": detail,
            }

    def _record_miss(self, call: Call, cause: Miss.Cause, detail: str, reply: Reply | None) -> None:
        operation = self.operation
        self.pending.misses.append(
            Miss(
                project_id=operation.project_id,
                operation=operation,
                key=call.key,
                cause=cause,
                detail=detail,
                raw=joined(reply.reasoning, reply.text) if reply else "",
            )
        )
