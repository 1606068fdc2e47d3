"""What `generate` and `judge` share: their options, and doing the work before they return."""

import signal
import sys
import threading
import time
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db import connection
from django.utils import timezone
from tqdm import tqdm

from benchmark.providers import CLOUDS, EFFORTS, PROVIDERS, efforts_of
from benchmark.providers.calls import Settings
from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.models import Member
from reviewer.projects.web.formatting import dollars
from reviewer.runs import chatbots, definitions, endpoints
from reviewer.runs.execution import operations, waits
from reviewer.runs.models import Answer, Endpoint, Miss, Operation, Verdict
from reviewer.runs.reports.cautions import cautions
from reviewer.runs.reports.scores import run_scores
from reviewer.work import jobs
from reviewer.work.models import Job

LONGEST_POLL = 30


def text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Refused(f"{path} is not UTF-8 text.") from None


class ModelCommand(ConsiliumCommand):
    max_tokens: int
    noun: str
    takes_chatbots = False
    needs_a_model = True
    at_listed_prices = False

    def plan(
        self, operator: Member, settings: Settings, terms: definitions.Terms, options: dict[str, Any]
    ) -> Operation:
        raise NotImplementedError

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("--run", required=True, metavar="NAME")
        who = (
            parser.add_mutually_exclusive_group(required=self.needs_a_model)
            if self.takes_chatbots
            else parser
        )
        if self.takes_chatbots:
            who.add_argument(
                "--chatbot",
                type=Path,
                metavar="FILE",
                help="a TOML file that says how to call your own chatbot",
            )
        who.add_argument(
            "--model",
            required=not self.takes_chatbots,
            metavar="PROVIDER/MODEL",
            help=f"PROVIDER is {', '.join([*PROVIDERS, *CLOUDS])} or an endpoint's name",
        )
        add(
            "--base-url", default="", metavar="URL", help="the provider's address, if it is not the usual one"
        )
        add(
            "--concurrency", type=int, metavar="N", help="calls at once; 8 unless the endpoint says otherwise"
        )
        add(
            "--per-minute",
            type=int,
            metavar="N",
            help="a limit on calls a minute, kept for this address; 0 lifts it",
        )
        add(
            "--input-price",
            type=float,
            metavar="USD",
            help="dollars for a million tokens sent; remembered for this model",
        )
        add("--output-price", type=float, metavar="USD", help="dollars for a million tokens written")
        add(
            "--listed-prices",
            action="store_true",
            help="confirm the price list's prices, which --dry-run shows, if none are given or remembered",
        )
        add(
            "--max-cost",
            type=float,
            metavar="USD",
            help="the most to spend in all, however often it is resumed; it needs the prices",
        )
        add(
            "--batch",
            action="store_true",
            help="use the provider's batches: half the price, and up to 24 hours",
        )
        add("--max-tokens", type=int, default=self.max_tokens, metavar="N", help="the longest reply to allow")
        add("--temperature", type=float, help="how random the model's replies are")
        add(
            "--reasoning-effort",
            choices=EFFORTS,
            default="",
            help="how much the model may reason; Anthropic does not take “none” or “minimal”",
        )
        add("--retry", action="store_true", help="also try again the calls that were given up on")
        add(
            "--new-route",
            action="store_true",
            help="allow it to resume at a different provider or host from the one that it began with",
        )
        add("--abandon-batch", action="store_true", help="give up a batch that the provider has lost")
        add("--dry-run", action="store_true", help="print the estimate, and call nothing")

    def execute(self, *arguments: Any, **options: Any) -> str | None:
        self.at_listed_prices = options["listed_prices"]
        return super().execute(*arguments, **options)

    def run(self, **options: Any) -> None:
        operation = self.call_model(operator_of(options["project"]), options)
        if not options["dry_run"]:
            _require_a_score(operation)
            self.stdout.write(self._summary(operation))

    def call_model(self, operator: Member, options: dict[str, Any]) -> Operation:
        """Define the work from the options of `add_arguments`, and see it to its end, as `carry_out` does."""
        limits = {name: options[name] for name in ("concurrency", "per_minute")}
        if limits["concurrency"] not in (None, *range(1, definitions.MAX_CONCURRENCY + 1)):
            raise Refused(f"--concurrency is from 1 to {definitions.MAX_CONCURRENCY}.")
        if not 0 <= (limits["per_minute"] or 0) <= 10**6:
            raise Refused("--per-minute is from 0 to a million.")

        def planned() -> Operation:
            endpoint, model = _endpoint_and_model(options, limits)
            if endpoint.name and any(limits.values()):
                self.warn([f"The limits of the endpoint “{endpoint.name}” apply as well."])
            levels = efforts_of(endpoint.provider)
            if options["reasoning_effort"] not in ("", *levels):
                self.warn(
                    [f"This provider's levels of effort are {', '.join(levels)}, so it may refuse this one."]
                )
            money = {name: options[name] for name in ("input_price", "output_price", "max_cost")}
            terms = definitions.Terms(
                endpoint,
                options["concurrency"],
                options["batch"],
                may_move=options["new_route"],
                at_listed_prices=self.at_listed_prices,
                **money,
            )
            settings = Settings(
                model, options["max_tokens"], options["temperature"], options["reasoning_effort"]
            )
            return self.plan(operator, settings, terms, options)

        return self.carry_out(
            operator,
            planned,
            retry=options["retry"],
            abandon=options["abandon_batch"],
            dry_run=options["dry_run"],
        )

    def carry_out(
        self,
        operator: Member,
        planned: Callable[[], Operation],
        *,
        retry: bool = False,
        abandon: bool = False,
        dry_run: bool = False,
    ) -> Operation:
        """Start or resume the operation that `planned` defines, and return once it is done.

        Raises `Refused` if it stops short. Only a dry run writes to standard output.
        """
        mine: list[Job] = []

        @action
        def begin() -> Operation:
            try:
                operation = planned()
            except definitions.BegunElsewhere as refusal:
                raise Refused(f"{refusal} --new-route allows the move.") from None
            except operations.PricesMissing as refusal:
                hint = " --listed-prices confirms them." if refusal.are_listed else ""
                raise Refused(f"{refusal}{hint}") from None
            # Run again after it has finished, it tries its misses again.
            is_retry = retry or operation.state == Operation.State.DONE
            mine[:] = operations.start(
                operation=operation, retry=is_retry, abandon=abandon, here=True, by=operator
            )
            if dry_run:  # while its edition is there to ask
                self._caution(operation)
            return operation

        if dry_run:
            operation = operations.rehearse(begin)
        else:
            operation = begin()
            operation.refresh_from_db()
            self._caution(operation)
        estimate = operations.estimate(operation)
        prices = _about_prices(operation, says_which=self.at_listed_prices) if estimate.calls else ""
        cost = (
            "no prices given"
            if estimate.likely is None
            else (
                f"about {dollars(estimate.likely)}, or {dollars(estimate.most)} if every reply is as long as"
                " it may be"
            )
        )
        (self.stdout if dry_run else sys.stderr).write(f"{estimate.calls} calls to make: {cost}.{prices}\n")
        if not dry_run:
            self._work(operation, mine, operator)
            self._conclude(operation)
        return operation

    def _caution(self, operation: Operation) -> None:
        if operation.run:
            self.warn(cautions(operation.run, operation.judge))

    def _work(self, operation: Operation, mine: Sequence[Job], operator: Member) -> None:
        # Events, because an interrupted `Thread.join` can mark its thread as ended when it is not.
        ends = [threading.Event() for _ in mine]
        for job, end in zip(mine, ends, strict=True):
            threading.Thread(target=_see_through, args=[job, end], daemon=True).start()
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            self._follow(operation, ends, operator)
        except KeyboardInterrupt:
            self.warn(["Pausing. The calls under way are stored first; interrupt again to abandon them."])
            operations.pause(operation=operation, by=operator)
            with suppress(KeyboardInterrupt):
                for end in ends if not operation.in_batches else ():
                    while not end.wait(0.5):  # on Windows, Ctrl-C cannot break into a wait with no end
                        pass
        operation.refresh_from_db()

    def _follow(self, operation: Operation, ends: Sequence[threading.Event], operator: Member) -> None:
        note = ""
        with tqdm(
            total=operation.to_do,
            unit="call",
            file=sys.stderr,
            mininterval=0.5 if sys.stderr.isatty() else 15,
        ) as bar:
            while alive := [end for end in ends if not end.is_set()]:
                alive[0].wait(0.5)
                operation.refresh_from_db(fields=["finished", "note", "state", "spent"])
                if operation.input_price is not None:
                    bar.set_postfix_str(dollars(operation.spent), refresh=False)
                bar.update(operation.finished - bar.n)
                latest = waits.note_on(operation, operator)
                if operation.state == Operation.State.RUNNING and latest not in ("", note):
                    bar.write(note := latest, file=sys.stderr)

    def _conclude(self, operation: Operation) -> None:
        if len(addresses := {route["base_url"] for route in operation.routes}) > 1:
            self.warn([f"These calls went to more than one address: {', '.join(sorted(addresses))}."])
        if operation.left_out:
            self.warn(
                [f"The model refused these options, so they were left out: {', '.join(operation.left_out)}."]
            )
        if operation.longest_reply and operation.max_cost is not None:
            overrun = (
                f"This model goes over --max-tokens: one reply was billed for {operation.longest_reply}."
                " The cap allows for twice that, and a longer reply could pass it."
            )
            self.warn([overrun])
        if operation.state == Operation.State.STOPPED and operation.shards.exclude(batch="").exists():
            self.warn(["A batch is still out. If the provider has lost it, --abandon-batch gives it up."])
        missed, filtered = operation.misses.count(), operation.count_filtered()
        if missed:
            self.warn([f"Calls given up on: {missed}. --retry tries them again."])
        for cause in Miss.Cause:
            misses = operation.misses.filter(cause=cause)
            if example := misses.first():
                self.warn([f"{cause.label}: {misses.count()}. For example: {example.detail}"])
        if filtered:
            self.warn(
                [
                    "Providers' content filters tend to block the gravest cases, so what is left may"
                    " look better than the whole."
                ]
            )
        if operation.state != Operation.State.DONE:
            raise Refused(
                f"{operation.get_state_display()}. {operation.note} What was finished is kept: run this again"
                " to resume."
            )
        stored = _stored(operation)
        if not stored and operation.judge is None:
            raise Refused("No answer came back.")
        if not stored and missed:
            self.warn(["No verdict could be read, so every answer is unscored."])

    def _summary(self, operation: Operation) -> str:
        cost = "" if operation.input_price is None else f" Spent in all: {dollars(operation.spent)}."
        filtered = operation.count_filtered()
        blocked = f" Calls filtered: {filtered}." if filtered else ""
        missed = operation.misses.count()
        ending = f"Finished, but calls failed: {missed}." if missed else "Finished."
        return f"{ending} {self.noun} in all: {_stored(operation)}.{blocked}{cost}"


