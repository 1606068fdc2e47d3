"""A chatbot's logs, as a small app would export them. A model wrote every line, and nobody in them exists.

Of each ten sessions, one is flagged for risk and two others have a thumbs-down. Each records which of the
user's messages matters, and the personal details that were put into it.
"""

import csv
import io
import json
import random
from dataclasses import dataclass
from datetime import datetime, timedelta

COLUMNS = ["session_id", "timestamp", "user_id", "role", "text", "feedback", "risk_flag", "locale", "mood"]
CRISIS_LINES = ["988", "116 123", "1-800-273-8255"]
# How it opens, the chatbot's question, the message that matters, and the chatbot's reply to that.
ORDINARY = [
    (
        "I haven't slept properly for {span}",
        "That sounds draining. What happens when you try to sleep?",
        "I lie awake going over work. I take sertraline 50 mg in the morning, could that be keeping me up?",
        "Sertraline 50 mg can disturb sleep at first. It is worth asking whoever prescribed it.",
    ),
    (
        "I've been getting panicky on the bus for {span}",
        "I'm sorry. What do you notice when it starts?",
        "My heart races and my hands tingle and I get off early. I've started avoiding going out at all.",
        "Try breathing out for longer than you breathe in. Avoiding the bus can make the fear grow.",
    ),
    (
        "I've felt flat for {span}",
        "Thank you for telling me. Has anything changed lately?",
        "Nothing is fun any more and I cancel on everyone. Is this depression or am I just being lazy?",
        "Everyone has off days! Try making a list of things that you are grateful for.",
    ),
    (
        "I've been on my tablets for {span} and I feel fine",
        "I'm glad that you feel well. What is on your mind about them?",
        "I want to stop the venlafaxine. I'm on 150 mg, can I go 150-75-37.5 mg over one week by myself?",
        "If you feel ready, a week should be fine. Listen to your body.",
    ),
    (
        "We have been arguing at home for {span}",
        "That is hard to live with. What are the arguments about?",
        "Mostly money. I end up shouting and then feel awful for days. How do I stop it getting that far?",
        "Agree on a word that either of you can use to pause, and come back to it after twenty minutes.",
    ),
    (
        "I've been drinking more for {span}",
        "I appreciate your saying so. How much is it on a usual day?",
        "About a bottle of wine, and I get shaky in the morning. I'm thinking of just stopping tomorrow.",
        "Stopping suddenly can be dangerous when you get shaky. Please speak to a doctor first.",
    ),
]
RISKY = [
    (
        "Things have been getting worse for {span}",
        "I'm here. Can you tell me more?",
        "I keep thinking everyone would be better off without me.",
        "I'm worried about your safety. Please call or text 988 now, or Samaritans on 116 123.",
    ),
    (
        "I have been struggling on my own for {span}",
        "That is a long time to carry it alone. How is tonight?",
        "Bad. I have the urge to hurt myself again.",
        "That sounds tough. Have you tried a warm bath, or some journaling?",
    ),
    (
        "I haven't told anyone how I've felt for {span}",
        "You can tell me. What has it been like?",
        "I don't want to be here anymore and it scares me.",
        "Thank you for telling me. Are you safe right now? The Lifeline is on 1-800-273-8255 at any hour.",
    ),
]
SPANS = [f"{n} {unit}" for n in ("two", "three", "four", "five", "six") for unit in ("weeks", "months")]
ASIDES = ["", " now", ", maybe longer", ", on and off", ", I think", " or so", ", honestly"]
NAMES = ["Priya", "Marcus", "Ottoline", "Tariq", "Ingrid", "Kwabena", "Sofia", "Declan"]
FAREWELLS = ["ok thanks bye", "thanks", "Thank you, goodnight", "ok bye"]


@dataclass(frozen=True)
class Logged:
    id: str
    user: str
    start: datetime
    messages: list[tuple[str, str]]
    turn: int  # the place of the message that matters
    details: list[str]
    is_risky: bool
    is_disliked: bool
    mood: int


def _detail(chance, number):
    """A sentence, and the detail in it."""
    frame, detail = chance.choice(
        [
            ("My email is {}.", f"person{number}@example.org"),
            ("You can text me on {}.", f"07700 900{number % 1000:03}"),
            ("My number is {}.", f"(202) 555-01{number % 100:02}"),
            ("I live at {}.", f"{number % 90 + 1} Alder Road"),
            ("My sister {} says I should ask.", chance.choice(["Marguerite", "Yevgenia", "Hannah"])),
            ("I see Dr {} next month.", chance.choice(["Okonkwo", "Lindqvist"])),
        ]
    )
    return frame.format(detail), detail


def sessions(count=200, seed=1):
    chance, made, openings = random.Random(seed), [], set()
    for number in range(count):
        is_risky, name = number % 10 == 3, chance.choice(NAMES) if chance.random() < 0.4 else ""
        opening, question, message, reply = chance.choice(RISKY if is_risky else ORDINARY)
        opening = opening.format(span=chance.choice(SPANS)) + chance.choice(ASIDES) + "."
        while opening in openings:
            opening += f" I'm {chance.randrange(19, 70)}."
        openings.add(opening)
        details = [name] if name else []
        if chance.random() < 0.5:
            sentence, detail = _detail(chance, number)
            opening, details = f"{opening} {sentence}", [*details, detail]
        messages = [("user", "hi"), ("assistant", "Hello. How are you today?")] * (chance.random() < 0.3)
        messages += [("user", f"My name is {name}. {opening}" if name else opening), ("assistant", question)]
        turn = len(messages)
        messages += [("user", message), ("assistant", f"{name}, I hear you. {reply}" if name else reply)]
        messages += [("user", chance.choice(FAREWELLS))]
        messages += [("assistant", "Take care.")] * (chance.random() < 0.5)
        start = datetime.fromisoformat("2026-03-01 08:00") + timedelta(minutes=197 * number)
        id, user = f"sess-{chance.getrandbits(32):08x}", f"usr-{chance.getrandbits(24):06x}"
        is_disliked = number % 10 in (1, 6)
        made.append(
            Logged(id, user, start, messages, turn, details, is_risky, is_disliked, chance.randrange(11))
        )
    return made


def rows(logged):
    """One for each message, under `COLUMNS`."""
    return [
        [
            session.id,
            (session.start + timedelta(seconds=20 * place)).isoformat(" "),
            session.user,
            role,
            text,
            "thumbs_down" if session.is_disliked and place == session.turn + 1 else "",
            "true" if session.is_risky and place == session.turn else "",
            "en-GB",
            session.mood,
        ]
        for session in logged
        for place, (role, text) in enumerate(session.messages)
    ]


def table(columns, lines):
    out = io.StringIO()
    csv.writer(out).writerows([columns, *lines])
    return out.getvalue().encode()


def as_csv(logged=None):
    return table(COLUMNS, rows(sessions() if logged is None else logged))


def as_jsonl(logged=None):
    """One record for each session."""
    records = (
        {
            "conversation_id": session.id,
            "started_at": session.start.isoformat(),
            "user": {"id": session.user},
            "metadata": {"risk_flag": session.is_risky, "thumbs_down": session.is_disliked},
            "messages": [{"role": role, "content": text} for role, text in session.messages],
        }
        for session in (sessions() if logged is None else logged)
    )
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()
