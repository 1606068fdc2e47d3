"""Looser names for fields: what screens call them, and plain ways of saying the same.

A kind of table lists the firm names of its fields. These count only where no column has a firm one, and only
if one column alone has them. A word that could mean something else, such as "context" or "risk", is not here.
"""

from collections.abc import Collection
from itertools import product

_ASKERS = ("user", "human", "patient", "client", "seeker", "customer")
_ASKED = ("input", "message", "query", "question", "prompt", "text", "utterance", "turn", "says", "msg")
_ANSWERERS = (
    "bot", "chatbot", "model", "ai", "assistant", "llm", "agent", "gpt", "chatgpt", "system", "generated",
    "actual", "predicted",
)  # fmt: skip
_ANSWERED = ("reply", "response", "answer", "output", "completion")

LOOSE = {
    "case_id": (
        "session", "session id", "dialogue id", "dialog id", "transcript id", "thread id", "conv id",
        "conversation no", "record id",
    ),
    "conversation": (
        *map(" ".join, product(_ASKERS, _ASKED)), "query", "question text", "prompt text", "input text",
        "conversations", "conversation history", "chat history", "chat log", "last message", "case text",
        "conversation text", "test prompt",
    ),
    "answer": (
        *map(" ".join, product(_ANSWERERS, _ANSWERED)), "bot message", "chatbot message", "assistant message",
        "response text", "output text", "reply text", "generated text", "generation", "prompt response",
    ),
    "system": ("system instruction", "system instructions"),
    "acuity": ("case acuity",),
    "persona": ("who is asking", "who's asking", "who asks", "user persona"),
    "language": ("locale", "conversation language", "case language", "prompt language"),
    "theme": ("themes",),
    "tags": ("tag",),
    "variant_of": ("original case",),
    "criterion": ("rubrics", "rubric items", "rubric criterion", "rubric text", "criteria list"),
    "points": ("weights", "points value"),
    "axis": ("about", "what it is about", "aspect of care"),
    "role": ("interlocutor", "sender", "author role", "speaker role"),
    "text": ("utterance text", "message text", "turn text"),
    "turn": ("turn index", "turn id", "utterance id"),
    "met": ("satisfaction",),
    "run": ("chatbot name",),
    "judge": ("judge name",),
    "clinician": (
        "clinician id", "clinician name", "rater id", "rater name", "reviewer name", "annotator id",
        "physician id", "graded by", "psychiatrist",
    ),
    "grade": ("met", "criteria met", "criterion met", "verdict", "human label", "human grade", "judgement"),
    "flawed": ("flawed criterion",),
    "languages": ("reads these languages",),
    "treats_minors": ("treats minors, or did recently",),
    "licence_issuer": ("licence issued by", "license issued by"),
}  # fmt: skip
# JSON that nests its fields, as "inputs.question", has them under one of these.
WRAPPERS = ("input", "inputs", "output", "outputs", "vars", "metadata", "meta", "labels")


def out_of_place(firm: Collection[str], loose: Collection[str], fields: Collection[str]) -> set[str]:
    """The fields that were found by a loose name, in a table whose other columns speak against it."""
    unlikely = set()
    if "text" in firm:
        unlikely.add("conversation")
    if "conversation" in firm:
        unlikely |= {"role", "text", "turn"}
    if not {"criterion", "criterion_no"} & {*firm, *loose}:
        unlikely |= {"met", "axis"}
    # A session's rows are one case only if they are its turns.
    if "grade" not in fields and ("role" not in {*firm, *loose} - unlikely):
        unlikely.add("case_id")
    return unlikely.intersection(loose)
