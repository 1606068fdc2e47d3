from dataclasses import asdict
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark import formats
from benchmark.formats.advice import Advice, advice_in
from benchmark.formats.containers import MAX_BYTES
from benchmark.formats.records import EVERY_VALUE, Json
from benchmark.formats.speakers import ANY_LABEL
from benchmark.formats.tabular.columns import unheaded
from benchmark.formats.tabular.grids import HEADER_WITHIN
from benchmark.formats.tabular.tables import TEXT
from reviewer.portal.models import Upload
from reviewer.portal.uploads import column_lists, loader
from reviewer.projects.forms import SCORING_RULES, offer, radios
from reviewer.rubrics.forms import LabelsForm
from reviewer.runs.models import MAX_NAME

KINDS = {
    "cases": _("Cases"),
    "results": _("Answers and verdicts"),
    "grades": _("Grades"),
    "members": _("People"),
    "criteria": _("Shared criteria"),
    "logs": _("A chatbot's logs"),
}
NAMES = {"results": ("run", "judge"), "grades": ("audit", "run", "judge")}
MEANINGS = {
    "user": _("The user"),
    "assistant": _("The chatbot"),
    "system": _("A system message"),
    "text": _("No speaker: it is part of the text"),
    "yes": _("Yes: the answer does this"),
    "no": _("No: the answer does not do this"),
    "unsure": _("Cannot tell"),
    "blank": _("Nothing: as if the cell were empty"),
}
FEW_LABELS = 3  # with more to ask about, one list can answer for all
# After a change to one of these, the columns may be others.
OF_THE_TABLE = ("kind", "sheet", "encoding", "header_row")


class AnyFile(forms.FileField):
    def __init__(self, **options: Any) -> None:
        about = _(
            "A spreadsheet (XLSX or CSV), JSON or JSONL records, results from simple-evals, Inspect,"
            " promptfoo or DeepEval, or your chatbot's logs. It may be zipped."
            " Drop it in the box, or choose it."
        )
        super().__init__(help_text=about, widget=forms.FileInput({"class": "drop"}), **options)

    def validate(self, value: Any) -> None:
        super().validate(value)
        if value and value.size > MAX_BYTES:
            raise forms.ValidationError(_("The file is larger than 1 GB. Split it into smaller ones."))


class FileForm(forms.Form):
    file = AnyFile(label=_("File"))


