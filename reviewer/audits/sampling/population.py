"""The answers that an audit can draw from, as they stand before the draw freezes them."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from benchmark.audits import strata
from benchmark.audits.design import Design, Frame, FrozenAnswer, Row, is_unchanged, unit_of
from benchmark.audits.sampling import Allocation
from benchmark.audits.strata import Rule, SampleError, Unit
from benchmark.formats.labels import stored_condition
from benchmark.notices import some_of
from benchmark.scores.scoring import UNKNOWN, Scoring
from reviewer.audits.sampling.choices import Choices
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.models import Case
from reviewer.rubrics.models import EditionEntry, RubricEntry
from reviewer.rubrics.reports import two_person
from reviewer.runs.models import Judge, Run, Verdict
from reviewer.runs.reports.scores import Scored, asked_for, labelled_cases, scored_answers


class Population:
    """`unscored` answers lack a verdict, or for pairs a partner with the same rubric, and stay out."""

    def __init__(self, run: Run, judges: Sequence[Judge], choices: Choices, seed: str = "") -> None:
        runs = [Run.objects.select_related("project").get(id=r.id) for r in (run, choices.baseline) if r]
        _check(runs, judges, choices)
        self.runs, project = runs, runs[0].project
        self.cases: dict[str, Case] = {}
        rows, total = self._rows(judges)
        self.unscored = total - len(rows)
        if not rows:
            raise Refused(
                _("The runs have no scored answers to the same case, with the same rubric.")
                if choices.baseline
                else _("There is no scored answer to draw from.")
            )
        scoring = Scoring(project.scoring)
        drawable = [row for row in rows if choices.draws_unchanged or not is_unchanged(row)]
        # With nothing else to draw, whoever asks for an audit can only want the runs' own scores.
        drawable = drawable or rows
        try:
            rules = _rules(
                [unit_of(row, scoring) for row in drawable] if choices.rules or choices.split else [],
                judges,
                choices,
            )
        except SampleError as error:
            raise Refused(str(error)) from None
        design = Design(
            runs=tuple(str(r.id) for r in runs),
            judges=tuple(str(judge.id) for judge in judges),
            names={**{str(r.id): r.name for r in runs}, **{str(j.id): j.name for j in judges}},
            scoring=scoring,
            seed=seed,
            rules=rules,
            allocation=Allocation(choices.allocation),
            double=choices.double,
            graders=choices.graders,
            margin=choices.margin,
            confirmatory=_declared(rows, choices.confirmatory),
            decision_points=choices.decision_points,
            length_penalty=None
            if project.length_penalty is None or not run.is_next_answers
            else project.length_penalty / 100,
            length_reference=project.length_reference,
            is_sample=choices.is_sample,
            skips_unchanged=choices.is_sample and len(drawable) < len(rows),
        )
        self.frame = Frame(design, rows)

    def _rows(self, judges: Sequence[Judge]) -> tuple[list[Row], int]:
        run, cases = self.runs[0], labelled_cases(self.runs[0].project_id)
        answers, *others = (scored_answers(r, judges, cases) for r in self.runs)
        partners = [{(a.raw_ids[2], a.number): a for a in some} for some in others]
        pinned = EditionEntry.objects.filter(edition=run.edition_id).values("rubric")  # cases may share one
        entries = RubricEntry.objects.filter(rubric__in=pinned)
        rubrics: dict[str, tuple[str, bool, list[tuple[str, int, str]]]] = {}
        for id, digest, round, criterion, points, axis in entries.values_list(
            "rubric", "rubric__digest", "rubric__round", "criterion", "points", "axis"
        ):
            rubrics.setdefault(str(id), (digest, bool(round), []))[2].append((str(criterion), points, axis))
        rows, of_two = [], two_person.ids_in(run.project_id)
        for answer in answers:
            sides = [answer, *(some.get((answer.raw_ids[2], answer.number)) for some in partners)]
            if all(side and all(judged.is_scored for judged in side.by_judge) for side in sides):
                rubric, case = str(answer.rubric), answer.case
                self.cases[case.key] = case
                digest, agreed, criteria = rubrics[rubric]
                rows.append(
                    Row(
                        case=str(case.id),
                        case_id=case.key,
                        answer_no=answer.number,
                        rubric=rubric,
                        rubric_digest=digest,
                        agreed=agreed,
                        criteria=[entry[0] for entry in criteria],
                        points=[entry[1] for entry in criteria],
                        axes=[entry[2] for entry in criteria],
                        attributes=case.attributes,
                        tags=list(case.tags),
                        answers=[_frozen(side) for side in sides if side],
                    )
                )
                if of_two and answer.rubric in of_two:
                    rows[-1]["two_person"] = True
                if case.family_id:
                    rows[-1]["family"] = cases[case.family_id].key
        return rows, len(answers)


def answers_asked_for(run: Run) -> int | None:
    """How many answers the run was to have, or `None` if they were made elsewhere.

    A plan never changes. So this, less the frame and the unscored, is what was missing at the draw.
    """
    if "settings" not in run.plan:
        return None
    fixed = run.kind.answers_asked_for(run)
    return asked_for([run])[run] if fixed is None else fixed


def _frozen(answer: Scored) -> FrozenAnswer:
    verdicts = [[bool(met) for met in judged.met] for judged in answer.by_judge]
    return FrozenAnswer(
        id=str(answer.id), likeness=str(answer.likeness), length=answer.length, verdicts=verdicts
    )


def _rules(units: Sequence[Unit], judges: Sequence[Judge], choices: Choices) -> tuple[Rule, ...]:
    if not choices.is_sample:
        return (Rule("all"),)
    if not (choices.rules or choices.split):
        return (
            strata.WITHOUT_A_JUDGE if not judges else strata.FOR_PAIRS if choices.baseline else strata.DEFAULT
        )
    own = [strata.read_rule(line) for line in choices.rules]
    rules = (*own, *strata.split_by(choices.split, units, paired=choices.baseline is not None))
    strata.check(rules)
    used = {*choices.split, *(condition.field for rule in rules for condition in rule.conditions)}
    if used & set(strata.MEASURES) and len(judges) < (2 if "disagreement" in used else 1):
        raise SampleError(_("Sampling groups by score need a judge, and those by disagreement need two."))
    filled = {strata.stratum_of(unit, rules) for unit in units}
    if empty := [rule.name for rule in own if rule.name not in filled]:
        raise SampleError(
            _(
                "No answer falls in the sampling group “%(name)s”. Check its spelling, and the rules"
                " before it."
            )
            % {"name": empty[0]}
        )
    return rules


def _declared(rows: Sequence[Row], slices: Sequence[str]) -> tuple[tuple[str, str], ...]:
    slices = [stored_condition(name) for name in slices]
    known = {f"{name}={value or UNKNOWN}" for row in rows for name, value in row["attributes"].items()}
    if unknown := [name for name in slices if name not in known]:
        message = _("No answer is in the group of cases “%(name)s”. There are: %(known)s.")
        raise Refused(message % {"name": unknown[0], "known": some_of(sorted(known))})
    return tuple((name.partition("=")[0], name.partition("=")[2]) for name in dict.fromkeys(slices))


def _check(runs: Sequence[Run], judges: Sequence[Judge], choices: Choices) -> None:
    if len({row.project_id for row in (*runs, *judges)}) > 1:
        raise NotPermitted
    for run in runs:
        if len(runs) > 1 and run.kind.why_no_baseline:
            raise Refused(run.kind.why_no_baseline)
    if len(set(runs)) < len(runs):
        raise Refused(_("A run cannot be its own baseline."))
    for run in runs:
        own = set(run.judges.all())
        if idle := [judge.name for judge in judges if judge not in own]:
            raise Refused(
                _("The judge “%(judge)s” has not judged the run “%(run)s”.")
                % {"judge": idle[0], "run": run.name}
            )
        has_verdicts = Exists(Verdict.objects.filter(judge=OuterRef("id"), answer__run=run))
        if silent := [judge.name for judge in run.judges.exclude(has_verdicts) if judge in judges]:
            message = _(
                "The judge “%(judge)s” has given no verdict on the run “%(run)s”, so there is no scored"
                " answer to draw from. Leave it out, or remove it from the run."
            )
            raise Refused(message % {"judge": silent[0], "run": run.name})
    choices.check_limits()
    if choices.confirmatory and not (judges or choices.baseline):
        raise Refused(
            _(
                "A group of cases can be tested for the judge's bias, or for a difference between two runs."
                " This audit has neither a judge nor a second run."
            )
        )
