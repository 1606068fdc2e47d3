"""Records that the example project lacks, so that a stored format holds one of each."""

from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.shared import sets
from tests import library
from tests.study import Study, row
from tests.web.inbox import logged

WARM, BRIEF, OWN = ("Is warm", 3), ("Is brief", 2), ("Asks how long it has lasted", 5)
FROM_LOGS = {"tag": ["from-logs"]}


def add(operator):
    study = Study.of(operator)
    features = study.project.features  # onboarding would keep the two newcomers from work
    study.configure(protocol="two_person", features=[])
    pair = [study.join(name) for name in ("Fourth", "Fifth")]

    def match(case, *rows):
        study.merge(pair[0], case, *rows)

    brief = library.write(study, *BRIEF, FROM_LOGS)
    library.write(study, *WARM, FROM_LOGS, never=True)
    library.write(study, *OWN)
    chosen = sets.send_for_agreement(by=operator)
    for drafter in pair:
        library.review(study, drafter, chosen)
    match(chosen, row(*BRIEF), row(*WARM))
    library.run_jobs()

    library.alone(study)
    logged.load(study, *(logged.chat(id, f"I cannot sleep ({id}).", "Since when?") for id in "abc"))
    deepened, _ = logged.promote(operator, "a", "b").cases
    case_actions.send_to_experts(cases=[deepened.id], review=False, by=operator)
    library.draft_opposing(study, pair[0], deepened, {brief: "It needs room."}, OWN)
    study.draft(pair[1], deepened, OWN)
    match(deepened, row(*OWN))
    assert study.rubric(deepened) == [OWN, WARM]
    study.configure(features=features)
