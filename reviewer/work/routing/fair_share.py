"""Fair shares, as cards are dealt: the person with least takes the slot that suits them best."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from reviewer.projects.models import Member
from reviewer.work.models import Slot


def deal(
    choices: Mapping[Member, Sequence[Slot]],
    *,
    turn: Callable[[Member, Slot], Any],
    may_take: Callable[[Member, Slot], bool],
    has_room: Callable[[Member], bool],
) -> Iterator[tuple[Member, Slot]]:
    """Yield pairs until nobody can take more.

    `choices` lists each person's slots, best first, and the lowest `turn` goes next. The callbacks
    are asked again after every pair, so the caller updates what they read as it consumes them.
    """
    queues = {member: deque(slots) for member, slots in choices.items()}
    taken = set()
    while True:
        for member, queue in list(queues.items()):
            while queue and (queue[0].id in taken or not may_take(member, queue[0])):
                queue.popleft()
            if not queue or not has_room(member):
                del queues[member]
        if not queues:
            return
        member = min(queues, key=lambda m: turn(m, queues[m][0]))
        slot = queues[member].popleft()
        taken.add(slot.id)
        yield member, slot
