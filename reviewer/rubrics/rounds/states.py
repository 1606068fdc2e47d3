"""The moves that a round can make. The manual's state chart is drawn from them."""

from django.utils import timezone

from reviewer.projects.models import Case, Stage
from reviewer.rubrics.models import Round

State = Round.State
OPEN = (State.DRAFTING, State.ADJUDICATING, State.CONFIRMING)
MOVES = {
    (State.DRAFTING, State.ADJUDICATING): "both drafts are in",
    (State.ADJUDICATING, State.CONFIRMING): "the drafts are merged",
    (State.CONFIRMING, State.ADJUDICATING): "the adjudicator leaves",
    (State.CONFIRMING, State.FINAL): "a criterion with positive points is kept",
    (State.CONFIRMING, State.FAILED): "none is",
    **{(state, State.CANCELLED): "cancelled, changed or withdrawn" for state in OPEN},
    **{(State.CANCELLED, state): "restored" for state in OPEN},
}


def move(round: Round, to: State) -> None:
    """The case must be locked. Its stage follows, except that whoever cancels a round decides it."""
    if (round.state, to) not in MOVES:
        raise ValueError(f"A round cannot go from {round.state} to {to}.")
    round.state, round.ended_at = to, None if to in OPEN else timezone.now()
    round.save()
    if to == State.FAILED:
        fall_back(round)
    elif to != State.CANCELLED:
        Case.objects.filter(id=round.case_id).update(stage=Stage(to.value))


def fall_back(round: Round) -> None:
    """The round made no rubric. Any that is in force stays, and with none the case needs a decision."""
    case = Case.objects.filter(id=round.case_id)
    case.update(stage=Stage.FINAL if case.filter(rubric_number__gt=0).exists() else Stage.FAILED)


def chart() -> str:
    """In Mermaid."""
    starts = [f"  [*] --> {State.DRAFTING}", f"  [*] --> {State.ADJUDICATING}: a third review"]
    moves = (f"  {old} --> {new}: {why}" for (old, new), why in MOVES.items())
    return "\n".join(["stateDiagram-v2", *starts, *moves])
