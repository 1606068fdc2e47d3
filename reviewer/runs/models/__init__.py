from reviewer.runs.models.operations import Endpoint, Lane, Miss, Operation
from reviewer.runs.models.results import MAX_NAME, Answer, Judge, JudgePrompt, Run, Verdict, likeness_of
from reviewer.runs.models.run_kinds import RunKind

__all__ = [
    "MAX_NAME",
    "Answer",
    "Endpoint",
    "Judge",
    "JudgePrompt",
    "Lane",
    "Miss",
    "Operation",
    "Run",
    "RunKind",
    "Verdict",
    "likeness_of",
]
