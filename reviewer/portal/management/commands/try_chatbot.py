from argparse import ArgumentParser
from pathlib import Path
from textwrap import indent
from typing import Any

from benchmark.providers.calls import storable
from benchmark.providers.chatbot.trial import MESSAGES, try_out
from reviewer.portal.commands import ConsiliumCommand
from reviewer.portal.model_commands import text_of
from reviewer.projects.errors import Refused
from reviewer.runs import chatbots


class Command(ConsiliumCommand):
    help = "Test a chatbot file: show what is sent and what is read, with secrets masked. Nothing is stored."
    prepares_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--message",
            action="append",
            metavar="TEXT",
            help="what the user says; repeat it for more turns in the same session",
        )

    def run(self, **options: Any) -> None:
        chatbot = chatbots.from_file(text_of(options["file"]))
        trial = try_out(chatbot, [storable(text) for text in options["message"] or MESSAGES])
        for step in trial.steps:
            for title, text in (("Sent", step.sent), ("Received", step.received), ("Read", step.read)):
                if text:
                    self.stdout.write(f"{title}:\n{indent(text, '    ')}\n\n")
        if trial.problem:
            raise Refused(trial.problem)
        self.stdout.write(f"It works. {chatbots.about_history(chatbot.definition)}")
