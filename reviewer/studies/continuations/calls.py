"""The calls of a continued run: the candidate's and the simulated user's, which make each other due."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property, partial
from typing import Any, ClassVar
from uuid import UUID

from django.db import transaction
from django.db.models import Count
from django.utils.translation import gettext as _

from benchmark.formats.records import turns
from benchmark.providers.calls import Reply, Request, Session, Settings
from benchmark.reasoning import answer_of, joined
from benchmark.studies import continuations
from reviewer.projects.db.bulk import batches
from reviewer.projects.events import action
from reviewer.projects.models import CaseVersion
from reviewer.projects.permissions import lock_project
from reviewer.runs.execution import operations
from reviewer.runs.execution.calls import Call, insert_new
from reviewer.runs.execution.purposes import PAGE, RunCalls, ending_of, sent_for
from reviewer.runs.execution.worker import SHARD
from reviewer.runs.models import Answer, Miss, Operation, Run, Shard
from reviewer.studies.continuations import sessions
from reviewer.studies.continuations.models import Turn
from reviewer.studies.continuations.scripts import rubric_of, steps_of

BYTES_A_MESSAGE = 1400  # for an estimate: halfway between an answer and a user's message


def new_exchange(run: Run, case: UUID, texts: Sequence[str], **more: object) -> Answer:
    version = UUID(run.plan["versions"][str(case)])
    own = {"script_id": run.script_id, "turns": list(texts)}
    return Answer.new(run, case, version, 1, continuations.as_text(texts), **own, **more)


def _key(case: UUID, position: int) -> str:
    return f"{case.hex}-{position}"


@dataclass(frozen=True)
class Underway:
    """An exchange that can still go on, with so many of its messages `made`."""

    case: UUID
    made: int


class Side(RunCalls):
    is_stepwise = True
    parity: ClassVar[int]  # of the positions that it writes

    def __init__(self, operation: Operation) -> None:
        super().__init__(operation)
        self.length = 2 * self.run.plan["turns"] - 1

    def request(self, conversation: list[tuple[str, str]], exchange: Sequence[str]) -> Request:
        raise NotImplementedError

    def open_sessions(self, cases: Sequence[UUID]) -> dict[UUID, Session]:
        return {}

    def stored(self, turns: Sequence[Turn]) -> None:
        """Inside the ledger's transaction, with those that were new."""

    def _underway(self, shard: int, shards: int) -> list[Underway]:
        run = self.run
        if run.is_erased:
            return []
        made = dict(Turn.objects.filter(run=run).values_list("case").annotate(Count("id")))
        missed = Miss.objects.filter(operation__run=run, operation__judge=None)
        stuck = set(missed.values_list("key", flat=True))
        listed = run.edition.entries.filter(case__erased_at=None).order_by("case__position")
        return [
            Underway(case, count)
            for case, position in listed.values_list("case", "case__position")
            if position % shards == shard
            and (count := made.get(case, 0)) < self.length
            and _key(case, count) not in stuck
        ]

    def _later(self, one: Underway) -> list[int]:
        """Its own positions after the one that is due."""
        return [n for n in range(one.made + 1, self.length) if n % 2 == self.parity]

    def _conversations(self, cases: Sequence[UUID]) -> dict[UUID, list[tuple[str, str]]]:
        rows = CaseVersion.objects.filter(id__in=[self.run.plan["versions"][str(case)] for case in cases])
        return {case: turns(messages) for case, messages in rows.values_list("case", "messages")}

    def due(self, shard: int, shards: int) -> Iterator[Call]:
        mine = [one for one in self._underway(shard, shards) if one.made % 2 == self.parity]
        for page in batches(mine, PAGE):
            cases = [one.case for one in page]
            conversations, said = self._conversations(cases), _said(self.run, cases)
            open_sessions = self.open_sessions(cases)
            for one in page:
                # An earlier version may have begun the exchange, and left reasoning in its turns.
                exchange = [answer_of(turn.text) for turn in said[one.case][: one.made]]
                request = self.request(conversations[one.case], exchange)
                if one.made and (session := open_sessions.get(one.case)):
                    request = _continuing(request, session, said[one.case][one.made - 2])
                yield Call(_key(one.case, one.made), [str(one.case), one.made], request)

    def to_come(self) -> tuple[int, int]:
        underway, count, size = self._underway(0, 1), 0, 0
        for page in batches(underway, PAGE):
            conversations = self._conversations([one.case for one in page])
            for one in page:
                later, opening = self._later(one), self.request(conversations[one.case], [""]).size
                count, size = count + len(later), size + sum(opening + n * BYTES_A_MESSAGE for n in later)
        return count, size

    def is_waiting(self, shard: int, shards: int) -> bool:
        return any(self._later(one) for one in self._underway(shard, shards))

    def again_in(self, shard: int, shards: int) -> timedelta | None:
        again = super().again_in(shard, shards)
        return timedelta() if again and _pause_if_alone(self.operation) else again

    def moved_on(self) -> None:
        # After the commit, so that neither side holds its own locks while it waits for the other's job.
        transaction.on_commit(partial(_wake_other, self.operation), robust=True)

    def turn(self, about: Sequence[Any], text: str, **more: object) -> Turn:
        case, position = about
        ids = {"project_id": self.run.project_id, "run_id": self.run.id, "case_id": UUID(case)}
        return Turn(position=position, text=text, **ids, **more)

    def store(self, results: list[Turn]) -> int:
        new, finished = insert_new(results, "case", "run", "position"), []
        ended = [turn.case_id for turn in new if turn.position == self.length - 1]
        for case, said in _said(self.run, ended).items():
            odd = next((turn for turn in said if turn.ending), said[-1])
            texts = [turn.text for turn in said]
            reasoning = joined(*(turn.reasoning for turn in said))
            more = {"ending": odd.ending, "stop_reason": odd.stop_reason, "sent": said[-1].sent}
            finished.append(new_exchange(self.run, case, texts, reasoning=reasoning, **more))
        insert_new(finished, "case", "run", "number")
        self.stored(new)
        return self._log([[turn.id, turn.text] for turn in new])


