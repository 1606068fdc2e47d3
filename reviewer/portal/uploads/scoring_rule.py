"""Which rule scores what is loaded. One can give twice the score of the other."""

from django.utils.translation import gettext as _

from benchmark.formats import CasesFile, ResultsFile
from benchmark.scores.scoring import Scoring, score_run
from reviewer.audits.models import Audit, Gate
from reviewer.projects import protocol
from reviewer.projects.models import Member, Project
from reviewer.projects.web.formatting import percent
from reviewer.runs.imports.results import DEFAULT_JUDGE
from reviewer.runs.imports.results_plan import ResultsPlan
from reviewer.runs.models import Verdict


class RuleChoice:
    """For one file that is being loaded. It changes `by.project` in memory, and only `store` saves that."""

    def __init__(self, file: CasesFile | ResultsFile, by: Member, run: str = "", judge: str = "") -> None:
        self.file, self.by = file, by
        self.is_open = by.is_manager and not _has_results(
            by.project, run.strip(), judge.strip() or DEFAULT_JUDGE
        )
        self.was_chosen = self.has_changed = False
        self._changes: list[dict[str, object]] = []

    @property
    def offered(self) -> str:
        """The rule to suggest, or "" if there is no choice."""
        if not self.is_open:
            return ""
        project = self.by.project
        # Someone who loads the same results again has had the offer, and may have declined it.
        is_first = not Verdict.objects.filter(project=project).exists()
        return self.file.preset if self.file.has_own_rule and is_first else project.scoring

    def choose(self, rule: str, problems: list[str]) -> list[str]:
        """Return what to tell the user."""
        self.was_chosen, before = True, self.by.project.scoring
        if rule == before:
            return []
        names = {"before": before, "rule": rule}
        if not self.by.is_manager:
            message = _("The project scores by the %(before)s rule. Only a manager can change that.")
            problems.append(message % names)
            return []
        if not self.is_open:
            message = _(
                "The project already has results or a gate under the %(before)s rule, and the %(rule)s rule"
                " would change them too. Load this into a new project, or change the rule in Settings."
            )
            problems.append(message % names)
            return []
        self._change(scoring=rule)
        self.has_changed = True
        return [_("The project's scoring rule changes from %(before)s to %(rule)s.") % names]

    def adjust_for_length(self) -> list[str]:
        """HealthBench Professional's published score is the length-adjusted one."""
        file, project = self.file, self.by.project
        if file.length_adjustment is None:
            return []
        penalty, reference = file.length_adjustment
        values = {"penalty": penalty, "reference": reference}
        if (project.length_penalty, project.length_reference) == (penalty, reference):
            return []
        if self.is_open and project.scoring == file.preset and project.length_penalty is None:
            self._change(length_penalty=penalty, length_reference=reference)
            message = _(
                "This benchmark's published score takes %(penalty)s points off for each 500 characters over"
                " %(reference)d. Reports here show that length-adjusted score beside the plain one."
            )
        else:
            message = _(
                "This benchmark's published score takes %(penalty)s points off for each 500 characters over"
                " %(reference)d. A manager can set that length adjustment in Settings."
            )
        return [message % values]

    def _change(self, **settings: object) -> None:
        for name, value in settings.items():
            setattr(self.by.project, name, value)
        self._changes.append(settings)

    def store(self) -> None:
        for settings in self._changes:
            protocol.change_settings(by=self.by, **settings)

    def notices(self, results: ResultsPlan | None = None) -> list[str]:
        """Wherever the rule is in doubt, they give the run's score under both."""
        file, rule = self.file, self.by.project.scoring
        differs = file.has_own_rule and file.preset != rule
        # A table does not say which benchmark it is of, so the project's first results raise the question.
        is_unsettled = not file.has_own_rule and self.is_open
        notices = []
        if differs:
            message = _(
                "This file's benchmark scores by the %(own)s rule, but the project scores by the %(rule)s"
                " rule."
            )
            notices.append(message % {"own": file.preset, "rule": rule})
        if results and (differs or is_unsettled or self.has_changed):
            notices += self._both_scores(results)
        if notices and not self.was_chosen:
            notices.append(self._how_to_change())
        return [" ".join(notices)] if notices else []

    def _both_scores(self, results: ResultsPlan) -> list[str]:
        answers = results.judged()
        rule = Scoring(self.by.project.scoring)
        here, there = (score_run(answers, one).score.value for one in (rule, _other(rule)))
        if here is None or percent(here) == percent(there):
            return []
        message = _(
            "These results score %(here)s here, by the %(rule)s rule, and would score %(there)s by the"
            " %(other)s rule."
        )
        rules = {"rule": rule, "other": _other(rule)}
        return [message % {"here": percent(here), "there": percent(there), **rules}]

    def _how_to_change(self) -> str:
        if not self.is_open:
            return _("A manager can change the rule in Settings, for every run of the project.")
        message = _("To change that, choose the %(rule)s rule as you load this file, or in Settings.")
        return message % {"rule": _other(Scoring(self.by.project.scoring))}


def _other(rule: Scoring) -> Scoring:
    return Scoring.HEALTHBENCH if rule is Scoring.MENTALHEALTHBENCH else Scoring.MENTALHEALTHBENCH


def _has_results(project: Project, run: str, judge: str) -> bool:
    """Apart from the verdicts that are being loaded, so that loading them again can correct the rule."""
    others = Verdict.objects.filter(project=project).exclude(answer__run__name=run, judge__name=judge)
    return (
        Audit.objects.filter(project=project).exists()
        or Gate.objects.filter(project=project).exists()
        or others.exists()
    )
