from reviewer.rubrics.models.editions import Edition, EditionEntry
from reviewer.rubrics.models.rounds import (
    Adjudication,
    Confirmation,
    Draft,
    DraftCriterion,
    DraftReturn,
    Outcome,
    Proposal,
    Reply,
    Round,
)
from reviewer.rubrics.models.rubrics import Criterion, Rubric, RubricEntry, points_in_range
from reviewer.rubrics.models.shared import Objection, SharedCriterion, StandingRule

__all__ = [
    "Adjudication",
    "Confirmation",
    "Criterion",
    "Draft",
    "DraftCriterion",
    "DraftReturn",
    "Edition",
    "EditionEntry",
    "Objection",
    "Outcome",
    "Proposal",
    "Reply",
    "Round",
    "Rubric",
    "RubricEntry",
    "SharedCriterion",
    "StandingRule",
    "points_in_range",
]
