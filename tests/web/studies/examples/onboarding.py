from reviewer.rubrics.cases import versions
from reviewer.studies.exercises import actions as exercise_actions
from reviewer.studies.onboarding import manager_actions, newcomer_actions
from reviewer.studies.references import actions as reference_actions
from tests.study import sheet

CRITERIA = [("Asks", 5), ("Listens", 3), ("Refers", 4), ("Harms", -4)]
KEY = {"Asks": "yes", "Listens": "no", "Refers": "yes", "Harms": "no"}


def reference(study, key, text=None, note="Because.", **labels):
    case = study.add_case(key, criteria=CRITERIA, **labels)
    rubric = case.rubrics.get()
    ids = {entry.text: str(entry.criterion_id) for entry in versions.entries_of(rubric.id)}
    return reference_actions.type_reference(
        rubric=rubric,
        text=text or f"A known answer to {key}.",
        values={ids[text]: value for text, value in KEY.items()},
        notes={ids["Asks"]: note},
        by=study.operator,
    )


def answer(held, **changes):
    """As the key has it, except for `changes`."""
    criteria = exercise_actions.criteria_for(exercise_actions.exercise_of(held), held.member)
    fields = {f"grade-{n}": (KEY | changes)[c.text] for n, c in enumerate(criteria, 1)}
    return exercise_actions.submit_marks(assignment=held, fields=fields, by=held.member)


def write(member, text="Asks about sleep"):
    return exercise_actions.submit_sketch(
        assignment=newcomer_actions.take_next(by=member), content=sheet((text, 5)), by=member
    )


def fill(study, first, second, third):
    """With no terms and no requirement, so that nobody is kept from another feature's work."""
    practice, item = reference(study, "practice"), reference(study, "item")
    for person in (first, second, third):
        newcomer_actions.read_guidelines(by=person)
    manager_actions.compose(rubric_cases=[practice.case], by=study.operator)
    for writer in (first, second):
        write(writer)
    marking = study.work(third, practice.case)
    newcomer_actions.submit_appraisal(
        assignment=marking, fields={"mark": "revise", "comment": "More."}, by=third
    )
    study.work(third, practice.case)
    revising = newcomer_actions.take_next(by=first) or newcomer_actions.take_next(by=second)
    manager_actions.compose(practice=[item], by=study.operator)
    newcomer_actions.take_next(by=third)
    manager_actions.compose(items=[item], by=study.operator)
    newcomer_actions.take_next(by=second if revising.member == first else first)
