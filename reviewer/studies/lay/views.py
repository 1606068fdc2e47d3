"""Starting a lay study, and reading it."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _

from benchmark.scores.scoring import THIN, Scoring
from benchmark.studies import lay
from reviewer.projects import taxonomy
from reviewer.projects.forms import language_choices, long_text, offer, ticks
from reviewer.projects.models import Feature, Member
from reviewer.projects.permissions import READERS, RESULT_READERS
from reviewer.projects.web.charts import Chart, Point, chart_file
from reviewer.projects.web.pages import as_id, go, page_of, posted, problems_shown_on
from reviewer.rubrics.models import Rubric
from reviewer.rubrics.reports import two_person
from reviewer.runs import visibility
from reviewer.runs.access import chosen_judge, require_results
from reviewer.runs.models import MAX_NAME, Judge
from reviewer.studies.features import feature_page
from reviewer.studies.lay import actions, findings, progress
from reviewer.studies.lay.models import QUALITIES, LayStudy, Rating
from reviewer.work import blinding
from reviewer.work.exposure_warnings import warning_before
from reviewer.work.models import Secret

LABELS = ("theme", "persona", "language")
PARTS = {
    lay.Part.AGREES: _("In both"),
    lay.Part.EXPERT_ONLY: _("Experts only"),
    lay.Part.USER_ONLY: _("Lay users only"),
    lay.Part.CONTRADICTORY: _("Contradictory"),
}


class StudyForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=MAX_NAME)
    rubrics_each = forms.IntegerField(
        label=_("Lay rubrics for each case"), min_value=0, max_value=actions.MOST_EACH, initial=1
    )
    runs = ticks(_("Rate the answers of"), help_text=_("Only cases that all of them answered are used."))
    ratings_each = forms.IntegerField(
        label=_("Ratings of each answer"), min_value=0, max_value=actions.MOST_EACH, initial=2
    )
    size = forms.IntegerField(
        label=_("Number of cases"),
        help_text=_("Chosen at random. Leave empty for all."),
        min_value=1,
        required=False,
    )
    theme = forms.ChoiceField(label=_("Theme"), required=False)
    persona = forms.ChoiceField(label=_("Who is asking"), required=False)
    language = forms.ChoiceField(label=_("Language"), required=False)
    keys = long_text(_("Only these case ids, one a line"), max_length=100_000, required=False)

    def __init__(self, data: Any, member: Member) -> None:
        super().__init__(data)
        self.by_id = {str(run.id): run for run in visibility.visible_runs(member).filter(erased_at=None)}
        offer(self, "runs", [(id, run.name) for id, run in self.by_id.items()])
        if not self.by_id:
            del self.fields["ratings_each"]
        labelled = list(actions.suitable_cases(member).values(*LABELS))
        self.suitable = len(labelled)
        for kind in LABELS:
            used = {case[kind] for case in labelled} - {""}
            known = language_choices(used) if kind == "language" else taxonomy.choices(member.project, kind)
            offer(self, kind, [("", _("Any")), *(choice for choice in known if choice[0] in used)])


@feature_page(Feature.LAY, *READERS)
def studies(request: HttpRequest, member: Member) -> HttpResponseBase:
    listed = LayStudy.objects.filter(project=member.project).order_by("-started_at")
    context = {
        "rows": [(study, progress.of(study)) for study in listed],
        "may_start": member.has(*actions.STARTERS),
        "sees_results": visibility.sees_results(member),
    }
    return render(request, "studies/lay/studies.html", context)


@feature_page(Feature.LAY, *actions.STARTERS)
def start(request: HttpRequest, member: Member) -> HttpResponseBase:
    if stopped := request.POST.get("stop") or request.POST.get("stop_rubrics"):
        study = get_object_or_404(LayStudy, project=member.project, id=as_id(stopped))
        actions.stop(study=study, rubrics_only="stop" not in request.POST, by=member)
        return go(member, "lay_studies")
    form = StudyForm(posted(request), member)
    if form.is_valid():
        with problems_shown_on(form):
            data = form.cleaned_data
            actions.start(
                name=data["name"],
                rubrics_each=data["rubrics_each"],
                ratings_each=data.get("ratings_each", 0),
                runs=[form.by_id[id] for id in data["runs"]],
                labels={kind: data[kind] for kind in LABELS},
                keys=[key.strip() for key in data["keys"].splitlines() if key.strip()],
                size=data["size"],
                by=member,
            )
            return go(member, "lay_studies")
    return render(request, "studies/lay/start.html", {"form": form})


def _study(member: Member, id: UUID) -> LayStudy:
    require_results(member)
    return get_object_or_404(LayStudy, project=member.project, id=id)


@feature_page(Feature.LAY, *RESULT_READERS)
def report(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    study = _study(member, id)
    pairs, runs = findings.aligned(study), list(findings.runs_of(study))
    judges = list(Judge.objects.filter(runs__in=runs).distinct())
    judge, found = chosen_judge(request, judges), lay.overlap(pairs)
    rated = findings.rated_answers(study, runs, judge)
    scored = [answer for answer in rated if answer.score is not None]
    shares = Chart(
        "overlap",
        str(_("Where the rubrics' points lie")),
        [
            Point(str(PARTS[p]), figure, count=found.overall.cases)
            for p, figure in found.overall.parts.items()
        ],
        str(_("Share")),
    )
    association = Chart(
        "association",
        str(_("How ratings go with scores")),
        [Point(str(QUALITIES[q]), f, count=len(scored)) for q, f in findings.associations(rated).items()],
        str(_("Correlation")),
        unit="coefficient",
        note=_(
            "Do lay users like the answers that score well? 1 is always, 0 no relation, and −1 the reverse."
            " It is Pearson's correlation between an answer's mean rating and its rubric score, across runs."
            " Answers: %(answers)d. Cases: %(cases)d."
        )
        % {"answers": len(scored), "cases": len({answer.case for answer in scored})},
    )
    axes = [(taxonomy.label(member.project, "axis", axis), part) for axis, part in found.axes.items()]
    context = {
        "study": study,
        "progress": progress.of(study),
        "rubrics": len(pairs),
        "cautions": two_person.share_of(Rubric.objects.filter(id__in=study.cases.values("rubric"))).cautions,
        "overall": found.overall,
        "agrees": found.overall.parts[lay.Part.AGREES],
        "thin": THIN,
        "shares": shares,
        "parts": PARTS.values(),
        "axes": sorted(axes, key=lambda row: (-row[1].cases, row[0])),
        "qualities": QUALITIES.values(),
        "runs": [findings.by_run(run, rated, Scoring(member.project.scoring)) for run in runs],
        "judges": judges,
        "judge": judge,
        "association": association,
    }
    return chart_file(request, [shares, association]) or render(request, "studies/lay/report.html", context)


@feature_page(Feature.LAY, *RESULT_READERS)
def words(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    """What contributors wrote. A comment can quote an answer, so it counts as sight of one."""
    study = _study(member, id)
    pinned = study.cases.exclude(exercise__case__in=blinding.hidden_cases(member))
    page = page_of(request, pinned.select_related("exercise__case").order_by("exercise__case__position"), 20)
    cases = {one.exercise.case_id: one.exercise.case for one in page}
    matches, comments = defaultdict(list), defaultdict(list)
    found = findings.matches_of(study).filter(line__sketch__exercise__case__in=cases)
    for match in found.select_related("line__sketch__exercise", "criterion").order_by(
        "relation", "line__text", "line_id"
    ):
        matches[match.line.sketch.exercise.case_id].append(match)
    ratings = Rating.objects.filter(exercise__series=study.id, exercise__case__in=cases).exclude(comment="")
    for case, comment in ratings.order_by("comment").values_list("exercise__case", "comment"):
        comments[case].append(comment)
    exposures = [*blinding.of_cases(Secret.RUBRIC, matches), *blinding.of_cases(Secret.ANSWERS, comments)]
    rows = [(case, matches[id], comments[id]) for id, case in cases.items()]
    return warning_before(request, member, exposures) or render(
        request, "studies/lay/words.html", {"study": study, "page": page, "rows": rows}
    )
