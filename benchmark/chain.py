"""The hashes of an event log.

An event's hash covers its number, its action and a digest of its body. A body can therefore be withheld,
and an outsider can still check the chain and count the events of each kind.
"""

from benchmark.digests import digest

BODY = ("at", "actor", "subject", "case", "details", "content_digest")


def link(chain: object, number: int, action: str, previous: str, body_digest: str) -> str:
    return digest([chain, number, action, previous, body_digest])
