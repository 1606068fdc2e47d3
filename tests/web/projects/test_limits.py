"""Texts, rubrics, forms and lists that are far larger than usual."""

import re
from html import unescape
from urllib.parse import urlencode

import pytest

from benchmark import formats
from benchmark.formats import limits
from reviewer.audits.models import Grade
from reviewer.portal.uploads import loader
from reviewer.projects.errors import Refused
from reviewer.projects.web.markdown import markdown
from reviewer.rubrics.cases import actions as case_actions
from reviewer.work.kinds import KINDS
from tests import files

PLAIN = "shown as it was written"
FORM = "application/x-www-form-urlencoded"


def sparse_table(size):
    """Each short row is filled up with empty cells."""
    return "|a" * size + "|\n" + "|-" * size + "|\n" + "a\n" * size + "\n"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(sparse_table(256) * 6, id="tables"),
        pytest.param(sparse_table(256) * 58, id="90,000 characters of tables"),
        pytest.param("a|" * 20_000 + "\n" + "-|" * 20_000, id="one wide header"),
        pytest.param("*" * 90_000 + "a", id="one run of stars"),
        pytest.param("*a _b " * 15_000, id="emphasis"),
        pytest.param("&" * 90_000, id="entities"),
        pytest.param("- a\n" * 20_000, id="list"),
        pytest.param("a\n" * 40_000, id="lines"),
        pytest.param(">" * 30 + "a\n" + "a\n" * 20_000, id="lazy quotation"),
        pytest.param(">" * 150 + " Take them all.", id="deeper than the parser goes"),
        pytest.param("<script>" + "a" * 100_000, id="long"),
    ],
)
def test_markdown_past_its_budget_is_shown_whole_as_plain_text(text):
    note, shown = re.fullmatch(r"<p [^>]+>([^<]+)</p><p [^>]+>([^<]+)</p>", markdown(text)).groups()
    assert (PLAIN in note, unescape(shown)) == (True, text)


def test_a_long_ordinary_text_is_formatted():
    section = "## Sleep\n\n" + "- **Keep** a steady hour, and *avoid* screens late at night.\n" * 8
    table = "\n| Drug | Dose | Note |\n|---|---|---|\n" + "| Sertraline | 50 mg | With food |\n" * 6
    html = markdown((section + table + "\n") * 60)
    assert (html.count("<table"), html.count("<strong>")) == (60, 480)


def test_the_texts_of_one_page_share_a_budget_and_the_next_page_has_its_own(study):
    row = files.case_row("long")
    row["conversation"]["messages"] = [
        {"role": "assistant" if n % 2 else "user", "content": sparse_table(50)} for n in range(201)
    ]
    study.load(files.jsonl(row))
    manager, short = study.join("Manager", "manager"), study.add_case("short", sparse_table(50))
    page = study.page(manager, "case", study.case("long"))
    formatted = page.count("<th>a</th>") // 50
    assert 0 < formatted < 20
    assert page.count(PLAIN) == 201 - formatted
    assert PLAIN not in study.page(manager, "case", short)


@pytest.mark.parametrize("size", [1000, 2500])
def test_a_case_with_very_many_criteria_can_be_graded(study, size, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CRITERIA", size)  # the larger was stored before there was a limit
    expert = study.join("Expert")
    study.draw(study.add_run(answers=2, criteria=[(f"Does thing {n}", 1) for n in range(size)]))
    held, client = study.held(expert)[0], study.client(expert)
    address = KINDS[held.kind].url(held)
    assert f'name="grade-{size}"' in client.get(address).text
    answers = {"grade": "yes", "comment": "Why.", "flawed": "on"}
    fields = {f"{name}-{n}": value for n in range(1, size + 1) for name, value in answers.items()}

    client.post(address, urlencode({"grade-1": "yes"}), content_type=FORM)
    assert f"20, 21, and {size - 21:,} more." in client.get(address).text
    assert client.post(address, urlencode(fields), content_type=FORM).status_code == 302
    assert Grade.objects.filter(value="yes", comment="Why.", is_flawed=True).count() == size


def test_a_rubric_too_long_for_a_draft_is_not_sent_for_review(study):
    fits, too_long = (
        study.add_case(f"k{size}", criteria=[(f"Does thing {n}", 1) for n in range(size)])
        for size in (200, 201)
    )
    with pytest.raises(Refused, match="“k201” has 201 criteria, and a review can take at most 200"):
        case_actions.send_to_experts(cases=[fits.id, too_long.id], review=True, by=study.operator)
    assert case_actions.send_to_experts(cases=[fits.id], review=True, by=study.operator) == 1
    assert case_actions.send_to_experts(cases=[too_long.id], review=False, by=study.operator) == 1


@pytest.mark.parametrize("body", ["case=1&" * 20_001, "note=" + "x" * 3_000_000], ids=["fields", "bytes"])
def test_a_form_that_is_too_large_is_explained(study, body):
    client = study.client(study.join("Manager", "manager"), enforce_csrf_checks=True)
    client.get(study.url("profile"))
    page = client.post(study.url("profile"), body, content_type=FORM)
    assert (page.status_code, "Shorten it, or choose fewer" in page.text) == (400, True)


def test_an_autosave_that_is_too_large_is_explained(study):
    expert = study.trio()[0]
    held = study.work(expert, study.add_case())
    content = {"content": {"lines": [{"key": str(n), "text": "é" * 9000} for n in range(150)]}}
    reply = study.client(expert).post(study.url("autosave", held), content, content_type="application/json")
    assert (reply.status_code, "was not stored" in reply.json()["message"]) == (400, True)


def test_five_thousand_themes_make_a_short_notice(study):
    rows = b"".join(b"k%d,Hello number %d,theme%04d\n" % (n, n, n) for n in range(5000))

    notices = loader.check(
        file=formats.read(b"case_id,conversation,theme\n" + rows), by=study.operator
    ).notices
    (about_themes,) = (notice for notice in notices if "themes were added" in notice)
    assert about_themes.endswith("theme0019, and 4,980 more.")
    assert max(map(len, notices)) < 1500
