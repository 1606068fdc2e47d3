"""What in a chatbot's definition is secret: how to keep it out of a text, and out of the chatbot's identity.

A *secret* is the value of any `${VARIABLE}`, and anything typed into the file that could be a key. None is
shown in an error or a test. A *key* is a secret whose name or look says that it is one. Only those are also
masked in answers, because a secret such as "supportive" is an ordinary word there.
"""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote, quote_plus, unquote

from benchmark.digests import digest
from benchmark.providers.chatbot.definition import Definition, Template
from benchmark.providers.chatbot.placeholders import PATTERN, filled, texts_in, variables_in, with_texts

MASK = "[secret]"
SHORTEST_KEY = 8  # characters. Anything shorter turns up in texts by chance.
_KEY_NAME = re.compile(
    r"auth(?!or(?!i))|key(?!word)|token|secret|passw|passphrase|credential|cookie|signature|bearer|jwt"
    r"|(^|[_-])(sig|code|pass|pwd)$",
    re.IGNORECASE,
)
_NOT_A_KEY_NAME = re.compile(r"(lang|language|locale|country|region)[_-]?code$", re.IGNORECASE)
_LOOKS_RANDOM = re.compile(
    r"(?!.*://)(?=.*\d)(?=.*[A-Za-z])([\w:+/=~-]{12,}|[\w.:+/=~-]{32,})"  # not an address or a phone number
    r"|[\w=-]{24,}"
)
_WORD = re.compile(r"[A-Za-z]{1,19}")
_PUBLIC_HEADERS = {
    "accept",
    "accept-encoding",
    "accept-language",
    "cache-control",
    "content-type",
    "user-agent",
}
_SCHEMES = {"bearer", "basic", "token", "key", "apikey", "api-key"}
_USER = re.compile(r"(?<=://)([^/?#]*)@")
_PARAMETER = re.compile(r"(?<=[?&])([^=&#]*)=([^&#]*)")


def names_a_key(name: str) -> bool:
    return bool(_KEY_NAME.search(name)) and not _NOT_A_KEY_NAME.search(name)


@dataclass(frozen=True)
class Secrets:
    keys: frozenset[str]
    others: frozenset[str]

    def masked(self, text: str) -> str:
        """For an error or a test. Part of a key is masked too, since servers quote them cut short."""
        hidden = [False] * len(text)
        spans = [found.span() for found in self._all.finditer(text)]
        spans += [
            (start, start + SHORTEST_KEY)
            for start in range(len(text))
            if text[start : start + SHORTEST_KEY] in self._parts_of_keys
        ]
        for start, end in spans:
            hidden[start:end] = [True] * (end - start)
        return "".join(
            character if not hidden[at] else "" if at and hidden[at - 1] else MASK
            for at, character in enumerate(text)
        )

    def without_keys(self, answer: str) -> str:
        return self._unmistakable_keys.sub(MASK, answer)

    def including(self, keys: Iterable[str]) -> "Secrets":
        return Secrets(self.keys | frozenset(keys), self.others)

    @cached_property
    def _all(self) -> re.Pattern[str]:
        return _any_of(self.keys | self.others)

    @cached_property
    def _unmistakable_keys(self) -> re.Pattern[str]:
        """Not plain words: a field named "key" may well hold "question"."""
        return _any_of(key for key in self.keys if len(key) >= SHORTEST_KEY and not _WORD.fullmatch(key))

    @cached_property
    def _parts_of_keys(self) -> set[str]:
        forms = {form for key in self.keys for form in _forms(key)}
        return {form[at : at + SHORTEST_KEY] for form in forms for at in range(len(form) - SHORTEST_KEY + 1)}


def _forms(secret: str) -> set[str]:
    """As a server might give it back."""
    in_json = json.dumps(secret)[1:-1]
    in_address = (quote(secret, safe=""), quote_plus(secret), unquote(secret))
    return {secret, in_json, in_json.replace("/", r"\/"), *in_address}


