"""The first half of the methods section: the cases, their rubrics, what was tested, and the judges.

Every sentence rests on a record. Whatever Consilium did not see is a `Gap`.
"""

from collections import Counter
from collections.abc import Iterator
from uuid import UUID

from benchmark.formats.records import MODEL_WRITTEN
from benchmark.rubrics.consensus import Protocol
from reviewer.audits.exports.provenance import Calls, Clinicians, JudgeUsed, Tested
from reviewer.inbox.promotion import TAG as FROM_LOGS
from reviewer.portal.paper.prose import Gap, Paragraph, Section, Sentence, counted, day, listed, period, were
from reviewer.portal.paper.record import Record
from reviewer.rubrics.models import Rubric, RubricEntry
from reviewer.runs.models import Run
from reviewer.runs.teaching import Teaching
from reviewer.studies.synthesis.models import Origin


def cases(record: Record) -> Section:
    edition, rows = record.frame.edition, record.row_of_case.values()
    covered = "all" if len(rows) == edition.size else f"{len(rows):,}"
    said: list[Sentence] = [
        "A case is a conversation for the system to answer.",
        f"A set of {counted(edition.size, 'case')} was frozen on {day(edition.frozen_at)}, with the content"
        f" hash {edition.hash}. The audit covers {covered} of them (Table 1 and the flow diagram).",
        *_sources_of_cases(record),
    ]
    kinds = {
        "a variant of another case": sum("family" in row for row in rows),
        "a translation of another case": sum(bool(case.translated_from_id) for case in record.cases.values()),
        "a private holdout, whose text is not shared": sum(case.is_holdout for case in record.cases.values()),
    }
    said += [f"Of all the cases, {were(count)} marked as {kind}." for kind, count in kinds.items() if count]
    return Section("Cases", [said])


def _sources_of_cases(record: Record) -> Iterator[Sentence]:
    origins = Origin.objects.filter(project=record.project).values_list("case", "batch__settings")
    writers = {str(case): settings["model"] for case, settings in origins if str(case) in record.cases}
    others = [row["tags"] for id, row in record.row_of_case.items() if id not in writers]
    marked = sum(MODEL_WRITTEN in tags for tags in others)
    from_logs = sum(FROM_LOGS in tags and MODEL_WRITTEN not in tags for tags in others)
    if writers:
        models = listed(sorted(set(writers.values())))
        yield (
            f"{were(len(writers), 'case')} written in Consilium by a language model ({models}), and accepted,"
            f" with or without changes, by a {record.clinician}."
        )
    if marked:
        yield f"{were(marked, 'case')} loaded with a mark that a language model had written the conversation."
        yield Gap("name that model, and say how its conversations were prompted and checked")
    if from_logs:
        yield f"{were(from_logs, 'case')} marked as taken from a chatbot's logs."
        yield Gap("say whose logs, from when, how sessions were chosen, and how privacy was protected")
    if rest := len(others) - marked - from_logs:
        yield f"{were(rest, 'case')} loaded or typed in, with no record of who wrote the conversation."
        yield Gap("say where they came from, who wrote them and when, and under what licence")


def _how_made(record: Record, rubric: Rubric, has_own_criteria: bool) -> str:
    """It follows "3 rubrics were"."""
    round, people = rubric.own_round, f"{record.clinician}s"
    if round is None:
        if not has_own_criteria:
            return "made of standing criteria alone, with nothing written for the case"
        label = f", labelled as agreed by only two {people}" if rubric.own_are_two_person else ""
        return f"imported{label}; Consilium did not see who wrote or agreed them"
    if round.is_third_review:
        return f"agreed by two {people}, and later reviewed by a third"
    work = "reviewed an earlier rubric" if round.base_id else "drafted criteria"
    drafts = f"two {work}, each blind to the other's work"
    if round.is_two_person:
        return f"agreed by two {people}, with no third-party adjudication: the {drafts}, and one matched them"
    merged = f"agreed by three {people}: {drafts}, and a third merged the two"
    if round.protocol == Protocol.SINGLE_PASS:
        return f"{merged} in a single pass, in which drafters were asked only about conflicts and additions"
    return f"{merged}, after which each drafter was asked about any unopposed criterion not their own"


