from reviewer.rubrics.cases import versions
from reviewer.studies.exercises import submitting
from reviewer.studies.onboarding import managing, steps
from reviewer.studies.references import keeping
from tests.study import sheet

CRITERIA = [("Asks", 5), ("Listens", 3), ("Refers", 4), ("Harms", -4)]
KEY = {"Asks": "yes", "Listens": "no", "Refers": "yes", "Harms": "no"}


def reference(study, key, text=None, note="Because.", **labels):
    case = study.add_case(key, criteria=CRITERIA, **labels)
    rubric = case.rubrics.get()
    ids = {entry.text: str(entry.criterion_id) for entry in versions.entries_of(rubric.id)}
    return keeping.type_reference(
        rubric=rubric,
        text=text or f"A known answer to {key}.",
        values={ids[text]: value for text, value in KEY.items()},
        notes={ids["Asks"]: note},
        by=study.operator,
    )


def answer(held, **changes):
    """As the key has it, except for `changes`."""
    criteria = submitting.criteria_for(submitting.exercise_of(held), held.member)
    fields = {f"grade-{n}": (KEY | changes)[c.text] for n, c in enumerate(criteria, 1)}
    return submitting.submit_marks(assignment=held, fields=fields, by=held.member)


def write(member, text="Asks about sleep"):
    return submitting.submit_sketch(
        assignment=steps.take_next(by=member), content=sheet((text, 5)), by=member
    )


def fill(study, first, second, third):
    """With no terms and no requirement, so that nobody is kept from another feature's work."""
    practice, item = reference(study, "practice"), reference(study, "item")
    for person in (first, second, third):
        steps.read_guidelines(by=person)
    managing.compose(rubric_cases=[practice.case], by=study.operator)
    for writer in (first, second):
        write(writer)
    marking = study.work(third, practice.case)
    steps.submit_appraisal(assignment=marking, fields={"mark": "revise", "comment": "More."}, by=third)
    study.work(third, practice.case)
    revising = steps.take_next(by=first) or steps.take_next(by=second)
    managing.compose(practice=[item], by=study.operator)
    steps.take_next(by=third)
    managing.compose(items=[item], by=study.operator)
    steps.take_next(by=second if revising.member == first else first)
