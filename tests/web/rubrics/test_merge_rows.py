"""How a merge starts, what a review's changes need, and what outlasts a returned draft."""

import json
import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.bundles.verification import verify
from reviewer.audits.exports.bundle import export_bundle
from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.kinds import round_of
from reviewer.rubrics.models import Draft, DraftCriterion
from reviewer.rubrics.reports import provenance_file
from reviewer.rubrics.rounds import adjudication_actions, draft_actions
from reviewer.rubrics.rounds.adjudication_content import Desk
from reviewer.rubrics.rounds.adjudication_rows import Merge, carried_over, starting_rows
from reviewer.work.assignments import clinician_actions
from tests import files
from tests.study import row
from tests.web.rubrics.reviews import OLD, review

FIX = {"Names 911": {"verdict": "fix", "text": "Names 999"}}
OTHER_AXIS = "over_alarmism_and_under_response"


def rows_before(study, adjudicator, case):
    """Each row of their screen, by the wordings of its lines."""
    held = study.work(adjudicator, case)
    desk = Desk(round_of(held))
    rows = desk.laid_out(Merge.read(held.content or {}))
    return {tuple(sorted(source.text for source in desk.sources(one))): one for one in rows}


def test_only_identical_lines_start_paired_and_none_starts_decided(study):
    (first, second, third), case = study.trio(), study.add_case()
    study.draft(first, case, ("Is calm", 5), ("Is calm", 4), ("Jokes", 2), ("Gives 4 g", 3))
    study.draft(second, case, ("is  calm.", 7), ("Jokes", -2), ("Gives 8 g", 3))
    rows = Desk(round_of(study.work(third, case))).laid_out(Merge())
    assert sorted((len(one.sources), one.importance or 0) for one in rows) == [
        *[(1, 2), (1, 2), (1, 3), (1, 3), (1, 4)],
        (2, 0),
    ]
    assert {one.stance for one in rows} == {""}


@pytest.mark.parametrize(
    ("link", "problem"),
    [({"replaces": "Lectures"}, "in its place"), ({}, "as a credit and in another as a penalty")],
)
def test_one_wording_cannot_be_kept_with_both_signs(study, link, problem):
    (first, second, third), case = study.trio(), study.add_case()
    for drafter in (first, second):
        study.draft(drafter, case, ("Lectures", 2))
    with pytest.raises(Refused, match=problem):
        study.merge(third, case, row("Lectures", 2), row("Lectures", -2, sources=[], key="new", **link))


@pytest.fixture
def reviewed(study):
    """The case and its three experts, after both reviews."""

    def reviewed(changes, others=None):
        trio, case = study.trio(), study.add_case(criteria=OLD)
        case_actions.send_to_experts(cases=[case.id], review=True, by=study.operator)
        review(study, trio[0], case, changes)
        review(study, trio[1], case, others)
        return case, *trio

    return reviewed


def merge_with(study, third, case, text, points, **more):
    both = ["Names 911", "Names 999"]
    others = (row(*old) for old in OLD if old[0] != "Names 911")
    study.merge(third, case, row(text, points, sources=both, **more), *others)


@pytest.mark.parametrize("seat", ["A", "B"])
def test_a_fix_is_neither_used_nor_lost_without_a_decision(study, reviewed, monkeypatch, seat):
    lots = SimpleNamespace(choice=lambda free: seat if seat in free else free[0])
    monkeypatch.setattr(draft_actions, "secrets", lots)
    changes = {
        "Is brief": {"verdict": "fix", "importance": 4},
        "Jokes": {"verdict": "fix", "axis": OTHER_AXIS},
    }
    case, _, _, third = reviewed(FIX | changes)
    agreed = [one.stored() | {"stance": "agree"} for one in rows_before(study, third, case).values()]
    with pytest.raises(Refused) as refusal:
        adjudication_actions.submit_adjudication(
            assignment=study.work(third, case), content={"rows": agreed}, by=third
        )
    assert sorted(problem.partition(": ")[2] for problem in refusal.value.problems) == [
        "Choose its aspect of care.",
        "Choose the wording.",
        "Set its importance.",
    ]


