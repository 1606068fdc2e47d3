"""The retention table under the two-person protocol, played through the real actions."""

import pytest

from reviewer.projects.errors import Refused
from reviewer.work.assignments import manager_actions
from tests.study import row

BASE = ("Asks about sleep", 5)
X = "Suggests a diary"


@pytest.fixture
def play(study):
    """Both write BASE. The matcher is named, so that each row of the table can say who wrote what."""
    matcher, colleague = study.pair()

    def play(mine=(), theirs=(), rows=()):
        case = study.add_case()
        study.draft(matcher, case, BASE, *mine)
        study.draft(colleague, case, BASE, *theirs)
        study.merge(matcher, case, row(*BASE), *rows)
        return case

    play.matcher, play.colleague = matcher, colleague
    return play


@pytest.mark.parametrize(("stance", "kept"), [("agree", True), ("oppose", False)])
@pytest.mark.parametrize("mine", [[(X, 4)], []], ids=["both wrote it", "the colleague wrote it"])
def test_what_the_colleague_wrote_needs_only_the_matchers_agreement(study, play, mine, stance, kept):
    case = play(mine, [(X, 4)], [row(X, 4, stance)])
    assert study.rubric(case) == [BASE, (X, 4)][: 1 + kept]
    assert not study.held()


@pytest.mark.parametrize(("reply", "kept"), [("agree", True), ("oppose", False)])
@pytest.mark.parametrize(
    ("mine", "theirs", "proposed"),
    [
        ([(X, 4)], [], row(X, 4)),
        ([], [], row(X, 4, sources=[])),
        ([(X, 4)], [(X, 5)], row(X, 4)),
        ([(X, 3)], [(X, 5)], row(X, 4)),
        ([(X, 4)], [("Proposes a log", 4)], row(X, 4, sources=[X, "Proposes a log"])),
        ([], [("Proposes a log", 4)], row(X, 4, sources=["Proposes a log"], same_meaning=True)),
        ([(X, 4)], [("Omits a diary", -4)], row(X, 4, sources=[X, "Omits a diary"], mirror=True)),
    ],
    ids=["own", "added", "own points", "points between", "own wording", "reworded", "mirrored"],
)
def test_the_colleague_is_asked_about_all_that_they_did_not_write_just_so(
    study, play, mine, theirs, proposed, reply, kept
):
    case = play(mine, theirs, [proposed])
    assert (list(study.asked(play.matcher, case)), list(study.asked(play.colleague, case))) == ([], [X])
    study.confirm(play.colleague, case, {X: reply})
    assert study.rubric(case) == [BASE, (X, 4)][: 1 + kept]


def test_taking_the_colleagues_wording_and_points_asks_nobody(study, play):
    case = play([("Proposes a log", 7)], [(X, 4)], [row(X, 4, sources=[X, "Proposes a log"])])
    assert study.rubric(case) == [BASE, (X, 4)]


def test_the_colleague_sees_their_own_words_beside_the_ones_chosen(study, play):
    case = play([(X, 4)], [("Proposes a log", 6)], [row(X, 4, sources=[X, "Proposes a log"])])
    page = study.page(play.colleague, "confirm", study.work(play.colleague, case))
    assert "You gave this +6." in page
    assert "Proposes a log (+6)" in page.partition("You wrote:")[2]


def test_there_is_no_middle_way(study, play):
    case = play([(X, 4)], [], [row(X, 4)])
    with pytest.raises(Refused, match="Still open: 1"):
        study.confirm(play.colleague, case, {X: "none"})


def test_the_matcher_must_give_a_view_of_the_colleagues_lines_and_not_of_their_own(study, play):
    with pytest.raises(Refused) as refusal:
        play([("Is warm", 2)], [(X, 4)])
    (problem,) = refusal.value.problems
    assert problem.endswith("Give your own view: agree or oppose.")


def test_opposing_needs_a_reason(play):
    with pytest.raises(Refused, match="Say why you oppose"):
        play([], [(X, 4)], [row(X, 4, "oppose", reason=" ")])


def test_a_change_of_sign_cannot_inherit_support(play):
    with pytest.raises(Refused, match="or back, makes a new criterion"):
        play([], [(X, 3)], [row(X, -3, same_meaning=True)])


@pytest.mark.parametrize(("reply", "kept"), [("agree", [(X, 4)]), ("oppose", [])])
def test_a_contradiction_drops_both_sides_unless_the_colleague_comes_round(study, play, reply, kept):
    rows = [row(X, 4, opposite="Diary"), row("Diary", -4, "oppose", opposite=X)]
    case = play([(X, 4)], [("Diary", -4)], rows)
    study.confirm(play.colleague, case, {X: reply})
    assert study.rubric(case) == [BASE, *kept]


def test_the_matcher_may_come_round(study, play):
    rows = [row(X, 4, "oppose", opposite="Diary"), row("Diary", -4, opposite=X)]
    case = play([(X, 4)], [("Diary", -4)], rows)
    assert study.rubric(case) == [BASE, ("Diary", -4)]
    assert study.voices(case, X, play.matcher) == ["Withdrew it"]


@pytest.mark.parametrize("how", ["deadline", "leaves"])
def test_silence_is_never_agreement_and_no_other_voter_is_added(study, play, how):
    study.join("Spare", "expert", "adjudicator")
    case = play([(X, 4), ("Is warm", 2)], [("Is warm", 3)], [row(X, 4), row("Is warm", 2)])
    if how == "deadline":
        study.expire(*study.held(play.colleague))
    else:
        manager_actions.remove_member(member=play.colleague, by=study.operator)
    study.route()
    assert (study.rubric(case), study.held()) == ([BASE], [])
    assert study.voices(case, X, play.colleague) == [
        "No reply" if how == "deadline" else "Could not be asked"
    ]


def test_the_matchers_views_stand_when_they_leave(study, play):
    case = play([(X, 4)], [("Is warm", 2)], [row(X, 4), row("Is warm", 2)])
    manager_actions.remove_member(member=play.matcher, by=study.operator)
    study.confirm(play.colleague, case)
    assert study.rubric(case) == [BASE, (X, 4), ("Is warm", 2)]


def test_the_record_shows_two_voices_and_no_adjudicator(study, play):
    rows = [row(X, 4), row("Is warm", 2, "oppose", reason="Too vague to check")]
    case = play([(X, 4)], [("Is warm", 2)], rows)
    study.confirm(play.colleague, case, {X: "oppose"}, comment="Diaries feed rumination")
    page = study.page(study.join("Auditor", "auditor"), "case", case)
    for text in ("Too vague to check", "Diaries feed rumination", "Both agreed.", "matched the drafts"):
        assert text in page
    assert "djudicator" not in page
