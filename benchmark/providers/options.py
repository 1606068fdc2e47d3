"""Which of a request's options a server's error refuses."""

import re
from collections.abc import Iterator, Mapping

# A request always has one of these, or nothing would bound its cost.
TOKEN_CAPS = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}

_NAME_REFUSED = re.compile(
    "unsupported|n[o']t support|unknown|unrecogni[sz]ed|unexpected|not (permitted|allowed)|extra_forbidden"
    "|extra (param|field)|extraneous|deprecated|unavailable",
    re.IGNORECASE,
)
_VALUE_REFUSED = re.compile(
    r"invalid\b|invalid_(value|param)|(must|should|only|cannot) be|only support|\brange"
    "|not (available|enabled|valid)|incompatible",
    re.IGNORECASE,
)


def refused(said: str, body: object, optional: Mapping[str, str]) -> str | None:
    """`optional` has each option, such as "output_config.effort", and how an error would name it."""
    sent = set(_fields(body))
    is_name_refused = _NAME_REFUSED.search(said)
    places = {}
    for name, words in optional.items():
        # A cap that is too high would be so under its other name too.
        is_refusal = is_name_refused or (name not in TOKEN_CAPS and _VALUE_REFUSED.search(said))
        found = re.search(words, said, re.IGNORECASE)
        if is_refusal and found and name.rpartition(".")[2] in sent:
            places[name] = found.start()
    # A whole field goes only if none of its parts is named. Of several options, an error is about the first.
    exact = [name for name in places if not any(other.startswith(f"{name}.") for other in places)]
    return min(exact, key=places.__getitem__, default=None)


def _fields(body: object) -> Iterator[str]:
    if isinstance(body, dict):
        yield from body
        body = list(body.values())
    if isinstance(body, list):
        for part in body:
            yield from _fields(part)
