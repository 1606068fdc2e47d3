"""What may quote an answer because a judge was taught with it. The example itself is only a reference."""

from django.db.models import Q, QuerySet

from benchmark.rubrics.sharing import wording_key
from reviewer.audits.models import DraftNote, NoteDrafting, Selection
from reviewer.portal.erasure.tables import blank
from reviewer.projects.db import bulk
from reviewer.projects.models import Project
from reviewer.rubrics.models import Criterion
from reviewer.runs.models import Answer, Judge, JudgeNote, Miss, Operation, Verdict
from reviewer.runs.teaching import Teaching


def forget_answers(project: Project, answers: QuerySet[Answer]) -> None:
    """Call this first, since it finds a judge's explanations by their criterion's words."""
    ids = {str(id) for id in answers.values_list("id", flat=True)}
    for judge in _taught(project):
        topics = Teaching(judge).topics
        wordings = {key for key, topic in topics.items() if any(str(one.id) in ids for one in topic.sources)}
        if wordings:
            _forget_replies(judge, wordings)
    for model in (JudgeNote, DraftNote):
        notes = model._default_manager.filter(project=project)
        quoting = [id for id, sources in notes.values_list("id", "sources") if not ids.isdisjoint(sources)]
        blank(notes.filter(id__in=quoting))
    audits = Selection.objects.filter(answer__in=answers).values("audit")
    draftings = NoteDrafting.objects.filter(audit__in=audits).values("id")
    blank(Miss.objects.filter(project=project, operation__subject__in=draftings))


def _taught(project: Project) -> QuerySet[Judge]:
    return Judge.objects.filter(project=project).exclude(fingerprint="")


def _forget_replies(judge: Judge, wordings: set[str]) -> None:
    verdicts = Verdict.objects.filter(judge=judge)
    criteria = Criterion.objects.filter(id__in=verdicts.values("criterion")).values_list("id", "text")
    for some in bulk.batches([id for id, text in criteria if wording_key(text) in wordings]):
        blank(verdicts.filter(criterion__in=some))
    blank(Miss.objects.filter(operation__judge=judge))


def being_read(project: Project) -> Q:
    """The runs whose answers a model is being shown just now, as examples or to draft notes on."""
    running = Operation.objects.filter(project=project, state=Operation.State.RUNNING)
    judges = _taught(project).filter(id__in=running.values("judge"))
    topics = (topic for judge in judges for topic in Teaching(judge).topics.values())
    audits = NoteDrafting.objects.filter(id__in=running.values("subject")).values("audit")
    return Q(id__in={answer.run_id for topic in topics for answer in topic.sources}) | Q(
        id__in=Selection.objects.filter(audit__in=audits).values("answer__run")
    )
