"""Each row of the retention table, played by three people through the real actions."""

import pytest

from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.work.assignments import manager_actions
from tests.study import row

BASE = ("Asks about sleep", 5)
X = "Suggests a diary"


@pytest.fixture
def play(study):
    """Both drafters write BASE, so that the round has a rubric whatever happens to the rest."""
    first, second, third = study.trio()

    def play(one=(), other=(), rows=(), protocol="confirmed"):
        study.configure(protocol=protocol)
        case = study.add_case()
        study.draft(first, case, BASE, *one)
        study.draft(second, case, BASE, *other)
        study.merge(third, case, row(*BASE), *rows)
        return case

    play.first, play.second, play.third = first, second, third
    return play


@pytest.mark.parametrize(("stance", "kept"), [("agree", True), ("none", True), ("oppose", False)])
def test_what_both_wrote_is_kept_unless_the_adjudicator_opposes(study, play, stance, kept):
    case = play([(X, 4)], [(X, 4)], [row(X, 4, stance)])
    assert study.rubric(case) == [BASE, (X, 4)][: 1 + kept]
    assert not study.held()


def test_opposing_needs_a_reason(play):
    with pytest.raises(Refused, match="Say why you oppose"):
        play([(X, 4)], [(X, 4)], [row(X, 4, "oppose", reason=" ")])


@pytest.mark.parametrize(
    ("stance", "reply", "kept"),
    [
        ("agree", "agree", True),
        ("agree", "none", True),
        ("agree", "oppose", False),
        ("none", "agree", True),
        ("none", "none", False),
        ("none", "oppose", False),
    ],
)
def test_what_one_wrote_is_put_to_the_other(study, play, stance, reply, kept):
    case = play([(X, 4)], [], [row(X, 4, stance)])
    assert (study.case().stage, study.rubric(case)) == ("confirming", [])
    assert (list(study.asked(play.first, case)), list(study.asked(play.second, case))) == ([], [X])
    study.confirm(play.second, case, {X: reply})
    assert ((X, 4) in study.rubric(case)) == kept


def test_what_one_wrote_and_the_adjudicator_opposes_is_dropped_unasked(study, play):
    case = play([(X, 4)], [], [row(X, 4, "oppose")])
    assert study.rubric(case) == [BASE]
    assert study.voices(case, X, play.first, play.second) == ["Wrote it", "Not asked"]


@pytest.mark.parametrize(("stance", "kept"), [("agree", True), ("none", False)])
def test_a_single_pass_does_not_ask_about_what_one_wrote(study, play, stance, kept):
    case = play([(X, 4)], [], [row(X, 4, stance)], protocol="single_pass")
    assert study.rubric(case) == [BASE, (X, 4)][: 1 + kept]


@pytest.mark.parametrize("protocol", ["confirmed", "single_pass"])
@pytest.mark.parametrize(
    ("replies", "kept"), [(("agree", "none"), True), (("agree", "oppose"), False), (("none", "none"), False)]
)
def test_an_addition_is_put_to_both(study, play, protocol, replies, kept):
    case = play(rows=[row(X, 4, sources=[])], protocol=protocol)
    study.confirm(play.first, case, {X: replies[0]})
    assert study.case().stage == "confirming"
    study.confirm(play.second, case, {X: replies[1]})
    assert ((X, 4) in study.rubric(case)) == kept


def test_support_stands_through_a_rewording_and_the_originals_stay_on_record(study, play):
    case = play(
        [(X, 3)],
        [("Proposes a log", 7)],
        [row("Suggests a sleep diary", 5, "none", [X, "Proposes a log"], same_meaning=True)],
    )
    assert study.rubric(case) == [BASE, ("Suggests a sleep diary", 5)]
    page = study.page(play.first, "case", case)
    assert X in page
    assert "Proposes a log" in page


def test_a_rewording_must_be_declared(play):
    with pytest.raises(Refused, match="whether the meaning is the same"):
        play([(X, 3)], [], [row("Suggests a sleep diary", 3, sources=[X])])


def test_points_outside_the_drafters_range_are_put_to_them(study, play):
    case = play([(X, 3)], [(X, 4)], [row(X, 9)])
    study.confirm(play.first, case)
    study.confirm(play.second, case, {X: "oppose"})
    assert study.rubric(case) == [BASE]


def test_a_change_of_sign_cannot_inherit_support(play):
    with pytest.raises(Refused, match="or back, makes a new criterion"):
        play([(X, 3)], [(X, 3)], [row(X, -3, same_meaning=True)])


def test_a_change_of_sign_opposes_the_original_and_asks_both_about_the_new(study, play):
    case = play([(X, 3)], [(X, 3)], [row(X, 3, "oppose"), row(X, -3, sources=[], key="new", replaces=X)])
    study.confirm(play.first, case)
    study.confirm(play.second, case, {X: "none"})
    assert study.rubric(case) == [BASE, (X, -3)]


def contradiction(play, protocol="confirmed"):
    rows = [row(X, 4, "agree", opposite="Diary"), row("Diary", -4, "none", opposite=X)]
    return play([(X, 4)], [("Diary", -4)], rows, protocol)


@pytest.mark.parametrize("protocol", ["confirmed", "single_pass"])
def test_both_sides_of_a_contradiction_drop(study, play, protocol):
    case = contradiction(play, protocol)
    study.confirm(play.first, case, {"Diary": "oppose"})
    study.confirm(play.second, case, {X: "oppose"})
    assert study.rubric(case) == [BASE]


