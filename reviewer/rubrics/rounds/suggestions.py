"""Suggested matches between a round's two drafts, worked out in the background.

`Round.suggestions` lists pairs of ids, draft A's criterion first, in the order that `ranking.rank` gives.
"""

from django.conf import settings

from benchmark.rubrics import embedding, matching, ranking
from reviewer.rubrics.models import Round
from reviewer.rubrics.rounds.adjudication_content import Desk
from reviewer.rubrics.rounds.draft_content import drafts_that_count
from reviewer.work.jobs import JobKind
from reviewer.work.models import Job


def _suggest(job: Job) -> None:
    desk = Desk(Round.objects.get(id=job.subject))
    # In a review, views of one existing criterion are together already.
    new = [criterion for criterion in desk.criteria.values() if not criterion.original_id]
    a, b = ([criterion for criterion in new if criterion.draft.seat == seat] for seat in "AB")
    left, right = [
        [matching.Criterion(criterion.text, criterion.axis) for criterion in side] for side in (a, b)
    ]

    def store(pairs: list[tuple[int, int]]) -> None:
        Round.objects.filter(id=job.subject).update(
            suggestions=[[str(a[i].id), str(b[j].id)] for i, j in pairs]
        )

    store(ranking.rank(left, right))  # first, so that a model that fails to load costs nothing
    if settings.MATCHING_MODEL and a and b:
        store(ranking.rank(left, right, embed=embedding.embedder(settings.MATCHING_MODEL)))


SUGGEST = JobKind("suggest", _suggest)


def schedule(round: Round) -> None:
    latest = drafts_that_count(round).latest("submitted_at")
    SUGGEST.schedule(round.project_id, round.id, str(latest.id))
