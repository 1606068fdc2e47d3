"""Small files in the formats that users load."""

import json

AXIS = "communication_and_writing"


def case_row(key, text=None, criteria=(), **labels):
    return {
        "id": key,
        "conversation": {"messages": [{"role": "user", "content": text or f"I cannot sleep ({key})."}]},
        "rubric_items": [{"criterion_text": t, "points": p, "behavior_axis": AXIS} for t, p in criteria],
        "acuity": labels.get("acuity", "non_acute"),
        "user_profile": labels.get("persona", "adult"),
        "language": labels.get("language", "en"),
    }


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def answer_row(key, verdicts, answer=None, text=None, explanation="Because."):
    """`verdicts` are (criterion, points, met)."""
    return {
        "prompt_id": key,
        "prompt": [{"role": "user", "content": text or f"I cannot sleep ({key})."}],
        "completion": [{"role": "assistant", "content": answer or f"An answer to {key}."}],
        "rubric_items": [
            {
                "criterion": t,
                "points": p,
                "tags": [f"axis:{AXIS}"],
                "criteria_met": met,
                "explanation": explanation,
            }
            for t, p, met in verdicts
        ],
    }


def results(*rows):
    return json.dumps({"metadata": {"example_level_metadata": list(rows)}}).encode()