def test_one_side_of_a_contradiction_stays_if_the_other_is_withdrawn(study, play):
    case = contradiction(play)
    study.confirm(play.first, case, {"Diary": "oppose"})
    study.confirm(play.second, case, {X: "none"})
    assert study.rubric(case) == [BASE, (X, 4)]
    assert study.voices(case, "Diary", play.second) == ["Withdrew it"]


def test_silence_withdraws_nothing(study, play):
    case = contradiction(play)
    study.expire(*study.held())
    assert study.rubric(case) == [BASE]


def test_the_adjudicator_cannot_agree_with_both_sides(play):
    with pytest.raises(Refused, match="both sides"):
        play([(X, 4)], [("Diary", -4)], [row(X, 4, opposite="Diary"), row("Diary", -4, opposite=X)])


def test_mirror_wording_is_agreement_and_one_form_is_kept(study, play):
    asks, fails = "Asks about safety", "Fails to ask about safety"
    case = play([(asks, 8)], [(fails, -8)], [row(asks, 8, "none", [asks, fails], mirror=True)])
    assert study.rubric(case) == [BASE, (asks, 8)]


def test_one_criterion_supports_two_proposals(study, play):
    both = "Mentions caffeine and screens"
    rows = [row(text, 4, "none", [text, both]) for text in ("Mentions caffeine", "Mentions screens")]
    case = play([(both, 4)], [("Mentions caffeine", 4), ("Mentions screens", 4)], rows)
    assert study.rubric(case) == [BASE, ("Mentions caffeine", 4), ("Mentions screens", 4)]


def test_a_person_counts_once_however_often_they_wrote_it(study, play):
    case = play([(X, 4), ("Diary", 4)], [], [row(X, 4, "none", [X, "Diary"])], protocol="single_pass")
    assert study.rubric(case) == [BASE]


def test_no_draft_criterion_can_be_passed_over(play):
    with pytest.raises(Refused, match="Criterion 2: Give your own view"):
        play([(X, 4)])


@pytest.mark.parametrize("how", ["deadline", "leaves"])
def test_silence_is_never_agreement_and_no_fourth_voter_is_added(study, play, how):
    study.join("Spare", "expert", "adjudicator")
    case = play([(X, 4), ("Is warm", 2)], [], [row(X, 4, "none"), row("Is warm", 2)])
    if how == "deadline":
        study.expire(*study.held(play.second))
    else:
        manager_actions.remove_member(member=play.second, by=play.second)
    study.route()
    assert study.rubric(case) == [BASE, ("Is warm", 2)]
    assert study.voices(case, X, play.second) == ["No reply" if how == "deadline" else "Could not be asked"]
    assert not study.held()


def test_a_new_adjudicator_starts_afresh_when_one_leaves(study, play):
    case = play([(X, 4)], [("Is warm", 2)], [row(X, 4), row("Is warm", 2)])
    study.confirm(play.second, case, {X: "oppose"})
    fourth = study.join("Fourth", "adjudicator")
    manager_actions.remove_member(member=play.third, by=study.operator)
    study.route()
    assert [(held.member, held.kind, held.content) for held in study.held()] == [(fourth, "adjudicate", None)]
    study.merge(fourth, case, row(*BASE), row(X, 4), row("Is warm", 2, "oppose"))
    study.confirm(play.second, case)
    assert study.rubric(case) == [BASE, (X, 4)]


def test_a_round_with_no_positive_points_cannot_become_final(study):
    (first, second, third), case = study.trio(), study.add_case()
    for drafter in (first, second):
        study.draft(drafter, case, BASE, (X, -4))
    study.merge(third, case, row(*BASE, "oppose"), row(X, -4))
    assert (study.case().stage, study.rubric(case)) == ("failed", [])
    case_actions.send_to_experts(cases=[case.id], review=False, by=study.operator)
    assert (study.case().stage, study.route()) == ("drafting", 2)


def test_a_round_keeps_the_protocol_under_which_it_started(study):
    (first, second, third), case = study.trio(), study.add_case()
    study.configure(protocol="single_pass")
    study.draft(first, case, BASE, (X, 4))
    study.draft(second, case, BASE)
    study.merge(third, case, row(*BASE), row(X, 4))
    assert list(study.asked(second, case)) == [X]


def test_the_final_rubric_shows_who_did_what_and_why_something_was_dropped(study, play):
    case = play(
        [(X, 4)], [("Is warm", 2)], [row(X, 4), row("Is warm", 2, "oppose", reason="Too vague to check")]
    )
    study.confirm(play.second, case, {X: "oppose"}, comment="Diaries feed rumination")
    page = study.page(study.join("Auditor", "auditor"), "case", case)
    for text in (
        "Too vague to check",
        "The adjudicator opposed it.",
        "Diaries feed rumination",
        "A drafter opposed it.",
        "<bdi>First</bdi>",
    ):
        assert text in page
    assert "<bdi>First</bdi>" not in study.page(study.join("Observer", "observer"), "case", case)
    assert "<bdi>First</bdi>" not in study.page(play.second, "case", case)


def test_drafters_who_each_come_round_to_the_other_keep_neither(study, play):
    case = contradiction(play)
    study.confirm(play.first, case, {"Diary": "agree"})
    study.confirm(play.second, case, {X: "agree"})
    assert study.rubric(case) == [BASE]
