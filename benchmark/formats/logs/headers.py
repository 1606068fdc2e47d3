"""What a log's columns and speakers are called."""

import re
from collections.abc import Collection, Iterable, Mapping

from benchmark.formats.speakers import SPEAKERS
from benchmark.formats.tabular.tables import header_key

# Each field's names, the likeliest first. A log may have several, and the rest are its own columns.
FIELDS = {
    "session_id": (
        "session id", "conversation id", "thread id", "chat id", "dialog id", "dialogue id", "conv id",
        "convo id", "session uuid", "conversation uuid", "session key", "session", "thread", "case id",
        "transcript id",
    ),
    "role": (
        "role", "speaker", "sender type", "author role", "author type", "sender role", "sender", "author",
        "from", "direction", "actor", "who", "is user", "from user", "is bot", "from bot", "message type",
        "type", "interlocutor",
    ),
    "text": (
        "text", "content", "message text", "message content", "message body", "message", "body",
        "utterance", "msg", "value", "parts", "content parts", "utterance text",
    ),
    "conversation": (
        "messages", "conversation", "transcript", "turns", "conversations", "chat history", "history",
        "dialogue", "dialog", "chat", "chat messages", "conversation messages", "request messages",
        "events",
    ),
    "user_message": (
        "user message", "user input", "user text", "user query", "user msg", "query", "question", "prompt",
        "input", "user", "human",
    ),
    "reply": (
        "reply", "bot response", "bot reply", "bot message", "assistant message", "assistant response",
        "ai response", "chatbot response", "response", "answer", "output", "completion", "assistant", "bot",
    ),
    "system": ("system prompt", "system message", "system"),
    "turn": (
        "turn", "turn no", "turn number", "turn index", "message index", "message no", "seq", "sequence",
    ),
    "time": (
        "timestamp", "created at", "sent at", "datetime", "date time", "create time", "created", "ts",
        "started at", "time", "date",
    ),
}  # fmt: skip
ROLES = {
    **SPEAKERS,
    **dict.fromkeys(["customer", "visitor", "member", "enduser", "inbound", "incoming", "in"], "user"),
    **dict.fromkeys(["agent", "gpt", "llm", "virtualagent", "outbound", "outgoing", "out"], "assistant"),
    **dict.fromkeys(["tool", "function", "toolcall", "toolresult", "event", "action", "note"], ""),
}
_IDENTIFYING = re.compile(
    r"(meta(data)?)?(end|external|app|user(?=profile))?((user|customer|patient|client|member|contact|visitor|profile|account)"
    r"(id|uuid|(first|last|full|display)?name)?|(user|customer|patient|client|member|contact|profile)?"
    r"((first|last|full|display|nick|sur|given|family|preferred)name|e?mail(address)?|(tele)?phone(number)?|mobile"
    r"|ip(address)?|address|postcode|zip(code)?|dob|dateofbirth|birthdate|deviceid)|name|sendername|authorname)"
)


def is_identifying(header: str) -> bool:
    return bool(_IDENTIFYING.fullmatch(header_key(header)))


def fields_among(headers: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The header of each field that the log's layout uses. `chosen` is what a person said."""
    free: dict[str, str] = {}
    for header in headers:
        free.setdefault(header_key(header), header)
    found = {
        name: free.pop(header_key(header))
        for name, header in chosen.items()
        if header and header_key(header) in free
    }

    def take(name: str, *also: str) -> None:
        headed = [free[key] for key in map(header_key, (*FIELDS[name], *also)) if key in free]
        if headed and name not in chosen:
            found[name] = headed[0]

    for name in FIELDS:
        take(name)
    # A person's choice settles the layout. Otherwise "type" and "content" may be about a whole session.
    layouts = [("role", "text"), ("conversation",), ("user_message", "reply")]
    if "conversation" in found and header_key(found.get("role", "")) in ("type", "messagetype"):
        layouts.reverse()
    layouts.sort(key=lambda names: not any(chosen.get(name) for name in names))
    layout = next((names for names in layouts if set(names) <= set(found)), None)
    if layout is None:
        return found
    if "session_id" not in found and layout == ("conversation",):
        take("session_id", "id", "uuid")
    elif "session_id" not in found and "conversation" in found:
        found["session_id"] = found["conversation"]
    used = {"session_id", "system", "turn", "time", *layout, *(["reply"] if "conversation" in layout else [])}
    return {name: header for name, header in found.items() if name in used}


def suffices(fields: Collection[str]) -> bool:
    return "conversation" in fields or any(
        {a, b} <= set(fields) for a, b in (("role", "text"), ("user_message", "reply"))
    )
