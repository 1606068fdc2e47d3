from collections.abc import Iterable

from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Role
from reviewer.projects.web.pages import url
from reviewer.work.content import FormContent, FormKind
from reviewer.work.models import Assignment


class Checking(FormKind):
    """Its slot's subject is the case.

    It names no `feature`: only a check can move a written case on, so checks go on while the study is off.
    """

    key = "check_case"
    label = _("Check a conversation")
    role = Role.EXPERT
    precedence = 3
    doubts_labels = True

    def typed_text(self, assignment: Assignment) -> Iterable[str]:
        given = {message["content"] for message in assignment.case.current_version().messages}
        fields = FormContent.read(assignment.content).fields
        typed = (text for name, text in fields.items() if name.startswith(("message-", "comment")))
        return [text for text in typed if text not in given]

    def record_url(self, assignment: Assignment) -> str:
        return url(assignment.member, "case_checked", assignment.id)


CHECK = Checking()
