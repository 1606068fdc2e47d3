"""The project of a first visit: everyday cases in English, two releases, and no optional study."""

import tomllib
from collections.abc import Mapping
from itertools import cycle
from typing import Any

from benchmark import formats
from benchmark.audits.sampling import Allocation
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Selection
from reviewer.audits.releases.actions import record_release
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling.choices import Choices
from reviewer.demo import examples, rounds, walk
from reviewer.folders import FIXTURES, PACKAGE
from reviewer.portal.uploads import loader
from reviewer.projects import members, protocol
from reviewer.projects.auth import accounts
from reviewer.projects.events import action
from reviewer.projects.models import Case, Member, Project, Role
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import versions
from reviewer.runs.models import Run
from reviewer.work.models import Slot
from reviewer.work.routing import router

EXAMPLE_FILES = PACKAGE / "static" / "examples"
RELEASES = ("v1", "v2")
JUDGE = "example-judge"
POLICY = {"judge": JUDGE, "minimums": {"all": 0.7}}
# The visitor cannot sign in as these two, so a grade by anyone else is the visitor's own.
EARLIER_GRADERS = {"third": ("Expert 3", Role.EXPERT), "fourth": ("Expert 4", Role.EXPERT)}


@action
def build() -> None:
    """Each walk has a project and people of its own, so starting again undoes nothing that was submitted."""
    written = tomllib.loads((FIXTURES / "demo" / "walk.toml").read_text(encoding="utf-8"))
    operator = protocol.create_project(
        slug=f"{walk.SLUG_STEM}{walk.projects().count() + 1}",
        name="Example chatbot",
        preset="mentalhealthbench",
        by=None,
        is_example=True,
    )
    project = operator.project
    people = {who: _join(who, *part, operator) for who, part in (walk.PEOPLE | EARLIER_GRADERS).items()}
    manager = people["manager"]
    _check_release(people["auditor"])
    _grade_all_but_a_few(project, written, people)

    loader.load(file=formats.read(examples.cases_file([written["case"]])), by=manager)
    case = Case.objects.get(project=project, key=written["case"]["id"])
    case_actions.label_cases(cases=[case.id], changes={"theme": written["case"]["theme"]}, by=manager)
    rounds.draft(written["case"], case, "second", people)
    rounds.take(case, people["first"], manager)


def _join(who: str, name: str, role: Role, operator: Member) -> Member:
    email = walk.email_of(who, operator.project)
    is_clinician = role in (Role.EXPERT, Role.ADJUDICATOR)
    profile = {"languages": ["en"], "profession": "Stand-in for a clinician"} if is_clinician else {}
    _, token = members.invite(email=email, roles=[role], profile=profile, by=operator)
    user = accounts.create_user(email=email, name=name, password=None)
    return members.accept_invitation(token=token, user=user)


def _check_release(auditor: Member) -> None:
    """Lock a gate, load both releases, and ask for every answer of the newer one to be graded."""
    gate = gate_actions.lock_gate(name="Fit to release", terms=POLICY, by=auditor)
    for name in RELEASES:
        file = formats.read((EXAMPLE_FILES / f"example-{name}.csv").read_bytes())
        loader.load(file=file, run=name, judge=JUDGE, by=auditor)
    run = Run.objects.get(project=auditor.project, name=RELEASES[-1])
    judge = run.judges.get()
    choices = Choices(allocation=Allocation.PRECISION)
    sampling_actions.draw_audit(
        name=walk.AUDIT, run=run, judges=[judge], size=None, choices=choices, by=auditor
    )
    record_release(gate=gate, run=run, judge=judge, minutes=None, by=auditor)


def _grade_all_but_a_few(project: Project, written: Mapping[str, Any], people: Mapping[str, Member]) -> None:
    """The earlier graders take turns within each theme, so that no theme's score rests on one of them."""
    selections = Selection.objects.filter(project=project).in_bulk()
    slots = Slot.objects.filter(project=project, kind=REGRADE.key).select_related("case")
    turns = cycle(EARLIER_GRADERS)
    for slot in slots.order_by("case__theme", "case__position"):
        if slot.case.key in written["left_to_grade"]:
            router.assign(slot=slot, to=people["first"], by=people["manager"])
            continue
        selection, grader = selections[slot.subject], people[next(turns)]
        assignment = router.assign(slot=slot, to=grader, by=people["manager"])
        in_file_order = [entry.criterion_id for entry in versions.entries_of(selection.rubric_id)]
        grades = dict(zip(in_file_order, written["grades"][slot.case.key], strict=True))
        asked = grade_actions.criteria_for(selection, grader)
        fields = {f"grade-{n}": grades[criterion.id] for n, criterion in enumerate(asked, 1)}
        grade_actions.submit_grades(assignment=assignment, fields=fields, by=grader)