def _any_of(secrets: Iterable[str]) -> re.Pattern[str]:
    """A short one counts only as a word by itself."""
    forms = sorted({form for secret in secrets if secret for form in _forms(secret)}, key=len, reverse=True)
    patterns = [
        re.escape(form) if len(form) >= SHORTEST_KEY else rf"(?<!\w){re.escape(form)}(?!\w)" for form in forms
    ]
    return re.compile("|".join(patterns) or "(?!)")


def _places(template: Template) -> Iterator[tuple[str, str]]:
    """The name and text of each place in a request where a key could have been put."""
    for user in _USER.findall(template.url)[:1]:
        name, _, password = user.partition(":")
        yield from (("user", name), ("password", password or name))
    yield from _PARAMETER.findall(template.url)
    path = template.url.partition("?")[0].split("://", 1)[-1]
    yield from (("path", part) for part in path.split("/")[1:] if _LOOKS_RANDOM.fullmatch(part))
    yield from (
        (name, text) for name, text in template.headers.items() if name.lower() not in _PUBLIC_HEADERS
    )
    yield from ((name, text) for name, text in texts_in(template.body) if names_a_key(name))


def _typed_words(name: str, text: str) -> list[str]:
    """Without placeholders, variables, the "Bearer" before a key, or the names of cookies."""
    if name.lower() == "cookie":
        text = re.sub(r"(^|;)[^=;]*=", " ", text)
    words = (word.strip("\"',;:") for word in PATTERN.sub(" ", text).split())
    return [word for word in words if word.lower() not in _SCHEMES and any(map(str.isalnum, word))]


def secrets_of(definition: Definition, variables: Mapping[str, str]) -> Secrets:
    """With no `variables`, only those that are typed into the file."""
    keys = {text for name, text in variables.items() if names_a_key(name) or _LOOKS_RANDOM.fullmatch(text)}
    others = set(variables.values())
    for template in definition.templates:
        for name, text in _places(template):
            words = _typed_words(name, text)
            if names_a_key(name):
                keys.update(words, (variables.get(variable, "") for variable in variables_in(text)))
            keys.update(word for word in words if _LOOKS_RANDOM.fullmatch(word))
            others.update(word for word in words if len(word) >= SHORTEST_KEY)
        url = filled(template.url, lambda name: variables.get(name, ""), lambda name: "")
        for user in _USER.findall(url)[:1]:  # it is sent as HTTP's basic authentication
            keys.add(base64.b64encode(unquote(user if ":" in user else f"{user}:").encode()).decode())
        if template.url.startswith("${"):  # the variable is an address, whose parts may be quoted apart
            others.update(re.findall(r"(?<=://)(?:[^/?#]*@)?([^/?#:]+)", url))
            keys.update(text for name, text in _PARAMETER.findall(url) if names_a_key(name))
            keys.update(part for part in re.split("[/?]", url)[3:] if _LOOKS_RANDOM.fullmatch(part))
    keys.difference_update([""], _SCHEMES)
    return Secrets(frozenset(keys), frozenset(others - {""}))


def fingerprint(definition: Definition, variables: Mapping[str, str]) -> str:
    """It changes with whatever could change an answer, but not with a key, a comment or the file's layout.

    Only a name marks a key here. A value that merely looks like one may be the id of a release.
    """

    def without_key(name: str, text: str) -> str:
        if names_a_key(name):
            return " ".join(found["placeholder"] for found in PATTERN.finditer(text) if found["placeholder"])
        text = filled(
            text,
            lambda variable: "" if names_a_key(variable) else variables[variable],
            lambda placeholder: f"{{{{{placeholder}}}}}",
        )
        if name != "url":
            return text
        return _PARAMETER.sub(
            lambda found: f"{found[1]}=" if names_a_key(found[1]) else found[0], _USER.sub("", text)
        )

    # Defaults are left out, so that a setting added by a later version does not change it.
    given = definition.model_dump(exclude_defaults=True, exclude={"timeout": True, "session": {"minutes"}})
    described = with_texts(given, without_key)
    if session := described.pop("session", None):  # its `cookie` is a name, and no key
        described["session"] = session | {"cookie": definition.session.cookie}
    return digest(described)[:12]
