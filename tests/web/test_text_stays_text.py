import pytest

from reviewer.projects.templatetags.display import markdown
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


def test_no_page_passes_on_what_anyone_typed_as_html(study):
    people = [study.join(name, "expert", "adjudicator", "manager", "auditor") for name in "ABC"]
    for member in people:
        member.user.name = HOSTILE
        member.user.save()
    study.configure(name=HOSTILE)
    shown = 0

    def search():
        nonlocal shown
        for member in people[1:]:
            client = study.client(member)
            for name, address in crawling.addresses(study.project):
                text = crawling.everything_sent(client, address)
                assert "<img src=x" not in text or ("attachment;" in text and "image/svg" not in text), name
                shown += "&lt;img src=x" in text

    case = study.add_case(HOSTILE, HOSTILE)
    study.draft(people[0], case, (HOSTILE, 5, {"rationale": HOSTILE}))
    study.draft(people[1], case, ("Asks", 5))
    study.work(people[2], case)
    search()
    study.merge(people[2], case, row(HOSTILE, 5), row("Asks", 5, "oppose", reason=HOSTILE))
    study.confirm(people[1], case, comment=HOSTILE)
    answer = files.answer_row(HOSTILE, [(HOSTILE, 5, True)], HOSTILE, HOSTILE, HOSTILE)
    study.draw(study.load(files.results(answer), run=HOSTILE, judge=HOSTILE).run, name=HOSTILE, seed=HOSTILE)
    study.grade(study.held()[0], comment=HOSTILE, failure="other", **{"comment-1": HOSTILE})
    search()
    assert shown > 100


def test_pages_forbid_inline_script_and_are_never_cached(study):
    response = study.client(study.join("Expert")).get(study.url("home"))
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert response["Cache-Control"] == "no-store"
