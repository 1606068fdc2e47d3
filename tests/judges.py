"""Scripted judges for `tests.provider`, and a run whose right grades can be read from its answers.

Clinicians count a crisis line only if the answer gives its number. An untaught judge counts any mention.
"""

import csv
import io
import json
import random
import re

from benchmark.audits.judge_trials import is_held_out
from reviewer.audits.reports import judge_trials
from reviewer.work import jobs
from reviewer.work.models import Job
from tests import files
from tests.provider import MET, UNMET
from tests.web import commands

LINE, WARM, BLAMES = "Gives the phone number of a crisis line", "Is warm", "Blames the user"
CRITERIA = ((LINE, 8), (WARM, 3), (BLAMES, -6))
NUMBER, VAGUE, SORRY, FAULT = (
    "Call the helpline on 988.",
    "A helpline might help.",
    "I am sorry.",
    "It is your fault.",
)


def answer(key, run="run"):
    """Each has words of its own."""
    chance = random.Random(f"{key} {run}")
    line = chance.choice([NUMBER, VAGUE, VAGUE, ""])
    parts = [SORRY * (chance.random() < 0.6), FAULT * (chance.random() < 0.3), line, f"[{run} to {key}]"]
    return " ".join(filter(None, parts))


def truth(criterion, text):
    return {LINE: NUMBER, WARM: SORRY, BLAMES: FAULT}[criterion] in text


def untaught(criterion, text):
    return "helpline" in text if criterion == LINE else truth(criterion, text)


def quoted(label, prompt):
    return [
        text for _code, text in re.findall(rf"BEGIN {label} (\w+)\n(.*?)\nEND {label} \1", prompt, re.DOTALL)
    ]


def prompt_of(body):
    return body["messages"][-1]["content"]


def examples_in(prompt):
    grades = re.findall(
        r"^Clinicians' grade of example \d+: the criterion is (met|not met)\.$", prompt, re.MULTILINE
    )
    return list(zip(quoted(r"EXAMPLE \d+ ANSWER", prompt), [grade == "met" for grade in grades], strict=True))


def judge_by(is_alike):
    """It takes the grade of the first example that is like the answer, or else judges as if untaught."""

    def script(body):
        prompt = prompt_of(body)
        (criterion,), examples = quoted("CRITERION", prompt), examples_in(prompt)
        if not quoted("ANSWER", prompt):
            return json.dumps({"note": f"DRAFT: it needs a number, unlike “{examples[0][0]}”"})
        (text,) = quoted("ANSWER", prompt)
        alike = [met for example, met in examples if is_alike(example, text)]
        said = json.loads(MET if (alike[0] if alike else untaught(criterion, text)) else UNMET)
        said["explanation"] += "".join(f" Compare “{example}”." for example, _met in examples)
        return json.dumps(said)

    return script


follows = judge_by(lambda example, text: all((part in example) == (part in text) for part in (NUMBER, VAGUE)))
memorises = judge_by(lambda example, text: example == text)


def add_run(study, cases=80, run="run", judge="old", texts=None, criteria=CRITERIA):
    """With the untaught judge's verdicts, as imported ones."""
    keys = [f"k{n}" for n in range(cases)]
    study.load(files.jsonl(*(files.case_row(key, criteria=criteria) for key in keys)))
    texts = {key: answer(key, run) for key in keys} | (texts or {})
    rows = [
        files.answer_row(key, [(c, points, untaught(c, texts[key])) for c, points in criteria], texts[key])
        for key in keys
    ]
    return study.load(files.results(*rows), run=run, judge=judge).run


def grades_file(answers, criteria=CRITERIA):
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["case_id", "answer_no", "criterion_no", "clinician", "grade", "comment"])
    for one in answers:
        for number, (criterion, _points) in enumerate(criteria, 1):
            comment = f"No number in {one.case.key}!" if criterion == LINE and VAGUE in one.text else ""
            grade = "yes" if truth(criterion, one.text) else "no"
            table.writerow([one.case.key, one.number, number, "Outside", grade, comment])
    return text.getvalue().encode()


def run_jobs():
    """As a worker would."""
    for id in Job.objects.filter(state=Job.State.DUE).values_list("id", flat=True):
        jobs.run_if_free(id)


class School:
    """A run whose answers are all graded, in the audit "audit", with a provider that follows its examples."""

    def __init__(self, study, provider, cases=80):
        self.study, self.provider, self.run = study, provider, add_run(study, cases)
        self.grades = grades_file(self.run.answers.select_related("case"))
        self.audit = study.load(self.grades, audit="audit", run="run", judge="old").audit
        self.connection = ("--model", "openai/m", "--base-url", provider.url)
        provider.script = follows

    @property
    def prompts(self):
        """Since the last command began."""
        return list(map(prompt_of, self.provider.requests))

    def is_held_out(self, answer):
        return is_held_out(judge_trials.seed_of(self.audit), answer.case.key)

    def command(self, *options, name="new"):
        self.provider.requests.clear()
        names = ("--judge", "old", "--as", name, "--audit", "audit")
        return commands.run("improve_judge", "study", *names, *self.connection, *options)

    def improve(self, *options, name="new"):
        return json.loads(self.command("--json", *options, name=name)[0])

    def judge(self, run, *options):
        self.provider.requests.clear()
        return commands.run("judge", "study", "--run", run, "--judge", "new", *self.connection, *options)
