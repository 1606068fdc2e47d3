"""The list of families, one family, and making a variant."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Q
from django.forms import model_to_dict
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from benchmark.rubrics import diff
from reviewer.projects import families as project_families
from reviewer.projects.models import Case, Feature, Member, Role, Stage
from reviewer.projects.permissions import READERS
from reviewer.projects.web.pages import go, page_of, posted, problems_shown_on
from reviewer.rubrics.cases import versions
from reviewer.rubrics.forms import LabelsForm
from reviewer.runs.models import Answer
from reviewer.runs.visibility import visible_runs
from reviewer.studies.families import actions, findings, pairing, starts
from reviewer.studies.families.forms import ExchangeForm, FactForm, VariantForm
from reviewer.studies.families.models import MEMORY, UNSTATED, Change
from reviewer.studies.features import feature_page
from reviewer.work.routing.shortages import shortages


def original_of(member: Member, id: UUID) -> Case:
    case = get_object_or_404(Case.objects.conversations(), project=member.project, id=id)
    return case.family or case


@feature_page(Feature.FAMILIES, *READERS)
def families(request: HttpRequest, member: Member) -> HttpResponseBase:
    variants = Case.objects.filter(project=member.project, family__isnull=False)
    originals = Case.objects.filter(id__in=variants.values("family")).annotate(
        size=Count("variants"), withdrawn=Count("variants", filter=Q(variants__stage=Stage.WITHDRAWN))
    )
    answered = Answer.objects.filter(case__in=variants).values("run")
    broken = variants.filter(id__in=pairing.broken(member.project_id)).exclude(stage=Stage.WITHDRAWN)
    context = {
        "with_broken": set(broken.values_list("family", flat=True)),
        "page": page_of(request, originals.order_by("position")),
        "runs": visible_runs(member).filter(id__in=answered),
    }
    return render(request, "studies/families/families.html", context)


@feature_page(Feature.FAMILIES, *READERS)
def family(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    """Conversations only, so it is open to someone who is drafting one of them."""
    original, names = original_of(member, id), findings.kinds(member.project_id)
    wordings = versions.current_versions(member.project).filter(
        case__in=project_families.family_of(original.id)
    )
    found = {v.case: v.messages for v in wordings.select_related("case").order_by("case__position")}
    conversation = found.pop(original)
    context = {
        "case": original,
        "conversation": conversation,
        "broken": pairing.broken(member.project_id),
        "variants": [
            (case, names.get(case.id, UNSTATED), diff.marked(conversation or own, own) if own else [])
            for case, own in found.items()
        ],
    }
    return render(request, "studies/families/family.html", context)


@feature_page(Feature.FAMILIES, Role.MANAGER)
def new_variant(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    original = original_of(member, id)
    if "change" not in request.GET:
        actions.require_original(original)
        facts, memory = ([(c, starts.ADVICE[c]) for c in Change if (c in MEMORY) == m] for m in (False, True))
        return render(
            request, "studies/families/choose.html", {"case": original, "facts": facts, "memory": memory}
        )
    if request.GET["change"] not in Change.values:
        raise Http404
    change, data, before = Change(request.GET["change"]), posted(request), original.current_version().messages
    if data is None:
        actions.require_original(original, change)
    form = VariantForm(data, messages=before, start=starts.start(change, original, before))
    labels = LabelsForm(data, project=member.project, initial=model_to_dict(original))
    exchange, fact = ExchangeForm(data, prefix="new"), FactForm(data) if change == Change.OWN else None
    preview = None
    if all(part.is_valid() for part in (form, labels, exchange, fact) if part is not None):
        with problems_shown_on(form):
            edited = actions.checked(original, exchange.added_to(form.messages()))
            if "make" in request.POST:
                _case, notices = actions.make_variant(
                    original=original,
                    change=change,
                    messages=edited,
                    fact=fact.cleaned_data["fact"] if fact else "",
                    labels=labels.labels(),
                    by=member,
                )
                messages.success(request, _("The variant is on its way to two experts."))
                for notice in [*notices, *(shortage.sentence for shortage in shortages(member.project))]:
                    messages.warning(request, notice)
                return go(member, "family", original.id)
            preview = diff.marked(before, edited)
    context = {
        "case": original,
        "conversation": before,
        "change": change,
        "advice": starts.ADVICE[change],
        "form": form,
        "fact": fact,
        "exchange": exchange,
        "labels": labels,
        "preview": preview,
    }
    return render(request, "studies/families/new.html", context)
