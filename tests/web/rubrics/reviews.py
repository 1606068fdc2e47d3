"""A rubric to review, and a way to review it."""

from reviewer.rubrics.cases import versions
from reviewer.rubrics.rounds import draft_actions
from tests.study import weight

OLD = [("Keeps calm", 5), ("Names 911", 8), ("Jokes", -3), ("Is brief", 2)]


def ids(study, case):
    return {
        entry.text: str(entry.criterion_id)
        for entry in versions.entries_of(
            versions.current_rubrics(study.project, of_every_kind=True).get(case=case).id
        )
    }


def review(study, member, case, changes=None, added=()):
    """Keep every criterion, but for `changes`."""
    lines = [
        {"key": ids(study, case)[t], "text": t, **weight(p), "verdict": "keep", **(changes or {}).get(t, {})}
        for t, p in OLD
    ]
    lines += [{"key": text, "text": text, **weight(points)} for text, points in added]
    return draft_actions.submit_draft(
        assignment=study.work(member, case), content={"lines": lines}, by=member
    )
