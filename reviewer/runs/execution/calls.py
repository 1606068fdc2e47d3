"""What an operation is for: the calls that it still has to make, and what each reply becomes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, ClassVar, TypeVar

from django.conf import settings as site
from django.db.models import Model

from benchmark.providers.calls import Reply, Request, Settings
from reviewer.projects.db import bulk
from reviewer.projects.models import Member, Role
from reviewer.runs.models import Operation

M = TypeVar("M", bound=Model)
PURPOSES: dict[str, type["Calls"]] = {}


@dataclass
class Call:
    """`key` names it to the provider. `about` is JSON, so that it can wait in the database for a batch.

    A key that is about a case or an answer begins with its id, so that erasure finds what was given up on.
    """

    key: str
    about: list[Any]
    request: Request
    tries: int = 0
    not_before: float = 0


class Calls:
    """A subclass for each `Operation.purpose`. Shards, retries, limits and costs know nothing else."""

    purpose: ClassVar[str]
    role: ClassVar[Role] = Role.AUDITOR  # who may start and stop it
    expected_output: ClassVar[int]  # tokens, for an estimate
    # Whether a stored reply can make another call due, as in a conversation.
    is_stepwise: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "purpose" in vars(cls):
            PURPOSES[cls.purpose] = cls

    def __init__(self, operation: Operation) -> None:
        self.operation, self.settings = operation, self.settings_of(operation)

    @staticmethod
    def settings_of(operation: Operation) -> Settings:
        raise NotImplementedError

    @staticmethod
    def title(operation: Operation) -> str:
        raise NotImplementedError

    def home(self, member: Member) -> tuple[str, str]:
        """The name and address of what the calls are for."""
        raise NotImplementedError

    def next_step(self, member: Member) -> tuple[str, str]:
        """A label and an address, for when the calls are done."""
        return self.home(member)

    @property
    def reads_only_earlier_rows(self) -> bool:
        """Whether `due`, once it has been called, needs no row that was made with the operation."""
        return False

    def due(self, shard: int, shards: int) -> Iterator[Call]:
        """The shard's calls that can be made now, and have no stored result."""
        raise NotImplementedError

    def to_come(self) -> tuple[int, int]:
        """How many more calls will be due as replies come in, and about how many bytes they will send."""
        return 0, 0

    def starting(self, calls: Sequence[Call]) -> None:
        """Just before these are made, or made again. It may change their requests."""

    def not_started(self, calls: Sequence[Call]) -> None:
        """The work stopped after `starting`, and before these were made."""

    def result(self, about: Sequence[Any], reply: Reply) -> Model:
        """An unsaved row. Raises `UnreadableError`."""
        raise NotImplementedError

    def store(self, results: list[Any]) -> int:
        """Inside the ledger's transaction. Store and log those that are new, and return how many were."""
        raise NotImplementedError

    def pending(self, shard: int = 0, shards: int = 1) -> Iterator[Call]:
        return self._not_missed(self.due(shard, shards))

    def _not_missed(self, calls: Iterable[Call]) -> Iterator[Call]:
        missed = set(self.operation.misses.values_list("key", flat=True))
        return (call for call in calls if call.key not in missed)

    def is_waiting(self, shard: int, shards: int) -> bool:
        """Whether another operation's replies may yet give this shard more to do."""
        return False

    def moved_on(self) -> None:
        """Inside the ledger's transaction: results or misses were stored, or the operation has stopped."""

    def again_in(self, shard: int, shards: int) -> timedelta | None:
        """When a shard that has made its pending calls should look again, or `None` if it is done."""
        # In this order, so that a reply stored between the two questions is not missed.
        is_waiting = self.is_waiting(shard, shards)
        if self.is_stepwise and any(self.pending(shard, shards)):
            return timedelta()
        return timedelta(seconds=site.SWEEP_SECONDS) if is_waiting else None


def calls_of(operation: Operation) -> Calls:
    return PURPOSES[operation.purpose](operation)


def insert_new(rows: list[M], *key: str) -> list[M]:
    """`key` names the fields of a unique constraint. The second is the same in every row.

    A worker that lost its lease may bring what its successor has stored meanwhile. Both calls were paid
    for, but only the first is counted and logged.
    """
    if not rows:
        return rows
    keys = [tuple(row.serializable_value(name) for name in key) for row in rows]
    near = type(rows[0])._base_manager.filter(**{f"{key[0]}__in": {k[0] for k in keys}, key[1]: keys[0][1]})
    present = set(near.values_list(*key))
    new = [row for row, its_key in zip(rows, keys, strict=True) if its_key not in present]
    bulk.insert(new, unless_present=True)
    return new
