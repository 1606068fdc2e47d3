import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from benchmark.providers.clouds import CLOUDS
from benchmark.providers.prices import ListedPrices, listed_prices
from reviewer.projects.models import Owned
from reviewer.runs.models.results import MAX_NAME, Judge, Run


class Endpoint(models.Model):
    """Where models answer. It belongs to the site, so its limits hold across projects and workers.

    For a team's own chatbot, `base_url` has only the host, and `encrypted_key` has the whole of its file.
    """

    CHATBOT = "chatbot"  # a `provider`

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=MAX_NAME, blank=True)  # without one, only commands use it
    provider = models.CharField(max_length=20)
    base_url = models.CharField(max_length=500)
    key_variable = models.CharField(max_length=100, blank=True)
    encrypted_key = models.TextField(blank=True)
    concurrency = models.PositiveSmallIntegerField(default=8)
    per_minute = models.PositiveIntegerField(null=True)
    next_call_at = models.DateTimeField(default=timezone.now)  # under `per_minute`
    held_until = models.DateTimeField(default=timezone.now)  # when the provider asked for a wait

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name"], condition=~Q(name=""), name="one_endpoint_per_name"),
            models.UniqueConstraint(
                fields=["provider", "base_url"], condition=Q(name=""), name="one_unnamed_endpoint"
            ),
        ]

    @property
    def is_chatbot(self) -> bool:
        return self.provider == self.CHATBOT


class Operation(Owned):
    """Calls to one model, for a `purpose` that `runs.execution.calls` looks up. Money is in US dollars.

    They are for a run, with a `judge` if they judge it, or else for a `subject` of another app's.
    """

    ANSWERS, VERDICTS = "answers", "verdicts"
    REPLIES, USER_TURNS = "replies", "user_turns"  # the two sides of a continued run

    class State(models.TextChoices):
        READY = "ready", _("Ready to start")
        RUNNING = "running", _("Running")
        PAUSED = "paused", _("Paused")
        STOPPED = "stopped", _("Stopped")
        CANCELLED = "cancelled", _("Cancelled")
        DONE = "done", _("Finished")

    purpose = models.CharField(max_length=20)
    subject = models.UUIDField(null=True)
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="operations")
    judge = models.ForeignKey(Judge, models.CASCADE, null=True, related_name="+")
    endpoint = models.ForeignKey(Endpoint, models.PROTECT, related_name="+")
    model = models.CharField(max_length=200)  # as asked for
    state = models.CharField(max_length=10, choices=State, default=State.READY)
    note = models.TextField(blank=True)  # why it stopped, or is waiting
    concurrency = models.PositiveSmallIntegerField()
    is_attended = models.BooleanField(default=False)  # a command is making its calls, with its own key
    in_batches = models.BooleanField(default=False)
    only_answers = models.JSONField(null=True)  # ids, if the judge is to see only some

    input_price = models.FloatField(null=True)  # a million tokens
    output_price = models.FloatField(null=True)
    max_cost = models.FloatField(null=True)
    spent = models.FloatField(default=0)
    in_doubt = models.FloatField(default=0)  # the most that calls with no known outcome can have cost
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cache_read_tokens = models.PositiveBigIntegerField(default=0)  # of the input
    cache_write_tokens = models.PositiveBigIntegerField(default=0)
    longest_reply = models.PositiveIntegerField(default=0)  # in tokens, if any has passed the limit on them
    hidden_tokens = models.PositiveIntegerField(default=0)  # the most that the server has added to a request
    unpriced_calls = models.PositiveIntegerField(default=0)

    # Since it was last planned or resumed.
    to_do = models.PositiveIntegerField(default=0)
    bytes_to_send = models.PositiveBigIntegerField(default=0)
    finished = models.PositiveIntegerField(default=0)
    resumed_at = models.DateTimeField(null=True)

    routes = models.JSONField(default=list)
    models_reported = models.JSONField(default=list)
    left_out = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "judge"], name="one_judging"),
            models.UniqueConstraint(
                fields=["run", "purpose"], condition=Q(judge=None), name="one_generation"
            ),
            models.UniqueConstraint(fields=["subject", "purpose"], name="one_operation_of_a_subject"),
        ]

    @property
    def shards(self) -> "models.QuerySet[Shard]":
        return self.lanes.all()

    def get_state_display(self) -> str:  # type: ignore[no-redef]  # Django makes one only if we have none
        """It is done once no call is left to make, even if every one of them failed."""
        failed = self.misses.count() if self.state == self.State.DONE else 0
        if failed:
            message = ngettext("Ended with %(n)d failed call", "Ended with %(n)d failed calls", failed)
            return message % {"n": failed}
        return str(self.State(self.state).label)

    def count_filtered(self) -> int:
        return self.misses.filter(cause=Miss.Cause.FILTERED).count()

    @property
    def listed_prices(self) -> ListedPrices | None:
        """Only a suggestion. Nothing is counted at these prices until someone confirms them."""
        if self.endpoint.is_chatbot:
            return None
        cloud = CLOUDS.get(self.endpoint.provider)
        return listed_prices(self.model, self.endpoint.base_url, cloud.seller if cloud else "")

    @property
    def suggested_prices(self) -> ListedPrices | None:
        """The list's, while it has none of its own."""
        return self.listed_prices if self.input_price is None else None

    def cost(self, input_tokens: float, output_tokens: float, *, in_batch: bool = False) -> float:
        listed = (input_tokens * (self.input_price or 0) + output_tokens * (self.output_price or 0)) / 1e6
        return listed / 2 if in_batch else listed


class Lane(Owned):
    """A shard: one worker's share of an operation. Code calls it `Shard`, and stored data `Lane`.

    It holds `seats`, the number of calls that it may have under way, and the money that they could cost.
    """

    operation = models.ForeignKey(Operation, models.CASCADE, related_name="lanes")
    number = models.PositiveSmallIntegerField()
    is_done = models.BooleanField(default=False)
    seats = models.PositiveSmallIntegerField(default=0)
    reserved = models.FloatField(default=0)
    seen_at = models.DateTimeField(null=True, db_index=True)
    batch = models.CharField(max_length=200, blank=True)
    in_batch = models.JSONField(default=dict)  # what each of its requests is for
    tries = models.JSONField(default=dict)
    batch_limit = models.PositiveIntegerField(null=True)  # calls, once the provider has refused more


Shard = Lane


class Miss(Owned):
    """A call that was given up on. `raw` is the last reply, if there was one."""

    class Cause(models.TextChoices):
        UNREADABLE = "unreadable", _("The reply could not be used")
        REJECTED = "rejected", _("The provider rejected the request")
        UNAVAILABLE = "unavailable", _("The provider kept failing")
        FILTERED = "filtered", _("A content filter blocked it")
        TRUNCATED = "truncated", _("The server cut the prompt short")

    erasable = ("detail", "raw")

    operation = models.ForeignKey(Operation, models.CASCADE, related_name="misses", db_index=False)
    key = models.CharField(max_length=64)
    cause = models.CharField(max_length=12, choices=Cause)
    detail = models.TextField()
    raw = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["operation", "key"], name="one_miss")]