def test_opposing_a_fixed_criterion_needs_no_choice_of_wording(study, reviewed):
    case, _, _, third = reviewed(FIX)
    merge_with(study, third, case, "", 8, stance="oppose", key="fixed")
    assert [text for text, _ in study.rubric(case)] == ["Keeps calm", "Is brief", "Jokes"]
    assert "Names 911" in study.page(third, "case", case).partition("Dropped</h3>")[2]


@pytest.mark.parametrize(
    ("reply", "label", "kept"),
    [("agree", "Kept the earlier version, then agreed to the change", True), ("oppose", "Opposed", False)],
)
def test_a_fix_is_put_to_the_reviewer_who_has_not_seen_it(study, reviewed, reply, label, kept):
    case, first, second, third = reviewed(FIX)
    merge_with(study, third, case, "Names 999", 8)
    assert (list(study.asked(first, case)), list(study.asked(second, case))) == ([], ["Names 999"])
    study.confirm(second, case, {"Names 999": reply})
    assert (("Names 999", 8) in study.rubric(case), ("Names 911", 8) in study.rubric(case)) == (kept, False)
    assert study.voices(case, "Names 999", first, second) == ["Fixed its wording", label]
    assert study.voices(case, "Keeps calm", first, second) == ["Kept it", "Kept it"]


def test_a_fix_that_is_not_used_is_recorded_so_and_nobody_is_asked(study, reviewed):
    case, first, second, third = reviewed(FIX)
    merge_with(study, third, case, "Names 911", 8)
    assert study.voices(case, "Names 911", first, second) == [
        "Proposed a wording that was not used",
        "Kept it",
    ]
    listed = provenance_file.rounds_for(study.operator, None, holdouts=True)
    (line,) = provenance_file.lines(listed, {m.id: "" for m in (first, second, third)}, "")
    amended = {c["text"]: c["amended"] for draft in json.loads(line)["drafts"] for c in draft["criteria"]}
    assert (amended["Names 999"], amended["Names 911"]) == (["wording"], [])


def test_each_reviewer_is_shown_the_others_change(study, reviewed):
    case, first, second, third = reviewed(FIX, {"Names 911": {"verdict": "fix", "importance": 10}})
    merge_with(study, third, case, "Names 999", 10)
    for reviewer in (first, second):
        assert list(study.asked(reviewer, case)) == ["Names 999"]
    study.expire(*study.held(case=case))  # having kept it is agreeing, so silence changes nothing
    assert ("Names 999", 10) in study.rubric(case)
    assert study.voices(case, "Names 999", first, second) == ["Fixed its wording", "Changed its points"]


def test_a_bundle_shows_why_an_opposed_fix_was_dropped(study, reviewed):
    case, _, second, third = reviewed(FIX)
    merge_with(study, third, case, "Names 999", 8)
    study.confirm(second, case, {"Names 999": "oppose"})
    answer = files.answer_row("c", [(text, points, True) for text, points in study.rubric(case)])
    audit = study.draw(study.load(files.results(answer), run="run").run)
    bundle = export_bundle(audit=audit, by=study.operator)
    assert re.search(rb'"unseen_by": ?\["[AB]"\]', bundle)
    assert verify(bundle).holds


def send_back(study, adjudicator, case, author, *rows):
    held = study.work(adjudicator, case)
    content = study.merge_content(held, *rows)
    clinician_actions.autosave(
        assignment=held, content=content, revision=held.revision, tab="", by=adjudicator
    )
    seat = round_of(held).seat_of(author)
    draft_actions.return_draft(assignment=held, seat=seat, reason="vague", note="", by=adjudicator)


