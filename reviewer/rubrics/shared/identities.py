"""Which shared criterion a case's criterion is. It goes by wording, so it holds for frozen editions too."""

from uuid import UUID

from benchmark.rubrics.sharing import wording_key
from reviewer.rubrics.models import SharedCriterion


class Library:
    """A project's shared criteria, retired ones included."""

    def __init__(self, project: UUID) -> None:
        rows = SharedCriterion.objects.filter(project=project).exclude(text="")
        self.criteria = list(rows.select_related("standing", "proposed"))
        self._by_wording = {wording_key(text): shared for shared in self.criteria for text in shared.wordings}

    def find(self, text: str) -> SharedCriterion | None:
        return self._by_wording.get(wording_key(text))
