"""A row of a table of people, read into a member by django-import-export."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.translation import gettext as _
from import_export.fields import Field
from import_export.resources import ModelResource
from import_export.widgets import Widget

from benchmark.formats.fields import LANGUAGE
from benchmark.formats.tabular.tables import Row, plain
from benchmark.notices import some_of
from reviewer.projects import members, taxonomy
from reviewer.projects.models import WORKERS, Member, Project, Role


class Cell(Widget):
    """Reads a cell as every table here is read. The library's own widgets would take "maybe" for no."""

    def __init__(self, read: Callable[[Row], Any]) -> None:
        self.read = read

    def clean(self, value: Any, row: Any = None, **kwargs: Any) -> Any:
        return self.read(kwargs["table_row"])


class MemberResource(ModelResource):
    """For one table, since it remembers the addresses that it has read."""

    invited_name = Field("invited_name", "name", Cell(partial(Row.text, field="name", limit=150)))
    verified = Field("verified", widget=Cell(partial(Row.flag, field="verified")))

    class Meta:
        model = Member
        fields = ("email", "invited_name", "roles", *members.PROFILE, "verified")

    @classmethod
    def field_from_django_field(cls, field_name: str, django_field: Any, readonly: bool) -> Field:
        """The model says what kind of value a column holds, and how long it may be."""
        readers = {"BooleanField": Row.flag, "DateField": Row.date}
        read = readers.get(django_field.get_internal_type(), partial(Row.text, limit=django_field.max_length))
        return Field(field_name, field_name, Cell(partial(read, field=field_name)))

    def __init__(self, project: Project) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.places: dict[str, str] = {}  # of each address
        self.fields["email"].widget = Cell(self._email)
        for name, options in (
            ("roles", {role.value: str(role.label) for role in Role}),
            ("languages", {code: taxonomy.language_name(code) for code in taxonomy.known_languages()}),
            ("subspecialties", dict(taxonomy.choices(project, "theme"))),
        ):
            self.fields[name].widget = Cell(partial(_chosen, field=name, options=options))

    def read(self, row: Row) -> Member:
        """Raises a `ValidationError` with the problem of each of the row's cells."""
        person = Member()
        cells = {field.column_name: row.cells.get(field.column_name, "") for field in self.fields.values()}
        self.import_instance(person, cells, table_row=row)  # type: ignore[no-untyped-call]
        return person

    def import_field(
        self, field: Field, instance: Member, row: Any, is_m2m: bool = False, **kwargs: Any
    ) -> None:
        super().import_field(field, instance, row, is_m2m, **kwargs)  # type: ignore[no-untyped-call]
        if field.attribute == "roles":
            instance.roles = instance.roles or [Role.EXPERT]
        if field.attribute == "languages" and set(WORKERS) & set(instance.roles) and not instance.languages:
            kwargs["table_row"].refuse(
                "languages", _("give at least one, so that cases can be sent to them.")
            )

    def _email(self, row: Row) -> str:
        email = row.text("email", 254).lower()
        try:
            validate_email(email)
        except ValidationError:
            row.refuse("email", _("“%(text)s” is not an e-mail address.") % {"text": email})
        if (first := self.places.setdefault(email, row.place)) != row.place:
            row.refuse("email", _("this address is also in %(place)s.") % {"place": first.lower()})
        return email


def _chosen(row: Row, field: str, options: Mapping[str, str]) -> list[str]:
    """`options` maps keys to labels, and either may be typed."""
    known = {plain(word): key for key, label in options.items() for word in (label, key)}
    found = []
    for item in row.items(field):
        word = plain(item)
        if field == "languages" and LANGUAGE.fullmatch(code := item.lower().replace("_", "-")):
            word = taxonomy.base_language(code)
        if word not in known:
            listed = some_of(options.values())
            if field == "languages":
                listed = _("the English names and two-letter codes of languages")
            row.refuse(field, _("“%(item)s” is not one of: %(options)s.") % {"item": item, "options": listed})
        found.append(known[word])
    return list(dict.fromkeys(found))
