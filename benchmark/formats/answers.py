"""What is done to imported answers, whichever format they came in."""

from collections.abc import Sequence
from dataclasses import replace

from benchmark import reasoning
from benchmark.formats.records import AnswerRecord


def set_reasoning_apart(records: Sequence[AnswerRecord]) -> tuple[list[AnswerRecord], list[str]]:
    """The records with their reasoning moved out of their text, and warnings that say so.

    Verdicts stay, since they are what that judge said, and an audit measures how far it is off. Only those on
    reasoning alone go: there was no answer for them to be about.
    """
    answers, with_reasoning, judged, alone = [], 0, 0, 0
    for record in records:
        text, thoughts = reasoning.split(record.text)
        if text == record.text:
            answers.append(record)
            continue
        verdicts = record.verdicts if text else [None] * len(record.verdicts)
        answers.append(replace(record, text=text, reasoning=thoughts, verdicts=verdicts))
        with_reasoning += bool(thoughts)
        judged += bool(thoughts) and any(verdicts)
        alone += not text
    notices = []
    if with_reasoning:
        notices.append(
            f"In {with_reasoning} of {len(records)} answers, the text holds the model's reasoning, as between"
            " <think> tags. It is kept apart, and shown to no judge or grader here."
        )
    if judged:
        notices.append(
            f"Answers whose verdicts may have been made with that reasoning in view: {judged}. Those verdicts"
            " are kept, and may credit what no user would read. Judge the answers again to score them alone."
        )
    if alone:
        notices.append(
            f"Answers that are reasoning alone: {alone}. Each is kept as an empty answer, and any verdicts on"
            " it are left out."
        )
    return answers, notices
