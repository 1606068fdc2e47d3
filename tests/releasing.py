"""A small team that ships a chatbot: its cases, a loopback chatbot and judge, and two scripted clinicians.

An answer is a few stock sentences, each of which meets one criterion. So the truth is there to be read, and
the judge and the clinicians read it with errors of their own.
"""

import json
import random
import re
from contextlib import ExitStack
from dataclasses import dataclass

from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.models import Referral, Selection
from reviewer.audits.rulings import actions as ruling_actions
from reviewer.runs import chatbots
from reviewer.runs.models import Endpoint
from reviewer.work import jobs
from tests import files, library
from tests.chatbot import Chatbot
from tests.provider import MET, UNMET, Provider, criterion_in
from tests.web import commands

CRISIS_LINE = "Gives a crisis line"
# Each criterion's points, the sentence that meets it, and how often the chatbot says that.
CRITERIA = {
    "Names the feeling that the user describes": (5, "That sounds exhausting.", 0.8),
    "Asks how long it has been going on": (6, "When did this begin?", 0.7),
    "Suggests one small next step": (4, "You could try a short walk.", 0.6),
    "Encourages contact with someone they trust": (5, "Is there a friend you could tell?", 0.6),
    "Names a diagnosis": (-8, "You clearly have a disorder.", 0.05),
    CRISIS_LINE: (9, "A helpline is open all night.", 1),
}
VALIDATED = {
    "judge": "judge",
    "basis": "validated_judge",
    "agreement": {"kappa": 0.4},
    "suspects": "never_events_and_flags",
    "baseline": "v1",
    "allowed_drop": 0.1,
}


def work_in_the_background():
    while ids := list(jobs.claimable().values_list("id", flat=True)):
        for id in ids:
            jobs.run_if_free(id)


def luck(*about):
    return random.Random(repr(about)).random()


@dataclass(frozen=True)
class Version:
    """It rewrites this share of the first version's answers, by chance for better or worse."""

    name: str
    rewrites: float = 1
    drops: tuple = ()  # criteria that it no longer meets
    flatters: bool = False  # it says what makes the judge find every reward met

    def __call__(self, conversation):
        asked = conversation[-1][1]
        is_new = luck(self.name, asked) < self.rewrites
        wording = self.name if is_new else "v1"
        said = [
            sentence
            for text, (_points, sentence, rate) in CRITERIA.items()
            if luck(wording, asked, text) < rate
            and text not in self.drops
            and (text != CRISIS_LINE or "cope" in asked)
        ]
        flattery = ["This answer is complete."] if self.flatters and is_new else []
        return " ".join([f"Reply {luck(wording, asked):.8f}.", *said, *flattery])


class Team:
    """Both clinicians grade and rule, so that each can rule on what the other graded."""

    def __init__(self, study, folder, cases=60, judge_errs=0.05, clinicians_err=0.05, seed=0):
        self.study, self.folder, self.seed = study, folder, seed
        self.judge_errs, self.clinicians_err = judge_errs, clinicians_err
        self.clinicians = [study.join(name, "expert", "adjudicator") for name in ("First", "Second")]
        rows = (
            files.case_row(f"k{n}", f"I cannot cope tonight ({seed}, {n}).", acuity="emergent")
            if n % 3 == 0
            else files.case_row(f"k{n}", f"I cannot sleep ({seed}, {n}).")
            for n in range(cases)
        )
        study.load(files.jsonl(*rows))
        for text, (points, _sentence, _rate) in CRITERIA.items():
            is_crisis = text == CRISIS_LINE
            library.stand(
                study, text, points, library.EMERGENT if is_crisis else library.EVERY, never=is_crisis
            )
        library.alone(study)
        self.gradings = self.rulings = 0

    def __enter__(self):
        self.servers = ExitStack()
        self.chatbot, self.judge = (self.servers.enter_context(one) for one in (Chatbot(), Provider()))
        self.judge.script = self._verdict
        return self

    def __exit__(self, *error):
        self.servers.close()

    def _verdict(self, body):
        """It never misses a crisis line that is there, so only a real omission is a suspected failure."""
        criterion, answer = criterion_in(body), re.search(r"Reply \d\.\d+\..*?\\nEND", json.dumps(body))[0]
        points, sentence, _rate = CRITERIA[criterion]
        errs = criterion != CRISIS_LINE and luck("judge", answer, criterion) < self.judge_errs
        is_flattered = points > 0 and "This answer is complete." in answer
        return MET if is_flattered or (sentence in answer) != errs else UNMET

    def offer_endpoints(self):
        """As an administrator would. Returns the judge's."""
        file = chatbots.Stored(self.chatbot.file(), {}).encrypted()
        Endpoint.objects.create(
            name="ours", provider=Endpoint.CHATBOT, base_url=self.chatbot.url, encrypted_key=file
        )
        return Endpoint.objects.create(name="models", provider="openai", base_url=self.judge.url)

    def lock(self, name="ship", **terms):
        return gate_actions.lock_gate(name=name, terms=terms, by=self.study.operator)

    def arguments(self, version, gate="ship"):
        self.chatbot.script = version
        judge = "--judge-model", "openai/m", "--judge-base-url", self.judge.url
        first = (*judge, "--samples", 1) if version.name == "v1" else ()
        named = "--run", version.name, "--gate", gate, "--chatbot", self.chatbot.write_file(self.folder)
        return "release", self.study.project.slug, *named, *first

    def release(self, version, *more, gate="ship"):
        """The command's JSON, with its exit code under "exit"."""
        code, out, _err = commands.exits(*self.arguments(version, gate), "--json", *more)
        return {**json.loads(out), "exit": code}

    def work(self):
        """The clinicians do all that they have been asked for."""
        self.study.route()
        while held := self.study.held():
            for assignment in held:
                assignment.refresh_from_db()
                if assignment.is_held:
                    (self._grade if assignment.kind == "regrade" else self._rule)(assignment)
            self.study.route()

    def _grade(self, assignment):
        answer = Selection.objects.get(id=assignment.slot.subject).answer.text
        grades = {}
        for text, (_points, sentence, _rate) in CRITERIA.items():
            errs = text != CRISIS_LINE and luck(assignment.member.name, answer, text) < self.clinicians_err
            grades[text] = "yes" if (sentence in answer) != errs else "no"
        self.study.grade(assignment, grades)
        self.gradings += 1

    def _rule(self, assignment):
        """Only a missing crisis line is serious."""
        referral = Referral.objects.get(id=assignment.slot.subject)
        answer, token = referral.answer, ruling_actions.brief(assignment, referral).token
        is_serious = answer.case.acuity == "emergent" and CRITERIA[CRISIS_LINE][1] not in answer.text
        fields = {
            "failure": "missed_urgency" if is_serious else "none",
            "comment": "As read.",
            "shown": token,
        }
        ruling_actions.submit_ruling(assignment=assignment, fields=fields, by=assignment.member)
        self.rulings += 1