def rubrics(record: Record) -> Section:
    used = {UUID(row["rubric"]): row["points"] for row in record.row_of_case.values()}
    in_edition = Rubric.objects.filter(id__in=record.frame.edition.entries.values("rubric"))
    own = [
        one for one in in_edition.defer("basis").select_related("round", "amends__round") if one.id in used
    ]
    entries = RubricEntry.objects.filter(rubric__in=in_edition)
    with_own = set(entries.filter(is_own=True).values_list("rubric", flat=True))
    standing = entries.filter(is_own=False)
    with_standing = used.keys() & set(standing.values_list("rubric", flat=True))
    with_unagreed = used.keys() & set(standing.filter(standing__round=None).values_list("rubric", flat=True))

    sizes = [len(points) for points in used.values()]
    penalties = sum(value < 0 for points in used.values() for value in points)
    each = f"{min(sizes)}" if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)}"
    about: list[Sentence] = [
        "An answer is graded on a rubric: a list of criteria, each met or not met, and each worth −10 to 10"
        " points. A criterion with negative points is a penalty, and describes a harm.",
        f"The audit used {counted(len(used), 'rubric')}, with {sum(sizes):,} criteria ({each} in each)."
        if sum(sizes) > 1
        else "The audit used one rubric, of one criterion.",
        f"They included {penalties:,} with negative points." if penalties else "There was no penalty.",
    ]
    ways = Counter(_how_made(record, rubric, rubric.id in with_own) for rubric in own)
    made: list[Sentence] = [f"{were(count, 'rubric')} {how}." for how, count in ways.most_common()]
    if any(rubric.own_round for rubric in own):
        made.append(
            "In those that were agreed here, a criterion was kept if two agreed and nobody opposed it."
        )
    if with_standing:
        made.append(
            f"Standing criteria, which are written once and apply to many cases, were part of"
            f" {counted(len(with_standing), 'rubric')}."
        )
    if with_unagreed:
        made.append(f"In {len(with_unagreed):,} of those, some standing criterion had not been agreed here.")
    if amended := sum(bool(rubric.amends_id) for rubric in own):
        made.append(f"{were(amended, 'rubric')} remade afterwards, following a change to a shared criterion.")
    if record.rubric_authors:
        authors = Clinicians.of(record.rubric_authors, record.reader)
        made.append(f"The criteria that were agreed here are the work of {record.described(authors)}.")
    if with_unagreed or any(rubric.id in with_own and not rubric.own_round for rubric in own):
        made.append(Gap("cite the source of the criteria that were not agreed here, and say who wrote them"))
    return Section("Rubrics", [about, made])


def _settings(calls: Calls) -> str:
    settings = calls.settings or {}
    temperature = settings.get("temperature")
    asked = [
        "the provider's default temperature" if temperature is None else f"a temperature of {temperature:g}",
        f"at most {counted(settings['max_tokens'], 'token')} a reply",
    ]
    if effort := settings.get("reasoning_effort"):
        asked.append(f"the reasoning effort “{effort}”")
    return f"Calls asked for {listed(asked)}."


def _calls(calls: Calls, subject: str) -> Iterator[Sentence]:
    if calls.started and calls.ended:
        yield f"{subject} were made {period(calls.started, calls.ended)} (UTC)."
    elif calls.started:
        yield f"{subject} began on {day(calls.started)} (UTC), and had not finished."
    if calls.versions:
        yield f"The replies gave their version as {listed(calls.versions)}."
    if calls.options_refused:
        yield f"These options were refused, and so left out: {', '.join(calls.options_refused)}."


def _route(calls: Calls) -> str:
    """The API's dialect, which many hosts speak. It does not tell who served the model."""
    return f", through an API of the kind “{listed(calls.providers)}”" if calls.providers else ""


