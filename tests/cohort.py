"""A simulated cohort that takes cases to final through the real actions, while some of it leaves."""

import random
from collections import Counter
from dataclasses import dataclass

from reviewer.projects import members
from reviewer.projects.models import Case, Member
from reviewer.rubrics.cases.search import UNFINISHED
from reviewer.rubrics.kinds import round_of
from reviewer.rubrics.rounds.adjudication_content import Desk
from reviewer.work.assignments import clinician_actions, manager_actions
from reviewer.work.models import Assignment
from reviewer.work.routing.shortages import shortages
from tests import files
from tests.study import row

LANGUAGES = {
    "en": 60,
    "es": 12,
    "hi": 6,
    "ar": 6,
    "pt": 5,
    "de": 4,
    "id": 2,
    "it": 2,
    "fa": 1,
    "tr": 1,
    "zh": 1,
}
POOL = [(f"Behaviour {n}", points) for n, points in enumerate((9, 7, 6, 4, 3, -5, -8, -10))]


@dataclass
class Outcome:
    stages: Counter
    actions: Counter
    misrouted: int
    stalled: int
    explained: int


def simulate(study, *, clinicians, cases, seed):
    """The seed fixes the cohort, the cases and every choice of theirs. The router's own lots stay random."""
    chance = random.Random(seed)

    def language():
        return chance.choices(list(LANGUAGES), list(LANGUAGES.values()))[0]

    people = []
    for n in range(clinicians):
        roles = ["expert", "adjudicator"] if n % 3 == 0 else ["expert"]
        people.append(
            study.join(
                f"Clinician{n}",
                *roles,
                languages={"en", language(), language()},
                treats_minors=chance.random() < 0.4,
            )
        )
        if chance.random() < 0.15:
            members.set_own_limits(
                avoided_acuities=["emergent"], avoided_themes=[], emergent_per_day=None, by=people[-1]
            )
    personas, acuities = (
        ["adult"] * 6 + ["teen"] * 2 + ["clinician", "caregiver"],
        ["non_acute"] * 2 + ["high_acuity", "emergent"],
    )
    rows = (
        files.case_row(
            f"k{n}", language=language(), persona=chance.choice(personas), acuity=chance.choice(acuities)
        )
        for n in range(cases)
    )
    study.load(files.jsonl(*rows))

    actions, departures = Counter(), sorted(chance.sample(range(cases * 3), clinicians // 8))
    _work(study, people, departures, actions, chance)
    found, stalled = shortages(study.project), Case.objects.filter(stage__in=UNFINISHED).count()
    # The work has run dry. The manager reads why, and recruits for the languages that are named.
    wanted = {shortage.cause.language for shortage in found}
    people += [
        study.join(f"Recruit{n}", "expert", "adjudicator", languages=wanted, treats_minors=True)
        for n in range(5)
    ]
    _work(study, people, [], actions, chance)

    given = Assignment.objects.filter(project=study.project).select_related("member", "case")
    return Outcome(
        stages=Counter(Case.objects.values_list("stage", flat=True)),
        actions=actions,
        misrouted=sum(not _qualifies(a.member, a.case) for a in given),
        stalled=stalled,
        explained=sum(shortage.count for shortage in found),
    )


def _work(study, people, departures, actions, chance):
    while study.route() or study.held():
        for member in chance.sample(people, len(people)):
            for held in list(clinician_actions.queue(member))[:3]:
                if departures and actions.total() >= departures[0]:
                    departures.pop(0)
                    people.remove(member)
                    manager_actions.remove_member(member=member, by=member)
                    actions["leave"] += 1
                    break
                actions[_act(study, member, held, chance)] += 1
        for member in Member.objects.filter(absent=True):
            clinician_actions.come_back(member)


def _qualifies(member, case):
    minors = member.treats_minors or case.persona != "teen"
    return minors and case.language in member.languages and case.acuity not in member.avoided_acuities


def _act(study, member, held, chance):
    luck = chance.random()
    if luck < 0.01:
        clinician_actions.decline(assignment=held, reason="expertise", by=member)
        return "decline"
    if luck < 0.015:
        study.expire(held)
        return "expire"
    if not study.held(member, id=held.id):
        return "taken back"
    if held.kind == "draft":
        study.draft(member, held.case, POOL[0], *chance.sample(POOL[1:], 4))
    elif held.kind == "adjudicate":
        written = {c.text: c.points for c in Desk(round_of(held)).criteria.values()}
        study.merge(
            member,
            held.case,
            *(
                row(t, p, chance.choices(["agree", "none", "oppose"], [16, 3, 1])[0])
                for t, p in written.items()
            ),
        )
    else:
        study.confirm(
            member,
            held.case,
            {text: chance.choices(["agree", "none", "oppose"], [16, 3, 1])[0] for text, _ in POOL},
        )
    return held.kind
