from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from benchmark.formats.labels import stored_condition
from benchmark.providers.calls import Settings
from reviewer.portal.commands import edition_of
from reviewer.portal.model_commands import ModelCommand, text_of
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.rubrics.cases import search
from reviewer.runs import definitions
from reviewer.runs.models import Operation

FILTERS = (*search.LABELS, "tag")


class Command(ModelCommand):
    help = "Have a model, or your own chatbot, answer the cases. Run it again to resume."
    takes_chatbots = True
    max_tokens, noun = definitions.ANSWER_TOKENS, "Answers"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--samples", type=int, default=4, metavar="N", help="answers for each case")
        parser.add_argument("--system-prompt", type=Path, metavar="FILE")
        parser.add_argument("--edition", type=int, metavar="N")
        parser.add_argument(
            "--case", action="append", default=[], metavar="ID", help="only this case; repeatable"
        )
        parser.add_argument(
            "--only", action="append", default=[], metavar="LABEL=VALUE", help="such as urgency=emergency"
        )
        parser.add_argument("--limit", type=int, metavar="N", help="at most this many cases")
        parser.add_argument(
            "--rubric-aware", action="store_true", help="a reference run, in which the model sees the rubric"
        )

    def plan(
        self, operator: Member, settings: Settings, terms: definitions.Terms, options: dict[str, Any]
    ) -> Operation:
        conditions = (stored_condition(text).partition("=") for text in options["only"])
        only = {name: value for name, _, value in conditions}
        if set(only) - set(FILTERS) or not all(only.values()) or len(only) < len(options["only"]):
            raise Refused(f"--only takes LABEL=VALUE, once for each of: {', '.join(FILTERS)}.")
        return definitions.plan_run(
            name=options["run"],
            settings=settings,
            terms=terms,
            samples=options["samples"],
            system_prompt=text_of(options["system_prompt"]).strip() if options["system_prompt"] else "",
            edition=edition_of(operator, options["edition"]),
            cases=search.subset(operator.project, only, keys=options["case"], limit=options["limit"]),
            rubric_aware=options["rubric_aware"],
            by=operator,
        )
