"""Whatever people do, in whatever order, blinding, a round's number of people and the retention rule hold.

The machine keeps its own record of who wrote and said what, and checks the product against that.
"""

from collections import Counter, defaultdict
from contextlib import suppress

import pytest
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from reviewer.projects.errors import Refused
from reviewer.projects.events import first_broken_event
from reviewer.rubrics.models import Reply
from reviewer.rubrics.rounds import draft_actions
from reviewer.work.assignments import clinician_actions, manager_actions
from reviewer.work.models import Assignment
from tests.study import Study, row, sheet

anyone = st.integers(0, 59)
stances = st.lists(st.sampled_from(["agree", "agree", "none", "oppose"]), min_size=4, max_size=4)
SHARED = "Both write this"
reached = Counter()


class Rounds(RuleBasedStateMachine):
    PEOPLE, MERGING = 3, "adjudicate"

    def __init__(self):
        super().__init__()
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.study = Study()
        self.study.use_two(self.PEOPLE == 2)
        self.people = [self.study.join(name, "expert", "adjudicator", "auditor") for name in "ABCDE"]
        self.clients = {member: self.study.client(member) for member in self.people}
        self.cases = [self.study.add_case(key) for key in "xy"]
        self.drafters = defaultdict(list)
        self.adjudicator = {}
        self.views = {}
        self.study.route()

    def teardown(self):
        is_whole = first_broken_event(self.study.project.id) is None
        transaction.set_rollback(True)
        self.atomic.__exit__(None, None, None)
        assert is_whole

    def pick(self, n, **filters):
        held = sorted(self.study.held(**filters), key=lambda a: (a.case.key, a.member.email))
        return held[n % len(held)] if held else None

    @staticmethod
    def own(member, case):
        return f"TEXT-{member.name}-{case.key}"

    @rule(n=anyone)
    def claim(self, n):
        clinician_actions.next_for(self.people[n % len(self.people)])

    @rule(n=anyone)
    def save(self, n):
        if held := self.pick(n, kind="draft"):
            content = sheet((self.own(held.member, held.case), 3))
            clinician_actions.autosave(
                assignment=held, content=content, revision=held.revision, tab="t", by=held.member
            )

    @rule(n=anyone, views=stances, times=st.integers(1, 4))
    def submit_adjudicate_or_confirm(self, n, views, times):
        for _ in range(times):
            self.study.route()
            if held := self.pick(n):
                getattr(self, f"do_{held.kind}")(held.member, held.case, views)

    def do_draft(self, member, case, views):
        self.study.draft(member, case, (SHARED, 5), (self.own(member, case), 3))
        self.drafters[case].append(member)

    def do_adjudicate(self, member, case, views):
        authors = {
            SHARED: self.drafters[case],
            **{self.own(d, case): [d] for d in self.drafters[case]},
            "Added": [],
        }
        given = dict(zip(authors, [*views[:3], "agree"], strict=True))
        self.study.merge(
            member, case, *(row(text, 5 if text == SHARED else 3, view) for text, view in given.items())
        )
        self.adjudicator[case] = member
        self.views[case] = {
            text: {**dict.fromkeys(authors[text], "agree"), member: given[text]} for text in authors
        }

    def do_confirm(self, member, case, views):
        replies = dict(zip(self.study.asked(member, case), views, strict=False))
        self.study.confirm(member, case, replies)
        for text, view in replies.items():
            self.views[case][text][member] = view

    @rule(n=anyone)
    def submit_late(self, n):
        if ended := list(Assignment.objects.filter(state="ended", kind="draft").order_by("ended_at")):
            late = ended[n % len(ended)]
            if late.member in self.people:
                with suppress(Refused):
                    draft_actions.submit_draft(assignment=late, content=sheet(("Late", 5)), by=late.member)
                    raise AssertionError("Late work was accepted.")

    @rule(n=anyone, expires=st.booleans())
    def decline_or_expire(self, n, expires):
        if held := self.pick(n):
            self.study.expire(held) if expires else clinician_actions.decline(
                assignment=held, reason="conflict", by=held.member
            )
            self.people = [type(member).objects.get(id=member.id) for member in self.people]

    @precondition(lambda self: len(self.people) > 3)
    @rule(n=anyone)
    def leave(self, n):
        member = self.people.pop(n % len(self.people))
        manager_actions.remove_member(member=member, by=member)

    @rule(n=anyone)
    def look_around(self, n):
        viewer = self.people[n % len(self.people)]
        mine = list(viewer.assignments.all())
        pages = [self.study.url("assignment", a) for a in mine] + [
            self.study.url("case", case) for case in self.cases
        ]
        seen = "".join(self.clients[viewer].get(page, follow=True).text for page in pages)
        for case in self.cases:
            case.refresh_from_db()
            merges = any(a.case == case and a.kind == self.MERGING and a.state != "ended" for a in mine)
            if case.stage != "final" and not merges:
                allowed = {self.own(viewer, case), *self.study.asked(viewer, case)}
                allowed |= {text for a in mine for text in self.replied(a)}
                assert not [
                    t for t in (self.own(m, case) for m in self.clients) if t in seen and t not in allowed
                ]

    @staticmethod
    def replied(assignment):
        return Reply.objects.filter(confirmation__assignment=assignment).values_list(
            "proposal__text", flat=True
        )

    @invariant()
    def enough_different_people_and_the_rule(self):
        for case in self.cases:
            round = case.rounds.get()
            live = (
                case.assignments.exclude(state="ended")
                .exclude(kind__in=["confirm", "match"])
                .values_list("member", flat=True)
            )
            assert len(live) == len(set(live))
            assert round.drafts.count() == len(self.drafters[case]) <= 2
            if round.ended_at:
                assert len({*self.drafters[case], self.adjudicator[case]}) == self.PEOPLE
                votes = {text: Counter(views.values()) for text, views in self.views[case].items()}
                expected = [text for text, n in votes.items() if n["agree"] >= 2 and not n["oppose"]]
                assert [text for text, _ in self.study.rubric(case)] == expected
                reached[self.PEOPLE, round.state] += 1


class RoundsOfTwo(Rounds):
    PEOPLE, MERGING = 2, "match"

    @staticmethod
    def decided(views):
        return ["agree" if view == "none" else view for view in views]

    def do_match(self, member, case, views):
        self.do_adjudicate(member, case, self.decided(views))

    def do_confirm(self, member, case, views):
        super().do_confirm(member, case, self.decided(views))


@pytest.mark.thorough
@pytest.mark.parametrize("machine", [Rounds, RoundsOfTwo])
def test_no_sequence_of_actions_breaks_the_rules(db, machine):
    run_state_machine_as_test(machine, settings=settings(max_examples=12, stateful_step_count=30))
    assert reached[machine.PEOPLE, "final"]