def _about_prices(operation: Operation, *, says_which: bool) -> str:
    if found := operations.listed_estimate(operation):
        listed, estimate = found
        return (
            f" {operations.described(listed)} That would come to about {dollars(estimate.likely)}. To count"
            " costs at those prices, confirm them with --listed-prices."
        )
    if not says_which or operation.endpoint.is_chatbot:
        return ""
    if operation.input_price is None or operation.output_price is None:
        return " The price list does not have this model."
    sent, written = map(operations.as_price, (operation.input_price, operation.output_price))
    return f" A million tokens count as {sent} in, and {written} out."


def _require_a_score(operation: Operation) -> None:
    """One missing verdict leaves its answer unscored, so stored verdicts are not yet anything to use."""
    if operation.judge and operation.run and operation.misses.exists():
        scores = run_scores(operation.run, operation.judge)
        if scores.unscored == scores.answers:
            raise Refused("No answer has all its verdicts, so every answer is unscored.")


def _endpoint_and_model(options: dict[str, Any], limits: dict[str, int | None]) -> tuple[Endpoint, str]:
    if not options.get("chatbot"):
        provider, _, model = options["model"].partition("/")
        return endpoints.for_command(provider=provider, base_url=options["base_url"], **limits), model
    if options["base_url"]:
        raise Refused("A chatbot's address is in its file, so leave out --base-url.")
    chatbot = chatbots.from_file(text_of(options["chatbot"]))
    return endpoints.for_chatbot(chatbot=chatbot, **limits), chatbot.model


def _stored(operation: Operation) -> int:
    if operation.judge is None:
        return Answer.objects.filter(run=operation.run).count()
    return Verdict.objects.filter(judge=operation.judge, answer__run=operation.run).count()


def _see_through(job: Job, end: threading.Event) -> None:
    """Run a job until it is done. While another process holds it, such as one that was killed, wait."""
    pause = 0.5
    try:
        claimed: Job | None = job if job.holder else None
        while True:
            if claimed:
                jobs.perform(claimed)
            due = Job.objects.filter(id=job.id, state=Job.State.DUE)
            if not due.exists():
                return
            if (claimed := jobs.claim(job.id)) is None:
                time.sleep(pause)
                # A batch is checked sooner than the server would, and less often as the wait grows.
                if due.filter(holder=None, error="").update(due_at=timezone.now()):
                    pause = min(LONGEST_POLL, pause * 1.5)
    finally:
        connection.close()
        end.set()
