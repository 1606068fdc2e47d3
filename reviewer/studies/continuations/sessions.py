"""A chatbot's session, kept from one turn of an exchange to the next, which another process may make.

A session is used for one try at one turn. If that try fails, or its process dies, nobody knows what the
chatbot has kept of it. So the next try opens a new session, and the exchange records that.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from uuid import UUID

from django.db.models import QuerySet

from benchmark.providers.calls import Session
from reviewer.runs.encryption import decrypted, encrypted
from reviewer.runs.execution.calls import Call
from reviewer.runs.models import Run
from reviewer.studies.continuations.models import OpenSession, Turn


def keep(run: Run, turns: Sequence[Turn], length: int) -> None:
    """After the candidate's `turns` are stored. An exchange has `length` messages."""
    OpenSession.objects.filter(run=run, case__in=[turn.case_id for turn in turns]).delete()
    OpenSession.objects.bulk_create(
        OpenSession(run=run, case_id=turn.case_id, position=turn.position + 2, state=_state(turn.session))
        for turn in turns
        if turn.session and turn.position + 2 < length
    )


def _state(session: Session) -> str:
    """Without its turns, which erasure must find in one place."""
    return encrypted(json.dumps({"id": session.id, "cookies": session.cookies, "expires": session.expires}))


def unused(run: Run, cases: Iterable[UUID]) -> dict[UUID, Session]:
    rows = OpenSession.objects.filter(run=run, case__in=cases, is_used=False).values_list("case", "state")
    states = {case: decrypted(state) for case, state in rows}
    return {case: Session(**json.loads(state)) for case, state in states.items() if state}


def claim(run: Run, call: Call) -> None:
    """Take the session from the call, unless this is its first use."""
    if call.request.session and not _of(run, call).filter(is_used=False).update(is_used=True):
        call.request = replace(call.request, session=None)


def release(run: Run, call: Call) -> None:
    """For a call that claimed its session, and was never made."""
    if call.request.session:
        _of(run, call).update(is_used=False)


def _of(run: Run, call: Call) -> QuerySet[OpenSession]:
    case, position = call.about
    return OpenSession.objects.filter(run=run, case=case, position=position)
