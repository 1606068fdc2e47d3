"""A taught judge may quote its examples, so its own words can give away other answers and their grades."""

from functools import cache, cached_property
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.rubrics.sharing import wording_key
from reviewer.projects.models import Member
from reviewer.runs.models import Judge
from reviewer.runs.teaching import Teaching, Topic
from reviewer.work import blinding
from reviewer.work.exposure_warnings import would_bar


class Explanations:
    """What one reader may read of judges' words. Asking records that they have seen the examples.

    Someone whom that would bar from blind work is not shown the words until they have chosen to see the
    examples, on the judge's page. With `holdouts` off, nor is anyone shown words that may quote a holdout.
    """

    def __init__(self, reader: Member, *, holdouts: bool = True) -> None:
        self.reader, self.holdouts = reader, holdouts
        self._teaching, self._may_read = cache(Teaching), cache(self._show)

    def of(self, judge: Judge, criterion: str, words: str) -> str:
        """The words, or in their place why they are withheld."""
        if not (words and judge.is_taught) or self._may_read(judge, wording_key(criterion)):
            return words
        return _("(Withheld, since this judge may quote the graded examples that it was taught with.)")

    def exposures(self, judge: Judge) -> list[blinding.ExposureKey]:
        """Of all its words that could be shown, for a file that asks for the reader's consent first."""
        topics = self._teaching(judge).topics.values()
        return [key for topic in topics if not self._is_closed(topic) for key in topic.exposures]

    @cached_property
    def _hidden(self) -> set[UUID]:
        return set(blinding.hidden_cases(self.reader))

    def _is_closed(self, topic: Topic) -> bool:
        return any(
            answer.case_id in self._hidden or (answer.is_holdout and not self.holdouts)
            for answer in topic.sources
        )

    def _show(self, judge: Judge, wording: str) -> bool:
        topic = self._teaching(judge).topics.get(wording)
        if topic is None:
            return True
        if self._is_closed(topic) or would_bar(self.reader, topic.exposures):
            return False
        blinding.show(exposures=topic.exposures, to=self.reader)
        return True