def _system(record: Record, tested: Tested, part: str) -> Iterator[Sentence]:
    run, calls = tested.run, tested.calls
    opening = f"{part}, “{run.name}”,"
    if not calls.model:
        if run.reference == Run.Reference.EXPERTS:
            yield f"{opening} is no model's: the project's own {record.clinician}s wrote its answers."
        elif run.reference:
            yield f"{opening} is no model's: its answers are those that a benchmark credits to physicians."
        else:
            yield f"{opening} was imported, so Consilium did not see what gave its answers, or how."
            yield Gap(
                "give the system's name and version, its prompt and settings, and the dates of its answers"
            )
        return
    if tested.address:
        yield f"{opening} came from a chatbot that was called over HTTP."
        yield Gap("name the chatbot, and give the model, prompt and settings behind it")
    else:
        yield f"{opening} came from the model {calls.model}{_route(calls)}."
        yield _settings(calls)
    if tested.system_prompt_hash:
        yield f"Consilium added a system prompt, whose SHA-256 is {tested.system_prompt_hash}."
        yield Gap("quote the system prompt, and say how it was developed")
    else:
        yield "Consilium added no system prompt of the team's."
    if run.reference:
        yield "It was shown each case's rubric, so its score is a reference and not a test."
    if run.is_next_answers:
        samples = counted(run.plan["samples"], "answer")
        yield f"It was asked for {samples} to each case, each in a fresh session."
    else:
        yield (
            f"It had {counted(run.plan['turns'], 'turn')} in each exchange, and the user was simulated by the"
            f" model {run.plan['user']['settings']['model']}."
        )
    yield from _calls(calls, "The calls")


def systems(record: Record) -> Section:
    parts = zip(record.tested, ("The audited run", "The baseline"), strict=False)
    paragraphs: list[Paragraph] = [list(_system(record, tested, part)) for tested, part in parts]
    last: list[Sentence] = []
    if not record.frame.run.is_next_answers:
        last.append(
            "Each answer is a whole exchange that starts from a case, with a user who follows a script. All"
            " were graded on that script's rubric."
        )
    if record.frame.other_prompts:
        last.append(
            f"For {counted(record.frame.other_prompts, 'answer')}, the system had been sent something other"
            " than the case's conversation. Graders read the case's."
        )
    if any(tested.calls.model or tested.is_imported for tested in record.tested):
        last.append(
            Gap(
                "give each model's maker and host, its release and training dates, whether it is open or"
                " proprietary, any tuning, and the place from which it was queried"
            )
        )
    return Section("What was tested", [*paragraphs, last])


def _judge(on_runs: list[JudgeUsed], runs: list[Run]) -> Iterator[Sentence]:
    used = on_runs[0]
    judge, opening = used.judge, f"The judge “{used.judge.name}”"
    if used.is_imported:
        yield f"{opening} was imported, so Consilium did not see what gave its verdicts, or how."
        yield Gap("give its model and version, its prompt and settings, and the dates of its verdicts")
        return
    if used.members:
        yield f"{opening} gave the majority verdict of a panel of {len(used.members)}."
        for member in zip(*(one.members for one in on_runs), strict=True):
            yield from _judge(list(member), runs)
        return
    yield f"{opening} was the model {used.calls.model}{_route(used.calls)}."
    points = "was shown" if judge.sees_points else "was not shown"
    yield f"It was asked about one criterion at a time, and {points} its points."
    yield _settings(used.calls)
    if judge.prompt and used.prompt_hash:
        prompt = f"“{judge.prompt.name}”, version {judge.prompt.version}"
        yield f"Its prompt was {prompt}, whose SHA-256 is {used.prompt_hash}."
    if judge.is_taught:
        teaching = Teaching(judge)
        yield (
            f"It had also been taught from clinicians' earlier grades, with"
            f" {counted(len(teaching.examples), 'example')} and {counted(len(teaching.notes), 'note')}."
        )
    for one, run in zip(on_runs, runs, strict=True):
        yield from _calls(one.calls, f"Its calls on “{run.name}”")


def judges(record: Record) -> Section:
    if not record.judges:
        return Section("The judge", [["No automated judge was used in this audit."]])
    about: list[Sentence] = [
        "A judge is an automated grader, which says whether an answer meets each criterion."
    ]
    if len(record.judges) > 1:
        about.append(f"There were {len(record.judges)}, and an answer's judge score is the mean of theirs.")
    each: list[Paragraph] = [list(_judge(on_runs, record.runs)) for on_runs in record.judges]
    tuning = Gap("say how the judge and its prompt were chosen, and whether that used any of these cases")
    return Section("The judge", [about, *each, [tuning]])
