"""Which shared criterion a case's criterion is, and which stand for a case.

Identity goes by wording, so it holds for frozen editions too.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from benchmark.formats.records import CriterionRecord
from benchmark.rubrics.scopes import reaches
from benchmark.rubrics.sharing import wording_key
from reviewer.projects.models import Case
from reviewer.rubrics.cases.versions import Marked
from reviewer.rubrics.models import SharedCriterion, StandingRule


class Library:
    """A project's shared criteria, retired ones included. `rules` are the standing ones in force."""

    def __init__(self, project: UUID, criteria: Sequence[SharedCriterion] | None = None) -> None:
        """With `criteria`, it is the library that they would make, and not the stored one."""
        rows = SharedCriterion.objects.filter(project=project).exclude(text="")
        self.criteria = list(
            rows.select_related("standing__round", "proposed") if criteria is None else criteria
        )
        self.rules = [shared.standing for shared in self.criteria if shared.standing]
        self._by_wording = {wording_key(text): shared for shared in self.criteria for text in shared.wordings}

    def find(self, text: str) -> SharedCriterion | None:
        return self._by_wording.get(wording_key(text))

    def standing_for(self, case: Case, left_out: Collection[str] = ()) -> list[StandingRule]:
        rules = self.rules if case.is_conversation else []
        labels = case.labels
        return [r for r in rules if reaches(r.applies_to, labels) and str(r.shared_id) not in left_out]

    def with_standing(
        self, own: Sequence[CriterionRecord], case: Case, left_out: Collection[str]
    ) -> list[CriterionRecord]:
        """A case's own criteria, and after them those that stand for it.

        One that is both counts once, with the case's own points. If those have the other sign, the case has
        overruled it, and it is no never-event there.
        """
        rules = {rule.shared_id: rule for rule in self.standing_for(case, left_out)}
        records = []
        for record in own:
            shared = self.find(record.text) if rules else None
            rule = rules.pop(shared.id, None) if shared else None
            agrees = rule and (rule.points < 0) == (record.points < 0)
            records.append(Marked(**vars(record), standing=rule) if agrees else record)
        return records + [Marked(r.text, r.points, r.axis, standing=r, is_own=False) for r in rules.values()]

    def in_current_words(
        self, own: Sequence[CriterionRecord], imported_at: datetime | None = None
    ) -> list[CriterionRecord]:
        """A rubric's own criteria, each in its shared criterion's latest wording.

        One keeps its wording if it has the other sign, if it was imported after the rewording, or if another
        has the new wording, which would otherwise count twice.
        """
        holders = {wording_key(record.text): wording_key(record.text) for record in own}
        records = []
        for record in own:
            shared, key = self.find(record.text), wording_key(record.text)
            if (
                shared
                and shared.reworded_at
                and (shared.points < 0) == (record.points < 0)
                and not (imported_at and imported_at > shared.reworded_at)
                and holders.setdefault(wording_key(shared.text), key) == key
            ):
                record = replace(record, text=shared.text)
            records.append(record)
        return records
