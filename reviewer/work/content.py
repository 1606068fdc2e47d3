"""The shape of what a work page sends."""

from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from django.utils.translation import gettext as _
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from benchmark.formats.fields import UNSTORABLE
from reviewer.projects.errors import Refused
from reviewer.work.kinds import Json, Kind
from reviewer.work.models import Assignment

MAX_TEXT = 10_000
MAX_FIELDS = 20_000  # as many as a request may have. Each criterion takes up to three.
C = TypeVar("C", bound="Content")


def _storable(value: Any) -> Any:
    # Half an emoji can arrive mid-keystroke, and must not make a whole autosave fail.
    return UNSTORABLE.sub("\ufffd", value).replace("\r\n", "\n") if isinstance(value, str) else value


Text = Annotated[str, Field(max_length=MAX_TEXT), BeforeValidator(_storable)]
Key = Annotated[str, Field(max_length=100), BeforeValidator(_storable)]


class Content(BaseModel):
    model_config = ConfigDict(extra="ignore")

    @classmethod
    def read(cls: type[C], value: object) -> C:
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            place = ", ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
            raise Refused(
                _("This cannot be saved (%(place)s): %(cause)s.") % {"place": place, "cause": first["msg"]}
            ) from None

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class FormContent(Content):
    """The fields of a plain form, by name."""

    fields: dict[Key, Text] = Field(default_factory=dict, max_length=MAX_FIELDS)


class FormKind(Kind):
    """Work that is done on a plain form. Its fields of free text have names that start with "comment"."""

    def clean(self, content: object) -> Json:
        return FormContent.read(content).stored()

    def typed_text(self, assignment: Assignment) -> Iterable[str]:
        fields = FormContent.read(assignment.content).fields
        return [text for name, text in fields.items() if name.startswith("comment")]
