"""The search for leaks, through a round of two and a third clinician's review of it."""

from itertools import islice

import pytest

from reviewer.projects import members
from reviewer.work.assignments import clinician_actions
from tests.study import Study, row, sheet
from tests.web.promises.test_leaks import BOTH, ROLES, search_api, search_pages, who_saw

# The lead is a manager and an auditor too, and has the greater chance to look.
OF_FIRST = [BOTH, ("FIRSTTEXT", 4, {"rationale": "FIRSTWHY"})]
OF_LEAD = [BOTH, ("LEADTEXT", 3)]
READERS = "lead third manager auditor observer"
STAGES = ["one draft in", "drawn", "matching", "passed on", "confirming", "final", "third review", "full"]


def stages(study, people):
    """Move the round on, and after each step yield who may see each marker. Nobody else may."""
    first, lead, third = people["first"], people["lead"], people["third"]
    study.use_two()
    case = study.add_case()
    study.draft(first, case, *OF_FIRST)
    clinician_actions.autosave(
        assignment=study.work(lead, case), content=sheet(*OF_LEAD), revision=0, tab="t", by=lead
    )
    own = {"FIRSTTEXT FIRSTWHY": "first", "LEADTEXT": "lead"}
    yield own

    study.draft(lead, case, *OF_LEAD)
    members.set_paused(member=lead, paused=True, by=study.operator)  # so the lot falls to their colleague
    assert study.lot(case)[0] == first
    members.set_paused(member=lead, paused=False, by=study.operator)
    yield {"FIRSTTEXT FIRSTWHY": "first", "LEADTEXT": "first lead"}

    held = study.work(first, case)
    unsent = study.merge_content(held, row(*BOTH), row("LEADTEXT", 3, "oppose", reason="UNSENTWHY"))
    clinician_actions.autosave(assignment=held, content=unsent, revision=0, tab="t", by=first)
    yield {"FIRSTTEXT FIRSTWHY UNSENTWHY": "first", "LEADTEXT": "first lead"}

    clinician_actions.decline(assignment=held, reason="conflict", by=first)
    study.work(lead, case)
    yield {"FIRSTTEXT FIRSTWHY": "first lead", "LEADTEXT": "lead", "UNSENTWHY": "first"}

    vetoed = row("FIRSTTEXT", 4, "oppose", reason="VETOREASON")
    study.merge(lead, case, row(*BOTH), vetoed, row("LEADTEXT", 3))
    yield {"FIRSTTEXT LEADTEXT": "first lead", "FIRSTWHY UNSENTWHY": "first", "VETOREASON": "lead"}

    study.confirm(first, case, comment="CONFIRMNOTE")
    final = {"FIRSTTEXT FIRSTWHY LEADTEXT VETOREASON CONFIRMNOTE": f"first {READERS}", "UNSENTWHY": "first"}
    yield final

    study.send_to_third(case)
    vetoed = row("LEADTEXT", 3, "oppose", reason="THIRDWHY")
    study.merge(third, case, row(*BOTH), vetoed, row("THIRDTEXT", 2, sources=[]))
    study.confirm(first, case, comment="LATERNOTE")
    yield final | {"THIRDWHY": "third", "THIRDTEXT": "first lead third", "LATERNOTE": "first"}

    study.confirm(lead, case)
    yield final | {"THIRDWHY THIRDTEXT LATERNOTE": f"first {READERS}"}


@pytest.mark.once
@pytest.mark.parametrize(
    "stage",
    [pytest.param(stage, marks=[] if stage == "confirming" else pytest.mark.thorough) for stage in STAGES],
)
def test_each_secret_of_a_round_of_two_reaches_exactly_those_who_may_see_it(study, stage):
    people = {name: study.join(name, *roles) for name, roles in ROLES.items()}
    members.set_paused(member=people["bystander"], paused=True, by=study.operator)
    *_, step = islice(stages(study, people), STAGES.index(stage) + 1)
    allowed = {marker: set(names.split()) for markers, names in step.items() for marker in markers.split()}
    outsider = Study("other").join("outsider", "manager", "auditor", "expert")

    found = search_pages(study, people, outsider, stage, allowed)
    assert who_saw(found) == allowed, dict(found)

    # The API has no work screens, so it gives only what is open to every reader.
    readers = set(READERS.split())
    found = search_api(study, people, outsider, stage)
    assert who_saw(found) == {marker: readers for marker, who in allowed.items() if who > readers}, dict(
        found
    )
