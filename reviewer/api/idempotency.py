"""Doing a write whole, and once however often it is sent."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from benchmark.digests import digest
from reviewer.api.auth import KEY, Call
from reviewer.api.errors import Failure
from reviewer.api.models import MAX_KEY, Write
from reviewer.projects.events import action
from reviewer.projects.long_actions import Around, alone
from reviewer.projects.models import Member
from reviewer.runs.visibility import sees_results

KEPT_FOR = timedelta(hours=24)


@dataclass(frozen=True)
class Outcome:
    """`ids` name what was made. The route looks them up under the rules of visibility, on a replay too."""

    ids: dict[str, str]
    summary: str = ""
    notices: list[str] = field(default_factory=list)


Keyed = Around[Outcome, Outcome]


def _standing(member: Member) -> str:
    return digest([member.roles, sees_results(member)])


def checked_key(request: Call) -> str:
    key = request.headers.get(KEY, "").strip()
    if len(key) > MAX_KEY or not key.isprintable():
        cause = _("A key is one line of at most %(n)d visible characters.") % {"n": MAX_KEY}
        raise Failure("invalid", f"header.{KEY}", cause)
    return key


def once(
    request: Call, write: Callable[[], Outcome], *, before: Callable[[], None] = lambda: None
) -> Outcome:
    """`before` runs outside the write's transaction, and not on a replay."""

    def begin(around: Keyed) -> Outcome:
        before()
        return action(around)(write)

    return once_planned(request, begin)


def once_planned(request: Call, begin: Callable[[Keyed], Outcome]) -> Outcome:
    """For a write that opens its own transaction. In it, it must pass its last step to what it is given.

    The key is stored in that transaction, so a failure or a crash does not use it up. Of two requests that
    race, the second waits on the key's unique index, and then replays the first.
    """
    if not (key := checked_key(request)):
        return begin(alone)

    Write.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()
    # Agreeing to an exposure does not make it another write.
    query = sorted(pair for pair in request.GET.lists() if pair[0] != "accept_exposure")
    fingerprint, standing = digest([request.path, query, request.body_hash]), _standing(request.member)

    def with_its_key(write: Callable[[], Outcome]) -> Outcome:
        done, is_new = Write.objects.get_or_create(
            member=request.member, key=key, defaults={"fingerprint": fingerprint, "standing": standing}
        )
        if is_new:
            done.outcome = asdict(write())
            done.save(update_fields=["outcome"])
        return _replayed(done, fingerprint, standing)

    done = Write.objects.filter(member=request.member, key=key).first()
    return _replayed(done, fingerprint, standing) if done else begin(with_its_key)


def _replayed(done: Write, fingerprint: str, standing: str) -> Outcome:
    if done.fingerprint != fingerprint:
        raise Failure("key_reused", f"header.{KEY}", _("This key was used for another request."))
    if done.standing != standing:  # its words may hold a name or a score
        return Outcome(done.outcome["ids"], _("This was done already."))
    return Outcome(**done.outcome)
