"""Making a new version of a judge, from the development half of an audit."""

from collections.abc import Iterator, Mapping, Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.audits import judge_examples
from benchmark.formats.fields import UNSTORABLE
from benchmark.providers.calls import Settings
from benchmark.rubrics.sharing import wording_key
from benchmark.scores.guidance import LONGEST_NOTE
from reviewer.audits.lessons import comparison, drafts
from reviewer.audits.lessons.errors import Development
from reviewer.audits.models import Audit, Lesson
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.sampling.actions import record_look
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.runs import definitions, teaching
from reviewer.runs.models import Judge, JudgeExample, JudgeNote, Operation
from reviewer.runs.names import checked_name
from reviewer.runs.teaching import Teaching

TAUGHT = EventType("judge.taught", gettext_lazy("New version of a judge taught by an audit's grades"))

Notes = Sequence[tuple[str, str]]  # a criterion's wording, and the note on it that a person approved


@action
def improve_judge(
    *,
    audit: Audit,
    judge: Judge,
    name: str,
    settings: Settings,
    terms: definitions.Terms,
    by: Member,
    notes: Notes = (),
) -> Operation:
    """Make the new version, and prepare its calls on the held-out half. Asked again, it only prepares them.

    It keeps the old version's examples and notes. One of `notes` replaces the old one, or if empty drops it.
    """
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=audit)
    require(by, Role.AUDITOR, on=judge)
    definitions.check_terms(settings, terms, by)
    lesson = made_already(audit=audit, judge=judge, name=name, notes=notes)
    if lesson is None:
        lesson = _teach(Development(Evidence(audit), judge), name, settings, _checked(notes), by)
    return comparison.plan_calls(lesson=lesson, settings=settings, terms=terms, by=by)


def _checked(notes: Notes) -> dict[str, str]:
    approved: dict[str, str] = {}
    for criterion, given in notes:
        text, names = given.replace("\r\n", "\n").strip(), {"criterion": criterion[:80], "n": LONGEST_NOTE}
        if len(text) > LONGEST_NOTE or UNSTORABLE.search(text):
            raise Refused(
                _("The note on “%(criterion)s” has more than %(n)d characters, or a broken one.") % names
            )
        if approved.setdefault(wording_key(criterion), text) != text:
            raise Refused(_("There are two notes on “%(criterion)s”. Join them into one.") % names)
    return approved


def made_already(*, audit: Audit, judge: Judge, name: str, notes: Notes) -> Lesson | None:
    """The lesson that made the judge of this name, if there is one. Any other use of the name is refused."""
    made = Judge.objects.filter(project=audit.project_id, name=checked_name(name)).first()
    if made is None:
        return None
    lesson = Lesson.objects.filter(judge=made, audit=audit, parent=judge).first()
    has = {wording_key(note.criterion.text): note.text for note in made.notes.select_related("criterion")}
    if lesson is None or any(has.get(wording, "") != text for wording, text in _checked(notes).items()):
        message = _(
            "There is already a judge “%(name)s”, which was made in another way. Choose another name."
        )
        raise Refused(message % {"name": made.name})
    return lesson


def _teach(
    development: Development, name: str, settings: Settings, approved: Mapping[str, str], by: Member
) -> Lesson:
    audit, parent = development.evidence.audit, development.judge
    drafts.require_errors(development)
    record_look(audit=audit, by=by)
    earlier = Teaching(parent)
    examples, notes = list(_examples(development, earlier)), list(_notes(development, earlier, approved))
    if not (examples or notes):
        message = _(
            "Every error is too long to be an example, at over %(n)d characters. Write a note instead."
        )
        raise Refused(message % {"n": judge_examples.LONGEST})

    judge = definitions.define_judge(
        name=name, settings=settings, prompt=parent.prompt, run=audit.frame.run, by=by
    )
    rows: list[JudgeExample | JudgeNote] = [*examples, *notes]
    for row in rows:
        row.project_id, row.judge = judge.project_id, judge
    JudgeExample.objects.bulk_create(examples)
    JudgeNote.objects.bulk_create(notes)
    judge.fingerprint = teaching.fingerprint(judge, examples, notes)
    judge.save(update_fields=["fingerprint"])

    lesson = Lesson.objects.create(project_id=by.project_id, judge=judge, parent=parent, audit=audit, by=by)
    read = [grading for item in development.teaching_items for grading in item.gradings]
    lesson.gradings.add(*read, *(parent.lesson.gradings.only("id") if parent.is_taught else ()))
    TAUGHT.log(
        by,
        judge.id,
        parent=parent.id,
        audit=audit.id,
        examples=len(examples),
        notes=len(notes),
        fingerprint=judge.fingerprint,
    )
    return lesson


def _examples(development: Development, earlier: Teaching) -> Iterator[JudgeExample]:
    """For each wording, the new ones, and then the old version's as far as there is room."""
    for wording in {*development.teachable, *earlier.topics}:
        judged = development.teachable.get(wording, [])
        candidates = [
            judge_examples.Candidate(
                development.example(one), one.item.selection.case_id, one.is_settled_error
            )
            for one in judged
        ]
        chosen = judge_examples.choose(candidates)
        for place in chosen:
            yield JudgeExample(
                answer_id=judged[place].item.selection.answer_id,
                conversation_id=development.rubric_of(judged[place]).case_version_id,
                criterion_id=judged[place].entry.criterion_id,
                met=candidates[place].example.met,
            )
        words = {teaching.words_of(candidates[place].example.answer) for place in chosen}
        kept = [
            old for old in earlier.on(wording).examples if teaching.words_of(old.answer.text) not in words
        ]
        for old in kept[: judge_examples.MOST_IN_ALL - len(chosen)]:
            yield JudgeExample(
                answer_id=old.answer_id,
                conversation_id=old.conversation_id,
                criterion_id=old.criterion_id,
                met=old.met,
            )


def _notes(development: Development, earlier: Teaching, approved: Mapping[str, str]) -> Iterator[JudgeNote]:
    """A note's sources are all that its author had before them: the errors, a draft and the old note."""
    drafted = drafts.drafts_of(development)
    for wording in {*approved, *earlier.topics}:
        old, errors = earlier.on(wording).note, development.errors_on(wording)
        text = approved.get(wording, old.text if old else "")
        if not text:
            continue
        if old and text == old.text:
            yield JudgeNote(criterion_id=old.criterion_id, text=text, sources=old.sources)
            continue
        if not (old or errors):
            message = _(
                "There is a note on “%(criterion)s”, but the judge has no error to learn from on a criterion"
                " with those words."
            )
            raise Refused(message % {"criterion": wording[:80]})
        sources = {str(one.item.selection.answer_id) for one in errors}
        sources |= {id for note in (old, drafted.get(wording)) if note for id in note.sources}
        criterion = old.criterion_id if old else errors[0].entry.criterion_id
        yield JudgeNote(criterion_id=criterion, text=text, sources=sorted(sources))
