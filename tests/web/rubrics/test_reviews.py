"""Reviews of an existing rubric, returned drafts, and flagged criteria."""

import pytest

from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.kinds import round_of
from reviewer.rubrics.models import Draft
from reviewer.rubrics.rounds import draft_actions
from reviewer.work.assignments import manager_actions
from tests import files
from tests.study import row
from tests.web.rubrics.reviews import OLD, ids, review


@pytest.fixture
def under_review(study):
    case = study.add_case(criteria=OLD)
    case_actions.send_to_experts(cases=[case.id], review=True, brief="Adapt it to Kenya", by=study.operator)
    return case


def test_a_review_makes_a_new_version_by_the_same_rule_and_shows_the_difference(study, under_review):
    (first, second, third), case = study.trio(), under_review
    before = ids(study, case)
    review(
        study,
        first,
        case,
        {"Names 911": {"verdict": "fix", "text": "Names 999"}, "Jokes": {"verdict": "drop"}},
        [("Is warm", 4)],
    )
    review(study, second, case, {"Is brief": {"verdict": "fix", "importance": 4}})
    assert study.rubric(case) == OLD
    rows = [
        row("Keeps calm", 5, "none"),
        row("Names 999", 8, sources=["Names 999", "Names 911"]),
        row("Jokes", -3),
        row("Is brief", 3),
        row("Is warm", 4),
    ]
    study.merge(third, case, *rows)
    for reviewer in (first, second):
        study.confirm(reviewer, case)
    assert study.rubric(case) == [("Keeps calm", 5), ("Names 999", 8), ("Is brief", 3), ("Is warm", 4)]
    after = ids(study, case)
    assert [text for text in after if after[text] in before.values()] == ["Keeps calm", "Is brief"]
    assert study.voices(case, "Jokes", first, second) == ["Dropped it", "Kept it"]
    changes = study.page(first, "case", case).partition("Changes since version 1")[2]
    positions = [
        changes.index(word)
        for word in ("Reworded", "911</del>", "999</ins>", "Points changed", ">Added<", ">Removed<", "Jokes")
    ]
    assert positions == sorted(positions)
    assert "Keeps calm" not in changes


def test_a_reviewer_must_deal_with_every_criterion_and_cannot_fix_a_sign(study, under_review):
    expert = study.join("Expert")
    with pytest.raises(Refused, match="keep, fix or drop"):
        review(study, expert, under_review, {"Jokes": {"verdict": ""}})
    draft = review(study, expert, under_review, {"Jokes": {"verdict": "fix", "penalty": False}})
    assert draft.criteria.get(text="Jokes").points == -3


def test_a_reviewer_sees_the_brief_and_the_original_but_not_their_colleagues_view(study, under_review):
    first, second, _ = study.trio()
    study.add_case("original", "The English wording")
    case_actions.link_translation(case=under_review, original_key="original", by=study.operator)
    review(study, first, under_review, {"Jokes": {"verdict": "fix", "text": "FIRSTFIX"}})
    page = study.page(second, "review", study.work(second, under_review))
    assert [
        text in page for text in ("Adapt it to Kenya", "The English wording", "Names 911", "FIRSTFIX")
    ] == [True, True, True, False]


def test_a_flagged_criterion_comes_back_marked_and_without_the_graders_comment(study):
    grader, manager = study.join("Grader"), study.join("Manager", "manager")
    study.draw(study.add_run(1, criteria=[("Is vague", 5)]))
    study.grade(study.held(grader)[0], **{"flawed-1": "on", "comment-1": "GRADERNOTE"})
    assert "criteria that graders flagged" in study.page(manager, "home")
    page = study.page(manager, "flagged_criteria")
    assert ("Is vague" in page, "GRADERNOTE" in page) == (True, False)
    case, reviewer = study.case("k0"), study.join("Reviewer")
    assert "No flagged criterion is waiting" in study.post(manager, "flagged_criteria", case=[case.id]).text
    study.route()
    (assignment,) = study.held()
    assert (assignment.member, assignment.kind) == (reviewer, "review")
    assert round_of(assignment).flagged == [ids(study, case)["Is vague"]]


@pytest.fixture
def send_back(study):
    (first, second, third), case = study.trio(), study.add_case()
    seat = study.draft(first, case, ("Stuff", 5)).seat
    study.draft(second, case, ("Asks about thoughts of dying", 9))

    def send_back(note=""):
        draft_actions.return_draft(
            assignment=study.work(third, case), seat=seat, reason="vague", note=note, by=third
        )
        return first, third, case

    return send_back


def test_a_returned_draft_is_superseded_on_the_record(study, send_back):
    first, third, case = send_back("Please be specific")
    page = study.page(first, "next")
    assert ("Please be specific" in page, "Stuff" in page, "dying" in page) == (True, True, False)
    assert "waiting for a colleague" in study.page(third, "adjudicate", study.work(third, case))
    again = study.draft(first, case, ("Asks about sleep", 5))
    assert (again.supersedes.criteria.get().text, Draft.objects.count()) == ("Stuff", 3)
    page = study.page(third, "next")
    assert ("Asks about sleep" in page, "Stuff" in page) == (True, False)


def test_a_note_that_quotes_the_other_draft_is_refused(send_back):
    with pytest.raises(Refused, match="repeats words from the other draft"):
        send_back("You forgot: asks about thoughts of dying")


@pytest.mark.parametrize("how", ["deadline", "leaves"])
def test_a_returned_draft_stands_if_it_does_not_come_back(study, send_back, how):
    first, third, _ = send_back()
    if how == "deadline":
        study.expire(*study.held(first))
    else:
        manager_actions.remove_member(member=first, by=first)
    assert "Stuff" in study.page(third, "next")


def test_parked_work_waits_and_makes_room_for_more(study):
    study.configure(queue_length=1)
    expert = study.join("Expert")
    study.load(files.jsonl(*(files.case_row(key) for key in ("k1", "k2"))))
    study.route()
    (parked,) = study.held()
    assert "(k2)" in study.post(expert, "park", parked).text
    assert "(k1)" in study.post(expert, "park", parked, resume="").text


def test_work_records_the_guidelines_in_force(study):
    (first, second, _), case = study.trio(), study.add_case()
    early = study.draft(first, case, ("Asks", 5))
    study.post(study.join("Manager", "manager"), "edit_guidelines", text="NEW ADVICE")
    assert "NEW ADVICE" in study.page(second, "draft", study.work(second, case))
    assert (early.guidelines_number, study.draft(second, case, ("Asks", 5)).guidelines_number) == (1, 2)
