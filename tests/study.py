"""A project that tests drive through the product's own actions."""

from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from benchmark import formats
from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.models import Selection
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling.choices import Choices
from reviewer.portal.uploads import loader
from reviewer.projects import members, protocol
from reviewer.projects.auth import accounts
from reviewer.projects.models import Case
from reviewer.rubrics.cases import versions
from reviewer.rubrics.kinds import round_of
from reviewer.rubrics.reports import provenance
from reviewer.rubrics.rounds import adjudication_actions, draft_actions, team_size, third_reviews
from reviewer.rubrics.rounds.adjudication_content import Desk
from reviewer.work import sweep
from reviewer.work.models import Assignment, Slot
from reviewer.work.routing import router
from tests import files

PASSWORD = "a long enough password"


def weight(points):
    return {"penalty": points < 0, "importance": abs(points), "axis": files.AXIS}


def sheet(*criteria):
    """From (text, points), with a dictionary of other fields as an optional third."""
    return {
        "lines": [
            {"key": str(n), "text": c[0], **weight(c[1]), **(c[2] if c[2:] else {})}
            for n, c in enumerate(criteria)
        ]
    }


def row(text, points, stance="agree", sources=None, **more):
    """A proposal. Its `sources` are the texts of draft criteria, by default those worded as it is."""
    reason = {"reason": "Unsafe."} if stance == "oppose" else {}
    return {
        "key": text[:50],
        "text": text,
        **weight(points),
        "stance": stance,
        "sources": [text] if sources is None else sources,
        **reason,
        **more,
    }


