from argparse import ArgumentParser
from typing import Any

from django.db.models import Q

from reviewer.portal.commands import ConsiliumCommand, operator_of
from reviewer.portal.erasure import actions as erasure_actions
from reviewer.portal.erasure import uploads, whole_project
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Member


class Command(ConsiliumCommand):
    help = "Erase a case's text, a former member's identity, or a whole project. It cannot be undone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("--case", metavar="ID", help="erase the text of the case with this id")
        what.add_argument(
            "--member",
            metavar="WHO",
            help="erase a person's identity, given by e-mail address, pseudonym or outside grader's name",
        )
        what.add_argument(
            "--everything",
            metavar="PROJECT",
            help="erase the whole project; give its short name again, to confirm",
        )

    def run(self, **options: Any) -> None:
        whole_project.finish_abandoned()
        operator = operator_of(options["project"])
        if options["everything"] is not None:
            erasure_actions.erase_project(slug=options["everything"], by=operator)
        elif (key := options["case"]) is not None:
            if not (case := Case.objects.filter(project=operator.project, key=key).first()):
                raise Refused(f"There is no case “{key}”.")
            senders = uploads.senders(operator.project)
            erasure_actions.erase_case(case=case, by=operator)
            if senders:
                self.warn([f"Files that were waiting to be loaded are discarded too: {senders}."])
        else:
            who = options["member"]
            named = (
                Q(email=who.lower()) | Q(pseudonym=who) | Q(status=Member.Status.OUTSIDE, invited_name=who)
            )
            if not who or not (member := Member.objects.filter(named, project=operator.project).first()):
                raise Refused(f"There is no member “{who}”.")
            erasure_actions.erase_member(member=member, by=operator)
        self.stdout.write("Erased. Earlier backups, exports and archives still hold it.")
