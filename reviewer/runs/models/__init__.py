"""Runs, answers, judges and verdicts (`results`), and the calls that make them (`operations`)."""

from reviewer.runs.models.operations import Endpoint, Miss, Operation, Shard
from reviewer.runs.models.packed import PackedRun
from reviewer.runs.models.results import (
    MAX_NAME,
    Answer,
    Judge,
    JudgePrompt,
    Run,
    Verdict,
    WaitingAnswer,
    likeness_of,
)
from reviewer.runs.models.run_kinds import RunKind
from reviewer.runs.models.teaching import JudgeExample, JudgeNote, Note

__all__ = [
    "MAX_NAME",
    "Answer",
    "Endpoint",
    "Judge",
    "JudgeExample",
    "JudgeNote",
    "JudgePrompt",
    "Miss",
    "Note",
    "Operation",
    "PackedRun",
    "Run",
    "RunKind",
    "Shard",
    "Verdict",
    "WaitingAnswer",
    "likeness_of",
]
