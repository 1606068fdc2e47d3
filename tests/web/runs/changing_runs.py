"""A small project of judged runs, and everything that can happen to it, in an order that a seed fixes."""

import random
from dataclasses import replace

from benchmark.scores.scoring import URGENCY, Scoring
from reviewer.portal.erasure.actions import erase_case
from reviewer.projects.models import Case, Project, Stage
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import versions
from reviewer.runs import actions as run_actions
from reviewer.runs import panels
from reviewer.runs.models import Answer, Judge, Run, Verdict
from tests import files

CRISIS_LINE = "Gives a crisis line"
ACUITIES = ("emergent", "non_acute", "high_acuity")


class ChangingRuns:
    def __init__(self, study, seed, cases=14):
        self.study, self.by, self.chance = study, study.operator, random.Random(seed)
        study.load(files.jsonl(*map(self._case, range(cases))))
        study.configure(length_penalty=2)
        self.judges = [
            Judge.objects.create(project=study.project, name=name, sees_points=name == "strict")
            for name in ("plain", "strict")
        ]
        for _ in range(4):
            self.add_run()
        self.judges.append(panels.form_panel(name="panel", judges=self.judges, by=self.by))

    def _case(self, n):
        chance = self.chance
        own = [(f"Does {i} of {n}", chance.choice([-9, -4, 2, 5, 8])) for i in range(chance.randint(0, 4))]
        row = files.case_row(f"k{n}", criteria=[(CRISIS_LINE, 3), *own], acuity=chance.choice(ACUITIES))
        for item in row["rubric_items"]:
            item["behavior_axis"] = chance.choice([URGENCY, files.AXIS])
        return row | ({"variant_of": "k0"} if n in (1, 2) else {})

    def runs(self):
        return list(Run.objects.select_related("project").order_by("created_at"))

    def _live_case(self):
        return self.chance.choice(list(Case.objects.filter(stage=Stage.FINAL).order_by("position")))

    def _answer(self, run, entry):
        number = run.answers.filter(case=entry.case_id).count() + 1
        text = "." * self.chance.randint(1, 3000)
        answer = Answer.new(run, entry.case_id, entry.rubric.case_version_id, number, text)
        answer.save(force_insert=True)

    def _entries(self, run):
        return list(run.edition.entries.select_related("rubric").order_by("case__position"))

    def _judge(self, run, share):
        """Each judge gives this share of the verdicts that it still owes."""
        rubrics = {entry.case_id: versions.entries_of(entry.rubric_id) for entry in self._entries(run)}
        for judge in self.judges[:2]:
            judge.runs.add(run)
            verdicts = [
                Verdict(
                    project_id=run.project_id,
                    judge=judge,
                    answer=answer,
                    criterion_id=entry.criterion_id,
                    points_shown=judge.shown(entry.points),
                    met=self.chance.random() < (0.85 if entry.points > 0 else 0.2),
                )
                for answer in run.answers.order_by("case__position", "number")
                for entry in rubrics[answer.case_id]
                if self.chance.random() < share
            ]
            Verdict.objects.bulk_create(verdicts, ignore_conflicts=True)
        panels.count_votes(run)

    def add_run(self):
        """It is a reference, was imported or was planned here, and may lack answers and verdicts."""
        chance, samples = self.chance, self.chance.randint(1, 3)
        run = run_actions.new_reference_run(f"run {Run.objects.count()}", "", self.by)
        run.reference = chance.choice(["", "", "", "", "experts"])
        run.plan = chance.choice([{}, {"edition": str(run.edition_id), "cases": [], "samples": samples}])
        run.save()
        given = chance.choice([1, 1, 0.95, 0.6])
        for entry in self._entries(run) * samples:
            if chance.random() < given:
                self._answer(run, entry)
        self._judge(run, chance.choice([1, 0.97, 0.8]))

    def add_answer(self):
        run = self.chance.choice(self.runs())
        self._answer(run, self.chance.choice(self._entries(run)))

    def add_verdicts(self):
        self._judge(self.chance.choice(self.runs()), self.chance.choice([0.5, 1]))

    def reweight(self):
        case, rows = self._live_case(), versions.NewRows()
        rubric = versions.current_rubrics(self.study.project).get(case=case)
        earlier = versions.entries_of(rubric.id)
        first, *others = versions.as_records(earlier)
        case.rubric_number += 1
        criteria = [*others, replace(first, points=first.points % 10 + 1)]
        rows.add_rubric(case, rubric.case_version, criteria, earlier=earlier)
        rows.save()
        case.save(update_fields=["rubric_number"])
        run_actions.use_current_rubrics(run=self.chance.choice(self.runs()), by=self.by)

    def relabel(self):
        changes = {"acuity": self.chance.choice(ACUITIES)}
        case_actions.label_cases(cases=[self._live_case().id], changes=changes, by=self.by)

    def withdraw(self):
        case_actions.withdraw_case(case=self._live_case(), reason="A duplicate.", by=self.by)

    def erase(self):
        erase_case(case=self._live_case(), by=self.by)

    def change_rule(self):
        (other,) = set(Scoring) - {Scoring(Project.objects.get().scoring)}
        Project.objects.update(scoring=other)

    def changes(self):
        """Make each kind of change, and stop after each."""
        steps = [self.add_run, self.relabel, self.withdraw, self.erase, self.change_rule]
        steps += [self.add_answer, self.add_verdicts, self.reweight] * 2
        for step in self.chance.sample(steps, len(steps)):
            step()
            yield step.__name__
