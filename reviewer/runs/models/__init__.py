from reviewer.runs.models.operations import Endpoint, Lane, Miss, Operation
from reviewer.runs.models.results import MAX_NAME, Answer, Judge, JudgePrompt, Run, Verdict, likeness_of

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
    "Verdict",
    "likeness_of",
]
