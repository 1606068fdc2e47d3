import io
import zipfile
from email.message import EmailMessage

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client

from reviewer.api import tokens
from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.releases.actions import record_release
from reviewer.projects import protocol
from reviewer.projects.auth import accounts
from reviewer.projects.web.markdown import markdown
from reviewer.projects.web.pages import download
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.runs.models import Endpoint
from reviewer.work.assignments import clinician_actions
from reviewer.work.models import Job
from reviewer.work.people import daily_email
from tests import files
from tests.study import row
from tests.web import crawling

HOSTILE = '</script></textarea>"><img src=x onerror=alert(1)>'


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "![x](https://example.test/a.png)",
        "[x](javascript:alert(1))",
        "<https://example.test>",
    ],
)
def test_markdown_makes_no_script_image_or_link(text):
    assert not any(tag in markdown(text) for tag in ("<script", "<img", "<a "))


def test_each_paragraph_takes_its_own_direction():
    assert (
        markdown("أتناول Sertraline\n\n**Yes**")
        == '<p dir="auto">أتناول Sertraline</p>\n<p dir="auto"><strong>Yes</strong></p>\n'
    )


def markup_in(response):
    """Whatever a browser would render: a page, or an HTML or SVG download, also from inside a zip."""
    body = b"".join(response.streaming_content) if response.streaming else response.content
    if body.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            names = [name for name in archive.namelist() if name.endswith((".html", ".svg", ".xml"))]
            return b"".join(map(archive.read, names)).decode()
    assert response["X-Content-Type-Options"] == "nosniff"
    return body.decode() if any(kind in response["Content-Type"] for kind in ("html", "xml")) else ""


@pytest.mark.once
@pytest.mark.thorough
def test_no_page_or_report_passes_on_what_anyone_typed_as_html(study):
    roles = ("expert", "adjudicator", "manager", "auditor")
    people = [study.join(name, *roles, profession=HOSTILE, licence_issuer=HOSTILE) for name in "ABC"]
    for member in people:
        member.user.name, member.user.is_admin = HOSTILE, True
        member.user.save()
    study.configure(name=HOSTILE)
    shown = set()

    def search():
        for member in people[1:]:
            client = study.client(member)
            for name, address in crawling.addresses(study.project):
                with transaction.atomic():
                    markup = markup_in(client.get(address, follow=True))
                    if "Show me anyway" in markup or 'name="download"' in markup:
                        markup += markup_in(client.post(address, {"download": ""}, follow=True))
                    transaction.set_rollback(True)
                assert "<img src=x" not in markup, name
                if "&lt;img src=x" in markup.rpartition("</header>")[2]:
                    shown.add(name)

    accounts.make_reset_link(user=people[1].user, by=people[0].user)
    protocol.publish_guidelines(text=HOSTILE, by=study.operator)
    Endpoint.objects.create(name=HOSTILE, provider="openai", base_url="http://127.0.0.1/never-called")
    tokens.issue(name=HOSTILE, days=1, read_only=True, by=people[1])
    sent = SimpleUploadedFile("<img src=x onerror=alert(1)>.csv", f"{HOSTILE},id\n1,2".encode())
    study.post(people[1], "upload", file=sent)
    case = study.add_case(HOSTILE, HOSTILE)
    clinician_actions.raise_concern(
        assignment=study.work(people[0], case), topic="acuity", note=HOSTILE, by=people[0]
    )
    study.draft(people[0], case, (HOSTILE, 5, {"rationale": HOSTILE}))
    study.draft(people[1], case, ("Asks", 5))
    study.work(people[2], case)
    search()
    study.merge(people[2], case, row(HOSTILE, 5), row("Asks", 5, "oppose", reason=HOSTILE))
    study.confirm(people[1], case, comment=HOSTILE)
    edition_actions.freeze_edition(name=HOSTILE, by=study.operator)
    answer = files.answer_row(HOSTILE, [(HOSTILE, 5, True)], HOSTILE, HOSTILE, HOSTILE)
    run = study.load(files.results(answer), run=HOSTILE, judge=HOSTILE).run
    study.draw(run, name=HOSTILE, seed=HOSTILE)
    study.grade(study.held()[0], comment=HOSTILE, failure="other", **{"comment-1": HOSTILE})
    gate = gate_actions.lock_gate(
        name=HOSTILE, terms={"judge": HOSTILE, "checks": [HOSTILE]}, by=study.operator
    )
    record_release(gate=gate, run=run, judge=run.judges.get(), minutes=None, by=study.operator)
    search()
    expected = (
        "adjudicate answer audit_report case decision edition endpoints guidelines site tokens uploaded"
    )
    assert set(expected.split()) <= shown


def test_a_downloads_name_cannot_break_out_of_its_header():
    for name in ('a"; filename="b.html', "a\r\nSet-Cookie: b", "تقرير.csv"):
        header = EmailMessage()
        header["Content-Disposition"] = download(b"", name)["Content-Disposition"]
        assert (header.get_content_disposition(), header.get_filename()) == ("attachment", name)


def test_e_mail_is_plain_text_and_a_name_adds_no_header(study, settings, mailoutbox):
    settings.SENDS_EMAIL = True
    member = study.join("Expert")
    study.work(member, study.add_case(HOSTILE, HOSTILE))
    study.configure(name=f"{HOSTILE}\r\nBcc: spy@site.test")
    daily_email.DIGEST.run(Job(subject=member.id))
    (message,) = (mail.message() for mail in mailoutbox)
    assert (message.get_content_type(), message["Bcc"]) == ("text/plain", None)
    assert "<img" not in mailoutbox[0].body


def test_errors_redirects_and_static_files_carry_the_policy_too(study, client, monkeypatch):
    strict = {
        "default-src 'self'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
        "object-src 'none'",
    }
    responses = [client.get(path) for path in ("/static/mark.svg", "/", "/nowhere", "/api/v1/me")]
    responses += [client.get("/", HTTP_HOST="wrong.test"), Client(enforce_csrf_checks=True).post("/")]
    monkeypatch.setattr("reviewer.projects.auth.links.find", None)
    responses.append(Client(raise_request_exception=False).get("/join/any/"))
    assert [response.status_code for response in responses] == [200, 302, 404, 401, 400, 403, 500]
    assert all(set(response["Content-Security-Policy"].split("; ")) == strict for response in responses)
    assert all("no-store" in response["Cache-Control"] for response in responses[1:])
