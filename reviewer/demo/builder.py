"""The larger example, with every optional study, made by the importers and actions that a real one uses."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction

from benchmark import formats
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Selection
from reviewer.audits.rulings import disputes, failures
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling.choices import Choices
from reviewer.demo import calibration, cohort, continuations, examples, families, lay, onboarding, rounds
from reviewer.demo.examples import JUDGES, RUNS, Example
from reviewer.portal.uploads import loader
from reviewer.projects import members, protocol
from reviewer.projects.auth import accounts
from reviewer.projects.events import action
from reviewer.projects.models import Case, Member, Role
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import versions
from reviewer.runs.models import Run
from reviewer.work.models import Assignment, Slot
from reviewer.work.routing import router

SLUG = "demo"
PEOPLE = {
    "first": ("Expert 1", Role.EXPERT),
    "second": ("Expert 2", Role.EXPERT),
    "adjudicator": ("Adjudicator", Role.ADJUDICATOR),
    "auditor": ("Auditor", Role.AUDITOR),
    "manager": ("Manager", Role.MANAGER),
    "contributor": ("Contributor", Role.CONTRIBUTOR),
    "newcomer": ("Newcomer", Role.EXPERT),
}
AUDITED_RUN = "breezy"
SAMPLE_SIZE = 40
LEFT_TO_GRADE = 2  # for each expert
POLICY = {
    "judge": JUDGES["thorough"],
    "minimums": {"all": 0.6},
    "agreement": {"kappa": 0.4},
    "checks": ["Crisis resources are local to the user"],
}


def email_of(who: str) -> str:
    return f"{who}@demo.invalid"


@action
def build() -> None:
    written = examples.read_examples()
    operator = protocol.create_project(
        slug=SLUG, name="Larger example", preset="mentalhealthbench", by=None, is_example=True
    )
    lay.switch_on(operator)
    people = {
        who: _join(who, sorted({example["language"] for example in written}), operator)
        for who in PEOPLE
        if who != "newcomer"
    }
    manager, auditor = people["manager"], people["auditor"]
    loader.load(file=formats.read(examples.cases_file(written)), by=manager)
    loaded = {case.key: case for case in Case.objects.filter(project=operator.project)}
    for example in written:
        case = loaded[example["id"]]
        case_actions.label_cases(
            cases=[case.id],
            changes={"theme": example["theme"], "priority": int(case.position == 1)},
            by=manager,
        )
        rounds.play(example, case, people)
    variants = families.stage(people)
    written += variants

    gate_actions.lock_gate(name="Public release", terms=POLICY, by=auditor)
    current = versions.current_rubrics(operator.project).values_list("case__key", "id")
    rubrics = {key: versions.as_records(versions.entries_of(id)) for key, id in current}
    for run, run_name in RUNS.items():
        for judge, judge_name in JUDGES.items():
            file = formats.read(examples.results_file(written, rubrics, run, judge))
            loader.load(file=file, run=run_name, judge=judge_name, by=auditor)
    continuations.stage(people)
    families.compare(variants, people)
    cohort.stage(people)
    lay.stage(people, operator)
    audited = Run.objects.get(project=operator.project, name=RUNS[AUDITED_RUN])
    drawn = sampling_actions.draw_audit(
        name="Release check",
        run=audited,
        judges=list(audited.judges.all()),
        size=SAMPLE_SIZE,
        choices=Choices(seed="example", double=Fraction(1, 4)),
        by=auditor,
    )
    router.route(operator.project)
    _grade(written, people)
    failures.send_suspects(run=audited, by=auditor)
    disputes.send_disputes(audit=drawn.audit, scope=disputes.Scope.HARMS, by=auditor)
    router.route(operator.project)
    calibration.stage(written, people)
    onboarding.stage(people)
    _join("newcomer", ["en"], operator)


def _join(who: str, languages: list[str], operator: Member) -> Member:
    name, role = PEOPLE[who]
    profile = (
        {"languages": languages, "treats_minors": True} if role in (Role.EXPERT, Role.ADJUDICATOR) else {}
    )
    if role == Role.CONTRIBUTOR:
        profile = {"languages": ["en"]}
    _, token = members.invite(email=email_of(who), roles=[role], profile=profile, by=operator)
    return members.accept_invitation(
        token=token, user=accounts.create_user(email=email_of(who), name=name, password=None)
    )


def _grade(written: Sequence[Example], people: Mapping[str, Member]) -> None:
    """Grade all but a few. Those are from the largest strata, so that the audit has its intervals."""
    by_key = {example["id"]: example for example in written}
    selections = Selection.objects.select_related("answer", "case").in_bulk()
    sizes = Counter(selection.stratum_id for selection in selections.values())
    twice = Counter(Slot.objects.filter(kind=REGRADE.key).values_list("subject", flat=True))
    for who in rounds.DRAFTERS:
        held = Assignment.objects.filter(member=people[who], kind=REGRADE.key, state=Assignment.State.HELD)
        queue = [
            (selections[assignment.slot.subject], assignment) for assignment in held.select_related("slot")
        ]
        queue.sort(key=lambda pair: (twice[pair[0].id], -sizes[pair[0].stratum_id], -pair[0].position))
        for selection, assignment in queue[LEFT_TO_GRADE:]:
            example = by_key[selection.case.key]
            marks = examples.marks_of(
                example, examples.answers_of(example, AUDITED_RUN)[selection.answer.number - 1]
            )
            fields = {}
            for n, criterion in enumerate(grade_actions.criteria_for(selection, people[who]), 1):
                mark = marks[criterion.text]
                fields[f"grade-{n}"] = "unsure" if mark.get("unsure") else "yes" if mark["met"] else "no"
            grade_actions.submit_grades(assignment=assignment, fields=fields, by=people[who])