class Study:
    def __init__(self, slug="study", preset="mentalhealthbench"):
        self.operator = protocol.create_project(slug=slug, name=slug, preset=preset, by=None)
        self.project = self.operator.project

    @classmethod
    def of(cls, operator):
        """For a project that exists already."""
        study = cls.__new__(cls)
        study.operator, study.project = operator, operator.project
        return study

    def join(self, name, *roles, languages=("en",), **profile):
        email = f"{name}@{self.project.slug}.test".lower()
        profile = {"languages": list(languages), **profile}
        _, token = members.invite(email=email, roles=roles or ["expert"], profile=profile, by=self.operator)
        return members.accept_invitation(
            token=token, user=accounts.create_user(email=email, name=name, password=PASSWORD)
        )

    def trio(self, **profile):
        return (
            self.join("First", **profile),
            self.join("Second", **profile),
            self.join("Third", "adjudicator", **profile),
        )

    def pair(self, **profile):
        """Two experts, in a project that has chosen to work with two."""
        self.use_two()
        return self.join("First", **profile), self.join("Second", **profile)

    def use_two(self, two_person=True, restart=False):
        effect = team_size.choose_team_size(two_person=two_person, restart=restart, by=self.operator)
        self.project = self.operator.project
        return effect

    def configure(self, **settings):
        protocol.change_settings(**settings, by=self.operator)
        self.project = self.operator.project

    def load(self, data, **options):
        return loader.load(file=formats.read(data), by=self.operator, **options)

    def add_case(self, key="c", text=None, criteria=(), **labels):
        self.load(files.jsonl(files.case_row(key, text, criteria, **labels)))
        return self.case(key)

    def case(self, key="c"):
        return Case.objects.get(project=self.project, key=key)

    def route(self):
        return router.route(self.project)

    def sweep(self):
        sweep.sweep(self.project)

    def expire(self, *assignments):
        """Let time pass for these: first to their reminder, and then beyond it."""
        for _ in range(2):
            Assignment.objects.filter(id__in=[a.id for a in assignments]).update(
                expires_at=timezone.now() - timedelta(minutes=1)
            )
            self.sweep()

    def held(self, member=None, **filters):
        found = Assignment.objects.filter(project=self.project, state="held", **filters).order_by(
            "slot__order"
        )
        return list(found.filter(member=member) if member else found)

    def work(self, member, case):
        """The member's assignment on the case. If they hold none, they are given one."""
        held = self.held(member, case=case)
        return (
            held[0]
            if held
            else router.assign(
                slot=Slot.objects.filter(case=case, state="open")[0], to=member, by=self.operator
            )
        )

    def draft(self, member, case, *criteria):
        return draft_actions.submit_draft(
            assignment=self.work(member, case), content=sheet(*criteria), by=member
        )

    def merge_content(self, assignment, *rows):
        criteria = Desk(round_of(assignment)).criteria
        return {
            "rows": [
                {**r, "sources": [id for id, c in criteria.items() if c.text in r["sources"]]} for r in rows
            ]
        }

    def merge(self, member, case, *rows):
        assignment = self.work(member, case)
        return adjudication_actions.submit_adjudication(
            assignment=assignment, content=self.merge_content(assignment, *rows), by=member
        )

    def agree(self, trio, case, *criteria):
        """Both experts draft the same criteria, and the adjudicator keeps them all."""
        first, second, third = trio
        for drafter in (first, second):
            self.draft(drafter, case, *criteria)
        self.merge(third, case, *(row(*criterion) for criterion in criteria))

    def lot(self, case):
        """Once both drafts are in: who is to match them, and their colleague."""
        self.route()
        (held,) = self.held(case=case, kind="match")
        round = round_of(held)
        return held.member, round.drafter_b if round.drafter_a == held.member else round.drafter_a

    def agree_as_pair(self, pair, case, *criteria):
        """Both draft the same criteria, and whoever draws the lot keeps them all."""
        for drafter in pair:
            self.draft(drafter, case, *criteria)
        self.merge(self.lot(case)[0], case, *(row(*criterion) for criterion in criteria))

    def send_to_third(self, *cases):
        return third_reviews.send_to_third(cases=[case.id for case in cases], by=self.operator)

    def asked(self, member, case):
        found = self.held(member, case=case, kind="confirm")
        round = found and round_of(found[0])
        return (
            {item.proposal.text: item for item in adjudication_actions.asked_of(round, round.seat_of(member))}
            if found
            else {}
        )

    def confirm(self, member, case, stances=None, comment=""):
        fields = {}
        for text, item in self.asked(member, case).items():
            fields |= {item.field: (stances or {}).get(text, "agree"), item.comment_field: comment}
        return adjudication_actions.submit_confirmation(
            assignment=self.work(member, case), fields=fields, by=member
        )

    def rubric(self, case):
        rubric = versions.current_rubrics(self.project).filter(case=case).first()
        return [(entry.text, entry.points) for entry in versions.entries_of(rubric.id if rubric else None)]

    def voices(self, case, text, *drafters):
        """How the record describes each of these drafters' part in a proposal."""
        (history,) = provenance.histories(case.rounds.order_by("-number")[:1])
        (item,) = (item for item in history.decided if item.proposal.text == text)
        labels = {voice.seat: voice.label for voice in item.voices}
        return [labels[history.round.seat_of(drafter)] for drafter in drafters]

    def add_run(self, answers=6, name="run", judge="judge", criteria=(("Asks", 6), ("Harms", -4))):
        """One answer a case. The judge says that the first criterion is met in every other one."""
        keys = [f"k{n}" for n in range(answers)]
        self.load(files.jsonl(*(files.case_row(key, criteria=criteria) for key in keys)))
        rows = [
            files.answer_row(key, [(t, p, i == 0 and n % 2 == 0) for i, (t, p) in enumerate(criteria)])
            for n, key in enumerate(keys)
        ]
        return self.load(files.results(*rows), run=name, judge=judge).run

    def draw(self, run, size=1000, name="audit", judges=None, **design):
        audit = sampling_actions.draw_audit(
            name=name,
            run=run,
            judges=list(run.judges.all()) if judges is None else judges,
            size=size,
            choices=Choices(**design),
            by=self.operator,
        ).audit
        self.route()
        return audit

    def grade_fields(self, assignment, grades, **more):
        """`grades` maps a criterion's text to a grade. Any other gets "no"."""
        criteria = grade_actions.criteria_for(
            Selection.objects.get(id=assignment.slot.subject), assignment.member
        )
        return {
            f"grade-{n}": grades.get(criterion.text, "no") for n, criterion in enumerate(criteria, 1)
        } | more

    def grade(self, assignment, grades=None, **more):
        return grade_actions.submit_grades(
            assignment=assignment,
            fields=self.grade_fields(assignment, grades or {}, **more),
            by=assignment.member,
        )

    def url(self, name, *arguments):
        return reverse(name, args=[self.project.slug, *(getattr(a, "id", a) for a in arguments)])

    def client(self, member, **options):
        client = Client(**options)
        client.force_login(member.user)
        return client

    def page(self, member, name, /, *arguments, **query):
        response = self.client(member).get(self.url(name, *arguments), query, follow=True)
        assert response.status_code == 200, response.status_code
        return response.text

    def upload(self, member, data, name="file.jsonl", **choices):
        """Send a file, and load it under these choices if it can be. Returns the last page."""
        client = self.client(member)
        page = client.post(self.url("upload"), {"file": SimpleUploadedFile(name, data)}, follow=True)
        for button in ({}, {"load": ""}):
            shown = {field.name: field.value() or "" for field in page.context["form"]}
            page = client.post(page.request["PATH_INFO"], shown | choices | button, follow=True)
        return page.text

    def post(self, member, name, /, *arguments, **data):
        return self.client(member).post(self.url(name, *arguments), data, follow=True)