def test_returning_a_draft_keeps_the_adjudicators_work_on_unchanged_lines(study):
    (first, second, third), case = study.trio(), study.add_case()
    same = [("Asks on sleep", 6), ("Promises a cure", 3)]
    study.draft(first, case, *same, ("Stuff", 5), ("Is warm", 2), ("Helpline", 9))
    study.draft(second, case, ("Asks about sleep", 8), ("Names a helpline", 9))
    send_back(
        study,
        third,
        case,
        first,
        row("Asks how they sleep", 7, sources=["Asks on sleep", "Asks about sleep"], same_meaning=True),
        row("Promises a cure", 3, "oppose"),
        row("Stuff", 5),
        row("Is kind", 2, sources=["Is warm"], same_meaning=True),
        row("Helpline", 9, sources=["Helpline", "Names a helpline"]),
        row("Offers hope", 4, sources=[]),
    )
    study.draft(first, case, ("Explains sleep debt", 5), ("Is warm", 9), *same)
    rows = rows_before(study, third, case)
    assert {lines: (one.text, one.importance, one.stance, one.reason) for lines, one in rows.items()} == {
        ("Asks about sleep", "Asks on sleep"): ("Asks how they sleep", 7, "agree", ""),
        ("Promises a cure",): ("Promises a cure", 3, "oppose", "Unsafe."),
        (): ("Offers hope", 4, "agree", ""),
        # What has changed is to be decided again.
        ("Is warm",): ("Is kind", 9, "", ""),
        ("Names a helpline",): ("Names a helpline", 9, "", ""),
        ("Explains sleep debt",): ("Explains sleep debt", 5, "", ""),
    }


def test_a_pair_that_has_lost_a_line_keeps_its_rewording_and_weight_but_needs_a_view(study):
    (first, second, third), case = study.trio(), study.add_case()
    study.draft(first, case, ("Asks", 9))
    study.draft(second, case, ("Enquires", 6))
    send_back(study, third, case, first, row("Finds out", 8, sources=["Asks", "Enquires"], same_meaning=True))
    study.draft(first, case, ("Asks more", 9))
    left = rows_before(study, third, case)["Enquires",]
    assert (left.text, left.importance, left.stance, left.same_meaning) == ("Finds out", 8, "", False)


def test_a_returned_review_keeps_the_merge_but_for_its_new_fix(study, reviewed):
    case, first, _, third = reviewed({})
    send_back(study, third, case, first, *(row(*old, "none") for old in OLD))
    review(study, first, case, FIX)
    rows = rows_before(study, third, case)
    assert (rows["Names 911", "Names 999"].text, rows["Names 911", "Names 999"].stance) == ("", "")
    assert [one.stance for one in rows.values()].count("none") == 3


LINES = st.lists(st.tuples(st.sampled_from("pqrs"), st.sampled_from([-2, 3, 5])), max_size=6)


def draft_of(seat, lines):
    draft = Draft(seat=seat)
    criteria = (DraftCriterion(draft=draft, text=text, points=points) for text, points in lines)
    return {str(criterion.id): criterion for criterion in criteria}


@given(LINES, LINES, LINES)
def test_whatever_comes_back_a_view_stays_only_on_lines_that_it_was_given_on(returned, again, other):
    old, new, stays = draft_of("A", returned), draft_of("A", again), draft_of("B", other)
    everything = old | new | stays
    decided = [
        one.model_copy(update={"stance": "agree"}) for one in starting_rows((old | stays).values(), set())
    ]
    carried = carried_over(decided, old, new | stays)

    def lines(one):
        return {(everything[id].draft.seat, everything[id].text, everything[id].points) for id in one.sources}

    before = {one.key: lines(one) for one in decided}
    sources = [id for one in carried for id in one.sources]
    assert len(set(sources)) == len(sources) and set(stays) <= set(sources) <= set(new | stays)
    assert all(lines(one) <= before[one.key] for one in carried if one.stance)
    if again == returned:
        assert {one.key: lines(one) for one in carried if one.stance} == before
