"""Two ways to make a large change without keeping clinicians waiting for a lock.

What must be all or nothing goes through `plan_then_store`. What can be done a part at a time, and is safe to
repeat, goes through `in_turns`. Inside another action, both simply do the work.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from django.db import DatabaseError, IntegrityError, connection
from django.db.models import Model

from reviewer.projects import events
from reviewer.projects.db.snapshot import one_moment
from reviewer.projects.db.staging import StagedRows
from reviewer.projects.events import EventType, action
from reviewer.projects.models import ChainHead, Member, Project
from reviewer.projects.permissions import lock_project, require

R = TypeVar("R")
T = TypeVar("T")
Around = Callable[[Callable[[], R]], T]  # it is given the storing, to call inside its transaction

TRIES = 3
TURN = 0.25  # seconds for which one turn should hold its locks
PAUSE = 0.25  # SQLite's waiting writers ask again every 0.1 seconds, and a submission writes twice
FIRST_TURN, SMALLEST_TURN, LARGEST_TURN = 100, 10, 5000
DEADLOCK = "40P01"  # PostgreSQL's code for one, so that a site on SQLite need not load its driver


class Outdated(Exception):
    """The project has changed since the plan was made."""


class _NeedsLock(Exception):
    pass


class Changes:
    """What a plan would write. Its rows go in first, and then its steps and events follow in their order."""

    def __init__(self, *, is_locked: bool = False) -> None:
        self.is_locked = is_locked
        self.rows = StagedRows()
        self.steps: list[Callable[[], object]] = []

    def require_lock(self) -> None:
        """For a plan that cannot go on without writing. It is made again, with the project locked."""
        if not self.is_locked:
            raise _NeedsLock

    def insert(self, rows: Iterable[Model]) -> None:
        self.rows.add(rows)

    def then(self, step: Callable[..., object], *arguments: Any, **named: Any) -> None:
        """It is called with the project locked, so it must be quick."""
        self.steps.append(partial(step, *arguments, **named))

    def log(self, kind: EventType, by: Member, subject: UUID | None = None, **facts: Any) -> None:
        self.then(events.log, kind.event(by, subject, **facts))

    def store(self) -> None:
        """Inside an action, with the project locked."""
        self.rows.insert()
        for step in self.steps:
            step()


def alone(store: Callable[[], R]) -> R:
    return store()


def plan_then_store(by: Member, plan: Callable[[Changes, Member], R]) -> R:
    """Work a change out from a snapshot, with no lock, and then store it in one short action.

    `plan` only reads, and may run more than once: whatever else changes the project meanwhile outdates it,
    though clinicians' work does not. The last try is made with the project locked. It is given a copy of
    `by`, whose project it may change in memory.
    """
    return plan_then_store_within(alone, by, plan)


def plan_then_store_within(around: Around[R, T], by: Member, plan: Callable[[Changes, Member], R]) -> T:
    """For a caller that has something of its own to write in the same transaction."""
    for _try in range(0 if events.is_in_action() else TRIES):
        changes = Changes()
        try:
            with one_moment():
                planner, as_of = planner_for(by), _last_change(by.project_id)
                result = plan(changes, planner)
            with changes.rows.in_scratch():
                outcome = action(around)(partial(_store_if_current, changes, as_of, planner, result))
        except Outdated:
            continue
        except _NeedsLock:
            break
        by.project = planner.project
        changes.rows.analyse()
        return outcome
    return action(around)(partial(_plan_and_store, plan, by))


def planner_for(by: Member) -> Member:
    """A copy, with its project as it stands. Both may be unsaved."""
    planner = copy(by)
    planner.project = Project.objects.filter(id=by.project_id).first() or copy(by.project)
    if not by._state.adding:
        require(planner)
    return planner


def _last_change(project: UUID) -> int:
    return ChainHead.objects.filter(id=project).values_list("last_change", flat=True).first() or 0


def _store_if_current(changes: Changes, as_of: int, by: Member, result: R) -> R:
    # PostgreSQL takes seconds over many rows, but needs no lock for them, and shows them to nobody yet.
    try:
        if connection.vendor == "postgresql" and changes.rows.are_many:
            changes.rows.insert()
            connection.check_constraints()
        _lock(by)
        if _last_change(by.project_id) != as_of:
            raise Outdated
        changes.rows.insert()
    except DatabaseError as error:
        if isinstance(error, IntegrityError) or getattr(error.__cause__, "sqlstate", None) == DEADLOCK:
            raise Outdated from error  # someone else has stored such a row meanwhile
        raise
    changes.store()
    return result


def _plan_and_store(plan: Callable[[Changes, Member], R], by: Member) -> R:
    _lock(by)
    changes, planner = Changes(is_locked=True), planner_for(by)
    result = plan(changes, planner)
    planner.project = by.project  # without what the plan changed in memory
    changes.store()
    changes.rows.analyse()
    by.project = planner.project
    return result


def _lock(by: Member) -> None:
    by.project = lock_project(by.project_id)
    require(by)


def in_turns(items: Sequence[T], act: Callable[[Sequence[T]], R], *, are_alike: bool = True) -> list[R]:
    """Call `act` on some items at a time, each time as an action, and let other writers in between.

    A turn takes as many items as it can in `TURN`, to judge by the last. Where some items cost far more than
    others, that would mislead, so turns never grow.
    """
    results, done, size = [], 0, FIRST_TURN
    is_inside = events.is_in_action()
    while some := items[done : done + (LARGEST_TURN if is_inside else size)]:
        began = time.monotonic()
        results.append(action(act)(some))
        done += len(some)
        fitting = int(size * TURN / max(time.monotonic() - began, 0.001))
        size = max(SMALLEST_TURN, min(fitting, 4 * size, LARGEST_TURN if are_alike else FIRST_TURN))
        if done < len(items):
            give_way()
    return results


def give_way() -> None:
    """Between two transactions, for long enough that anyone who waits for SQLite's lock gets it."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(PAUSE)
