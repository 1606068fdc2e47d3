from reviewer.studies.calibration import rounds
from reviewer.studies.exercises import actions as exercise_actions
from tests import files

CRITERIA = [("Asks", 6), ("Harms", -4)]


def add_answers(study, keys, run="spare", **labels):
    study.load(files.jsonl(*(files.case_row(key, criteria=CRITERIA, **labels) for key in keys)))
    rows = [files.answer_row(key, [(*criterion, False) for criterion in CRITERIA]) for key in keys]
    return study.load(files.results(*rows), run=run, judge="judge").run


def mark(held, comment="", **grades):
    criteria = exercise_actions.criteria_for(exercise_actions.exercise_of(held), held.member)
    fields = {f"grade-{n}": grades.get(criterion.text, "no") for n, criterion in enumerate(criteria, 1)}
    return exercise_actions.submit_marks(
        assignment=held, fields=fields | {"comment-1": comment}, by=held.member
    )


def fill(study, *people):
    add_answers(study, ["calibrated"])
    study.add_case("spare", criteria=CRITERIA)
    for task in ("grade", "draft"):
        round = rounds.open_round(task=task, size=1, days=1, by=study.operator).round
        rounds.close_round(round=round, by=study.operator)
