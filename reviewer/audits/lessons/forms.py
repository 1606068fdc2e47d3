"""The form of *Improve this judge*."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any
from uuid import UUID

from django import forms
from django.utils.translation import gettext as _

from benchmark.digests import digest
from benchmark.scores.guidance import LONGEST_NOTE
from reviewer.audits.lessons import drafts
from reviewer.audits.lessons.errors import Development, Judged, exposures_of
from reviewer.projects.forms import long_text
from reviewer.runs import definitions
from reviewer.runs.forms import ModelCallForm
from reviewer.runs.models import MAX_NAME, Judge
from reviewer.runs.teaching import Teaching
from reviewer.work.blinding import ExposureKey


@dataclass(frozen=True)
class NoteOffer:
    """A criterion on which a note may be written, with any `draft`, and the `old` judge's note."""

    wording: str
    label: str
    errors: Sequence[Judged]
    draft: str
    old: str
    exposures: list[ExposureKey]

    @property
    def field(self) -> str:
        """By its words, since new grades can change the order while the form is open."""
        return f"note-{digest(self.wording)[:12]}"


def note_offers(development: Development, hidden: Collection[UUID]) -> list[NoteOffer]:
    """The worst criteria and those with a note already, but none that would show a `hidden` case."""
    drafted, earlier = drafts.drafts_of(development), Teaching(development.judge)
    noted = [wording for wording, topic in earlier.topics.items() if topic.note]
    offers = []
    for wording in dict.fromkeys([*drafts.worth_a_note(development), *noted]):
        errors, topic, draft = development.errors_on(wording), earlier.on(wording), drafted.get(wording)
        offer = NoteOffer(
            wording=wording,
            errors=errors,
            draft=draft.text if draft else "",
            old=topic.note.text if topic.note else "",
            exposures=[
                *exposures_of(errors),
                *(topic.exposures if topic.note else ()),
                *(drafts.exposures_of(draft) if draft else ()),
            ],
            label=errors[0].entry.text if errors else topic.text,
        )
        if not any(case in hidden for _secret, case, _subject in offer.exposures):
            offers.append(offer)
    return offers


def _next_name(judge: Judge) -> str:
    taken = set(Judge.objects.filter(project=judge.project_id).values_list("name", flat=True))
    first = judge.name.rstrip("0123456789").removesuffix(" v") if judge.is_taught else judge.name
    return next(name for n in count(2) if (name := f"{first[: MAX_NAME - 6]} v{n}") not in taken)


class ImprovementForm(ModelCallForm):
    """With `to_draft`, it asks a model for drafts, and makes no judge."""

    def __init__(
        self, data: Any, *, development: Development, offers: Sequence[NoteOffer], to_draft: bool
    ) -> None:
        judge = development.judge
        # An imported judge has no model, so the one that was chosen for the drafts is kept.
        drafting = drafts.operation_of(development.evidence.audit, judge)
        initial = {
            "name": _next_name(judge),
            "endpoint": definitions.last_endpoint(judge) or (drafting and drafting.endpoint),
            "model": drafting and drafting.model,
            "max_tokens": definitions.VERDICT_TOKENS,
            **judge.settings,
        }
        super().__init__(data, initial=initial)
        self.offers, self.to_draft = offers, to_draft
        name = self.fields["name"]
        name.label, name.help_text, name.required = _("Name of the new version"), "", True
        for offer in offers:
            self.fields[offer.field] = long_text(
                _("Note for the judge"), rows=3, max_length=LONGEST_NOTE, required=False
            )
            self.initial[offer.field] = offer.draft or offer.old
            if offer.draft:
                self.fields[f"{offer.field}-approved"] = forms.BooleanField(
                    label=_("I have read this note, and approve it"), required=False
                )

    def rows(self) -> Iterator[tuple[NoteOffer, forms.BoundField, forms.BoundField | None]]:
        for offer in self.offers:
            yield offer, self[offer.field], self[f"{offer.field}-approved"] if offer.draft else None

    def clean(self) -> None:
        """Nothing that a model wrote is used unread, and nothing that a person typed is dropped unseen."""
        for offer, note, approval in self.rows():
            text = self.cleaned_data.get(note.name, "").replace("\r\n", "\n")
            if text and f"{offer.field}-drafted" in self.data and not offer.draft:
                message = _(
                    "Its draft was withdrawn, and may quote an erased case or a holdout. Check the note."
                )
                self.add_error(note.name, message)
            elif self.to_draft and text not in ("", offer.draft, offer.old):
                self.add_error(
                    note.name, _("Drafting would lose this note. Copy it elsewhere, and clear it.")
                )
            elif not self.to_draft and text and approval and not self.cleaned_data.get(approval.name):
                self.add_error(note.name, _("Approve this note, or clear it."))

    @property
    def notes(self) -> list[tuple[str, str]]:
        sent = (offer for offer in self.offers if offer.field in self.data)
        return [(offer.wording, self.cleaned_data[offer.field]) for offer in sent]