def _continuing(request: Request, session: Session, last_reply: Turn) -> Request:
    """The session holds what its last reply answered, and that reply."""
    answered = turns(last_reply.sent) or request.messages[:-2]
    return replace(request, session=replace(session, turns=[*answered, request.messages[-2]]))


def _said(run: Run, cases: Sequence[UUID]) -> dict[UUID, list[Turn]]:
    said = defaultdict(list)
    for turn in Turn.objects.filter(run=run, case__in=cases).order_by("position"):
        said[turn.case_id].append(turn)
    return said


def _other(operation: Operation) -> Operation:
    return Operation.objects.exclude(id=operation.id).get(run=operation.run_id, judge=None)


def _wake_other(operation: Operation) -> None:
    if (other := _other(operation)).state == Operation.State.RUNNING:
        for shard in Shard.objects.filter(operation=other, is_done=False).values_list("id", flat=True):
            SHARD.wake(other.project_id, shard)


@action
def _pause_if_alone(operation: Operation) -> bool:
    """Or it would look as if it were running, while it waits for a side that has stopped."""
    lock_project(operation.project_id)
    # A side that is done has left nothing to wait for, as the next look will find.
    if _other(operation).state in (Operation.State.RUNNING, Operation.State.DONE):
        return False
    running = Operation.objects.filter(id=operation.id, state=Operation.State.RUNNING)
    if running.update(state=Operation.State.PAUSED, note=_("It can go no further without the other model.")):
        operations.HALTED.log(None, operation.id, project=operation.project_id, state=Operation.State.PAUSED)
    return True


class Replying(Side):
    purpose, parity = Operation.REPLIES, 0
    expected_output = 600

    @staticmethod
    def title(operation: Operation) -> str:
        return _("The model under test")

    def request(self, conversation: list[tuple[str, str]], exchange: Sequence[str]) -> Request:
        return continuations.candidate_request(conversation, exchange, self.run.plan["system_prompt"])

    def result(self, about: Sequence[Any], reply: Reply) -> Turn:
        more = {"ending": ending_of(reply), "stop_reason": reply.stop[:60], "reasoning": reply.reasoning}
        turn = self.turn(about, reply.text, sent=sent_for(reply), **more)
        turn.session, turn.is_restart = reply.session, reply.is_new_session and turn.position > 0
        return turn

    def open_sessions(self, cases: Sequence[UUID]) -> dict[UUID, Session]:
        return sessions.unused(self.run, cases) if "chatbot" in self.run.plan else {}

    def starting(self, calls: Sequence[Call]) -> None:
        for call in calls:
            sessions.claim(self.run, call)

    def not_started(self, calls: Sequence[Call]) -> None:
        for call in calls:
            sessions.release(self.run, call)

    def stored(self, turns: Sequence[Turn]) -> None:
        if "chatbot" in self.run.plan:
            sessions.keep(self.run, turns, self.length)


class Simulating(Side):
    purpose, parity = Operation.USER_TURNS, 1
    expected_output = 80

    @staticmethod
    def settings_of(operation: Operation) -> Settings:
        assert operation.run
        return Settings(**operation.run.plan["user"]["settings"])

    @staticmethod
    def title(operation: Operation) -> str:
        return _("The simulated user")

    @cached_property
    def steps(self) -> list[str]:
        return steps_of(rubric_of(self.run).case_version)

    def request(self, conversation: list[tuple[str, str]], exchange: Sequence[str]) -> Request:
        return continuations.user_request(conversation, exchange, self.steps, self.run.plan["user"]["prompt"])

    def result(self, about: Sequence[Any], reply: Reply) -> Turn:
        return self.turn(about, continuations.read_message(reply))