class ChoicesForm(LabelsForm):
    """It has only the fields that this kind of file needs."""

    kind = forms.ChoiceField(
        label=_("It holds"), choices=[("", _("Not known")), *KINDS.items()], required=False
    )
    sheet = forms.ChoiceField(label=_("Sheet"), required=False)
    encoding = forms.ChoiceField(label=_("Encoding, if letters look wrong"), required=False)
    header_row = forms.IntegerField(
        label=_("Row of the header, or 0 for none"), min_value=0, max_value=2 * HEADER_WITHIN, required=False
    )
    points = forms.IntegerField(
        label=_("Points for every criterion that has none"), min_value=1, max_value=10, required=False
    )
    without_removed_rows = forms.BooleanField(
        label=_("Leave out the hidden and struck-out rows"), required=False
    )
    last_turn_is_answer = forms.BooleanField(
        label=_("Where a conversation ends with the assistant, take that turn as an answer to grade"),
        required=False,
    )
    as_rubrics = forms.BooleanField(
        label=_("Use the standing criteria alone as the rubric of cases that nobody has drafted"),
        required=False,
    )
    scoring = radios(
        _("The project's scoring rule"),
        SCORING_RULES,
        help_text=_(
            "The two rules can give very different scores. Once there are results, the rule can be"
            " changed only in Settings."
        ),
        required=False,
    )
    audit = forms.CharField(label=_("Name of the audit"), max_length=MAX_NAME, required=False)
    run = forms.CharField(label=_("Name of the run"), max_length=MAX_NAME, required=False)
    judge = forms.CharField(label=_("Name of the judge"), max_length=MAX_NAME, required=False)

    def __init__(self, data: Any, *, upload: Upload) -> None:
        self.upload, self.table = upload, upload.found.get("table") or {}
        kind, reading, table = upload.found.get("kind", ""), upload.reading, self.table
        initial = {
            **upload.choices,
            **upload.choices.get("labels", {}),
            **asdict(reading),
            **{name: table[name] for name in ("kind", "sheet", "header_row") if name in table},
            **({"kind": "logs"} if kind == "logs" else {}),
            "scoring": upload.found.get("scoring") or upload.choices.get("scoring", ""),
        }
        if kind == "results" and not initial.get("run"):
            initial["run"] = loader.run_name_from(upload.name)
        super().__init__(data, project=upload.member.project, initial=initial)
        if not table:  # any other JSON says by its own fields what it is
            kinds = {"": _("Not known"), **{name: KINDS[name] for name in ("cases", "results", "logs")}}
            offer(self, "kind", kinds)
        sheets = [name for name in table.get("sheets", ()) if name]
        offer(self, "sheet", [("", _("Not chosen")), *((name, name) for name in sheets)])
        offer(self, "encoding", {"": _("Automatic"), **{k: v for k, v in formats.ENCODINGS.items() if k}})
        self.names = NAMES.get(kind, ())
        self.has_labels = kind in ("cases", "results", "logs")
        advice = advice_in([*upload.found.get("problems", ()), *upload.found.get("about_the_file", ())])
        wanted = {
            **{name: name in self.names for name in NAMES["grades"]},
            "kind": table or kind in ("", "cases", "logs") or reading.kind or Advice.AS_CASES in advice,
            "as_rubrics": kind == "criteria",
            "scoring": initial["scoring"],
            "sheet": len(sheets) > 1,
            "encoding": table.get("encoding"),
            "header_row": table.get("encoding") or sheets,
            "points": Advice.POINTS in advice or reading.points,
            "without_removed_rows": Advice.REMOVED_ROWS in advice or reading.without_removed_rows,
            "last_turn_is_answer": kind in ("", "cases", "logs") or reading.last_turn_is_answer,
        }
        for name in (name for name, is_wanted in wanted.items() if not is_wanted):
            del self.fields[name]
        self.needs_a_look = Advice.COLUMN in advice or upload.choices.get("is_recalled", False)
        self._add_column_lists()
        self._add_questions()

    def _add_list(self, name: str, label: str, choices: Any, chosen: str) -> None:
        self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False, initial=chosen)

    def _add_column_lists(self) -> None:
        if not self.table:
            return
        options = column_lists.options(self.table["kind"])
        headings = self.table.get("headings", self.table["headers"])
        for number, (heading, field) in enumerate(zip(headings, column_lists.shown(self.table), strict=True)):
            if heading:
                self._add_list(f"column_{number}", heading, options, field)

    def _add_questions(self) -> None:
        """Those that the file has raised so far, so that an answer can be changed."""
        found, earlier, reading = self.upload.found, self.upload.choices, self.upload.reading
        self.words = {
            **{word: list(MEANINGS) for word in reading.meanings},
            **earlier.get("words", {}),
            **found.get("words", {}),
        }
        if sum(TEXT in meanings for meanings in self.words.values()) > FEW_LABELS:
            self.words[ANY_LABEL] = [TEXT]
        self.values = {**earlier.get("values", {}), **found.get("values", {})}
        unsaid = ("", _("Not chosen"))
        # PostgreSQL does not keep the order of a JSON object's keys.
        for number, word in enumerate(sorted(self.words)):
            choices = [unsaid, *((meaning, MEANINGS[meaning]) for meaning in self.words[word])]
            message = _("Any label that is not chosen means") if word == ANY_LABEL else _("“%(word)s” means")
            label = message % {"word": word}
            self._add_list(f"word_{number}", label, choices, reading.meanings.get(word, ""))
        for number, header in enumerate(sorted(self.values)):
            together = (EVERY_VALUE, _("All of them: they belong together"))
            choices = [unsaid, *((value, value) for value in self.values[header]), together]
            label = _("Which to load, by “%(header)s”") % {"header": header}
            self._add_list(f"value_{number}", label, choices, reading.only.get(header, ""))

    def groups(self) -> dict[str, list[Any]]:
        def among(*names: str) -> list[forms.BoundField]:
            return [self[name] for name in names if name in self.fields]

        asked = [name for name in self.fields if name.startswith(("word_", "value_"))]
        columns = (f"column_{number}" for number in range(len(self.table.get("headers", ()))))
        return {
            "names": among(*self.names, "as_rubrics"),
            "questions": among(*asked, "points", "without_removed_rows"),
            "table": among(*OF_THE_TABLE),
            "columns": [self[name] if name in self.fields else None for name in columns],
        }

    def _said(self, name: str) -> Any:
        """A list that was not sent stays as it was."""
        if name not in self.fields:
            return ""
        return self.cleaned_data[name] if name in self.data else self[name].initial

    def choices(self) -> Json:
        """Raises `Refused`."""
        data = self.cleaned_data
        changed = {name: data[name] for name in self.changed_data if name in self.data}
        reading = asdict(self.upload.reading) | self._layout(changed)
        reading |= {name: data.get(name, False) for name in ("last_turn_is_answer", "without_removed_rows")}
        reading |= {"points": data.get("points"), "meanings": self._answers("word", self.words)}
        # The choice of a value goes with its column, if that has been set to something else.
        headers = enumerate(self.table.get("headers", ()))
        moved = {header for number, header in headers if f"column_{number}" in changed}
        stands = not changed.keys() & set(OF_THE_TABLE)
        values = {header: its for header, its in self.values.items() if stands and header not in moved}
        chosen = self._answers("value", self.values)
        reading["only"] = {header: value for header, value in chosen.items() if header in values}
        return {
            **{name: value for name, value in self.upload.choices.items() if name != "as_rubrics"},
            **{name: data[name] for name in self.names},
            "reading": reading,
            "words": self.words,
            "values": values,
            **({"as_rubrics": True} if data.get("as_rubrics") else {}),
            "scoring": changed.get("scoring") or self.upload.choices.get("scoring", ""),
            "labels": {name: data[name] for name in LabelsForm.base_fields},
        }

    def _answers(self, prefix: str, questions: Json) -> dict[str, str]:
        said = {about: self._said(f"{prefix}_{number}") for number, about in enumerate(sorted(questions))}
        return {about: answer for about, answer in said.items() if answer}

    def _layout(self, changed: Json) -> Json:
        """What has changed of the table and its columns. What was only recognised is recognised afresh."""
        table = {name: changed[name] for name in OF_THE_TABLE if name in changed}
        afresh: Json = {"columns": {}, "column_for_each": {}}
        # Headers in ASCII are the same in any encoding that is worth choosing.
        is_garbled = "encoding" in table and not "".join(self.table["headers"]).isascii()
        if "sheet" in table or is_garbled:
            return afresh | {"header_row": None} | table
        if "last_turn_is_answer" in changed and self.upload.found.get("kind") == "logs" and not table:
            return afresh | {"kind": ""}
        takes_its_lists = self._takes_its_lists(changed)
        if "header_row" in table and not (takes_its_lists and table["header_row"] == 0):
            return afresh | table
        if not takes_its_lists:
            return table | (
                column_lists.carried_over(self.upload.reading, table["kind"]) if "kind" in table else {}
            )
        headers = self.table["headers"]
        chosen = [self._said(f"column_{number}") for number in range(len(headers))]
        if "header_row" in table:
            headers = [unheaded(number) for number in range(len(headers))]
        return table | column_lists.as_reading(
            self.table["kind"], headers, chosen, said=table.get("kind", "")
        )

    def _takes_its_lists(self, changed: Json) -> bool:
        """Even unchanged, they settle which of two columns is meant, if the table was refused over that."""
        if any(name.startswith("column_") for name in changed):
            return True
        is_about_columns = Advice.COLUMN in advice_in(self.upload.found.get("problems", ()))
        return is_about_columns and bool(self.table.get("columns")) and not changed.keys() & set(OF_THE_TABLE)
