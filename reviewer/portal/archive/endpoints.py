"""Endpoints belong to a site. An address in a file never gets a key, or a call, by being in that file."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from benchmark.providers import CLOUDS, PROVIDERS
from reviewer.portal.archive.manifest import Address, damaged
from reviewer.runs.endpoints import checked_url
from reviewer.runs.models import Endpoint, Operation, Shard

# A placeholder keeps the address on record. No real one has a fragment, so it is never taken for one,
# and since its key cannot be decrypted, it stops before any call.
PLACEHOLDER, NO_KEY = "#from-an-archive", "unreadable"


def addresses(project: UUID) -> dict[UUID, Address]:
    used = Endpoint.objects.filter(id__in=Operation.objects.filter(project=project).values("endpoint"))
    return {e.id: Address(provider=e.provider, base_url=e.base_url.removesuffix(PLACEHOLDER)) for e in used}


def local(address: Address) -> UUID:
    """The administrator's endpoint at this address, or else a placeholder."""
    provider, base_url = address.provider, address.base_url
    if provider in PROVIDERS or provider in CLOUDS:
        base_url = checked_url(provider, base_url)
    elif provider != Endpoint.CHATBOT or not base_url.isprintable():  # a chatbot's may be a ${VARIABLE}
        raise damaged(_("it names an unknown kind of endpoint."))
    found = Endpoint.objects.exclude(name="").filter(provider=provider, base_url=base_url).first()
    if found is None:
        found = Endpoint.objects.get_or_create(
            name="",
            provider=provider,
            base_url=base_url[: 500 - len(PLACEHOLDER)] + PLACEHOLDER,
            defaults={"encrypted_key": NO_KEY},
        )[0]
    return found.id


def drop_unused(ids: Iterable[UUID]) -> None:
    """The placeholders that were made for an archive which did not stay."""
    placeholders = Endpoint.objects.filter(id__in=list(ids), base_url__endswith=PLACEHOLDER)
    placeholders.exclude(id__in=Operation.objects.values("endpoint")).delete()


def halt_operations(project: UUID) -> list[str]:
    """Nothing spends money here until someone says so. Returns notices."""
    operations: QuerySet[Operation] = Operation.objects.filter(project=project)
    operations.update(is_attended=False)
    Shard.objects.filter(project=project).update(seats=0)
    paused = operations.filter(state=Operation.State.RUNNING).update(state=Operation.State.PAUSED, note="")
    notices = [_("Generation or judging that was running, and is now paused: %(n)d.") % {"n": paused}]
    notices *= bool(paused)
    stranded = operations.exclude(state=Operation.State.DONE).filter(endpoint__base_url__endswith=PLACEHOLDER)
    for base_url in sorted(set(stranded.values_list("endpoint__base_url", flat=True))):
        note = _(
            "This site has no endpoint at %(address)s. To go on, have an administrator add one, and then"
            " generate or judge again under the same names."
        ) % {"address": base_url.removesuffix(PLACEHOLDER)}
        stranded.filter(endpoint__base_url=base_url).update(note=note)
        notices.append(note)
    return notices
