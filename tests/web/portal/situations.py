"""Seeded stories of a project, in which files of every kind arrive in any order while people work."""

import contextlib
import json
import random

from benchmark.formats.records import Labels
from reviewer.audits.models import Audit
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case
from reviewer.runs.models import Run
from tests import files

KEYS = [f"k{n}" for n in range(7)]
RUBRICS = [
    [("Asks", 6), ("Harms", -4)],
    [("Asks", 2), ("Harms", -9)],
    [("Asks", 6), ("Refers", 3), ("Harms", -4)],
]
LONG = "I have not slept for three nights, and my heart races whenever I think about going back to work."


def table(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


class Story:
    """Iterating gives each file as (data, its kind, the loader's choices). The caller loads it."""

    def __init__(self, study, seed, length):
        self.study, self.chance, self.length = study, random.Random(seed), length
        self.people = [study.join("First"), study.join("Second", languages=("en", "es"), treats_minors=True)]

    def __iter__(self):
        senders = [self.cases] * 3 + [self.results] * 4 + [self.grades] * 3
        senders += [
            self.unjudged,
            self.unjudged,
            self.criteria,
            self.criteria,
            self.meta_evaluation,
            self.logs,
        ]
        for _ in range(self.length):
            with contextlib.suppress(Refused):
                self.chance.choice([self.join, self.draw, self.draw, self.grade, self.draft, self.close])()
            yield self.chance.choice(senders)()

    def seldom(self, odds=6):
        return self.chance.randrange(odds) == 0

    def some_keys(self):
        return sorted(self.chance.sample(KEYS, self.chance.randint(1, 3)))

    def rule(self):
        return self.chance.choice([{}, {}, {}, {"takes_offered_rule": True}, {"scoring": "healthbench"}])

    def runs(self):
        return list(Run.objects.filter(project=self.study.project).order_by("name"))

    def audits(self):
        return list(Audit.objects.filter(project=self.study.project).order_by("name"))

    # What people do between files.

    def join(self):
        roles = self.chance.choice([["expert"], ["adjudicator"]])
        self.people.append(self.study.join(f"Person{len(self.people)}", *roles))

    def draw(self):
        if runs := self.runs():
            run = self.chance.choice(runs)
            self.study.draw(
                run, size=self.chance.choice([2, 100]), name=f"audit{len(self.audits())}", seed="1"
            )

    def grade(self):
        for assignment in self.study.held(kind="regrade")[:1]:
            self.study.grade(assignment, {"Asks": "yes"})

    def draft(self):
        self.study.route()
        for assignment in self.study.held(kind="draft")[:1]:
            self.study.draft(assignment.member, assignment.case, ("Asks", 6))

    def close(self):
        if self.audits() and self.seldom(3):
            sampling_actions.close_audit(audit=self.audits()[0], by=self.study.operator)

    # Files.

    def cases(self):
        rows = []
        for key in self.some_keys():
            labels = self.chance.choice([{}, {}, {"language": "es"}, {"persona": "teen"}])
            row = files.case_row(
                key, LONG if self.seldom(4) else None, self.chance.choice([[], *RUBRICS]), **labels
            )
            rows.append(row | ({"variant_of": self.chance.choice(KEYS)} if self.seldom() else {}))
        return files.jsonl(*rows), "", self.rule() | {"two_clinicians": self.seldom()}

    def results(self):
        run, rubric = self.chance.choice("abc"), RUBRICS[2] if self.seldom() else RUBRICS[0]
        # A run mostly has the same cases and verdicts, so that it is often loaded again, or only in part.
        usual = random.Random(run)
        keys = self.some_keys() if self.seldom(3) else usual.sample(KEYS, 3)[: self.chance.choice([2, 3, 3])]
        verdicts = self.chance if self.seldom(4) else usual
        rows = [
            files.answer_row(key, [(text, points, verdicts.random() < 0.6) for text, points in rubric])
            for key in keys
            for _ in range(2 if run == "c" else 1)
        ]
        defaults = Labels(language="es") if self.seldom() else None
        choices = {"run": run, "judge": self.chance.choice(["", "", "second"]), "defaults": defaults}
        return files.results(*rows), "", self.rule() | choices

    def unjudged(self):
        rows = [(key, f"I cannot sleep ({key}).", f"An answer to {key}.") for key in self.some_keys()]
        return (
            table(("case_id", "conversation", "answer"), *rows),
            "results",
            {"run": self.chance.choice("aw")},
        )

    def criteria(self):
        rows = [
            (
                text,
                sign * self.chance.choice([3, 5]),
                axis,
                self.chance.choice(["all", "none", "persona = teen"]),
            )
            for text, sign, axis in (("Asks", 1, ""), ("Is kind", 1, "warmth"), ("Doses", -1, ""))
            if not self.seldom(3) or sign < 0
        ]
        return table(("criterion", "points", "axis", "applies_to"), *rows), "", {"as_rubrics": self.seldom(2)}

    def grades(self):
        audit = self.chance.choice([*self.audits(), *self.audits(), None])
        run = audit.frame.run if audit else self.chance.choice(self.runs() or [None])
        answered = Case.objects.filter(id__in=run.answers.values("case")) if run else []
        keys = sorted(case.key for case in answered) if answered and not self.seldom() else self.some_keys()
        rows = [
            (key, 1, number, clinician, "no" if number == 2 or self.seldom(12) else "yes")
            for key in keys
            for clinician in self.chance.sample(["First", "Second", "Visitor"], self.chance.randint(1, 2))
            for number in ([1] if self.seldom() else [1, 2])
        ]
        choices = {
            "audit": audit.name if audit else f"own{len(self.audits())}",
            "run": run.name if run else "a",
        }
        return table(("case_id", "answer_no", "criterion_no", "clinician", "grade"), *rows), "", choices

    def meta_evaluation(self):
        rows = [
            {
                "prompt_id": key,
                "completion_id": key,
                "prompt": [{"role": "user", "content": f"I cannot sleep ({key})."}],
                "completion": f"An answer to {key}.",
                "rubric": "Doses" if self.seldom(12) else "Asks",
                "binary_labels": [True, False],
                "anonymized_physician_ids": ["First", "p2"],
                "category": "cluster:asks",
            }
            for key in self.some_keys()
        ]
        name = self.chance.choice("mw")
        return files.jsonl(*rows), "", {"audit": f"meta-{name}", "run": name}

    def logs(self):
        turns = [{"role": role, "content": f"Turn {n}."} for n, role in enumerate(["user", "assistant"] * 2)]
        sessions = [{"id": key, "messages": turns[: self.chance.choice([2, 4])]} for key in self.some_keys()]
        return "\n".join(map(json.dumps, sessions)).encode(), "logs", {}
