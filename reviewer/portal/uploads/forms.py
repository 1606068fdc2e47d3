from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from benchmark import formats
from benchmark.formats.containers import MAX_BYTES
from benchmark.formats.records import Json
from reviewer.portal.models import Upload
from reviewer.portal.uploads import loader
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


class AnyFile(forms.FileField):
    def __init__(self, **options: Any) -> None:
        about = _(
            "A spreadsheet (XLSX or CSV), MentalHealthBench, HealthBench or chat JSONL, simple-evals"
            " results, an Inspect log, or your chatbot's logs. It may be zipped."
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
        help_text=_("The two can differ widely. Once there are results, it is changed only in Settings."),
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
            **{name: table.get(name, "") for name in ("kind", "sheet")},
            **{f"column_{field}": header for field, header in table.get("columns", {}).items()},
            "encoding": reading.encoding,
            **({} if table else {"kind": "logs" if kind == "logs" else reading.kind}),
            "scoring": upload.found.get("scoring") or upload.choices.get("scoring", ""),
            "last_turn_is_answer": reading.last_turn_is_answer,
        }
        if kind == "results" and not initial.get("run"):
            initial["run"] = loader.run_name_from(upload.name)
        super().__init__(data, project=upload.member.project, initial=initial)
        if not table:  # any other JSON says by its own fields what it is
            offer(
                self,
                "kind",
                [("", _("Not known")), ("cases", _("Cases or results")), ("logs", KINDS["logs"])],
            )
        sheets = [name for name in table.get("sheets", ()) if name]
        offer(self, "sheet", [("", _("Not chosen")), *((name, name) for name in sheets)])
        offer(self, "encoding", {"": _("Automatic"), **{k: v for k, v in formats.ENCODINGS.items() if k}})
        headers = [("", _("None")), *((header, header) for header in table.get("headers", ()) if header)]
        for field in formats.TABLES.get(table.get("kind", ""), ()):
            label = field.replace("_", " ").capitalize()
            self.fields[f"column_{field}"] = forms.ChoiceField(label=label, choices=headers, required=False)
        self.names = NAMES.get(kind, ())
        self.has_labels = kind in ("cases", "results", "logs")
        wanted = {
            **{name: name in self.names for name in NAMES["grades"]},
            "kind": table or kind in ("", "cases", "logs") or reading.kind,
            "as_rubrics": kind == "criteria",
            "scoring": initial["scoring"],
            "sheet": len(sheets) > 1,
            "encoding": table and not sheets,
            "last_turn_is_answer": kind in ("", "cases", "logs") or reading.last_turn_is_answer,
        }
        for name in (name for name, is_wanted in wanted.items() if not is_wanted):
            del self.fields[name]

    def groups(self) -> dict[str, list[forms.BoundField]]:
        return {
            "names": [self[name] for name in (*self.names, "as_rubrics") if name in self.fields],
            "table": [self[name] for name in ("kind", "sheet", "encoding") if name in self.fields],
            "columns": [self[name] for name in self.fields if name.startswith("column_")],
        }

    def choices(self) -> Json:
        """What was only recognised is not recorded as chosen, so that it can be recognised afresh."""
        data, before = self.cleaned_data, self.upload.reading
        changed = {name: data[name] for name in self.changed_data}
        columns = {**before.columns}
        columns |= {
            name.removeprefix("column_"): v for name, v in changed.items() if name.startswith("column_")
        }
        is_another_table = changed.keys() & {"kind", "sheet", "encoding"}
        reading = {
            **{name: changed.get(name, getattr(before, name)) for name in ("kind", "sheet", "encoding")},
            "last_turn_is_answer": data.get("last_turn_is_answer", False),
            "columns": {} if is_another_table else {field: name for field, name in columns.items() if name},
        }
        if "last_turn_is_answer" in changed and reading["kind"] == "logs" and "kind" not in changed:
            reading["kind"] = ""
        return {
            **{name: value for name, value in self.upload.choices.items() if name != "as_rubrics"},
            **{name: data[name] for name in self.names},
            "reading": reading,
            **({"as_rubrics": True} if data.get("as_rubrics") else {}),
            "scoring": changed.get("scoring") or self.upload.choices.get("scoring", ""),
            "labels": {name: data[name] for name in LabelsForm.base_fields},
        }
