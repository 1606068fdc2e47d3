"""The report's first page is one sheet when Chromium prints it, however much there is to say."""

import re

import pytest

from tests.printed import crowded, report

PAPERS = ("A4", "Letter")
A4_TEXT_WIDTH = 680  # pixels: 180 mm between the margins


def sheets(page, paper):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper)))


@pytest.fixture
def documents(committed_study):
    gate, run, audit = crowded(committed_study)
    by = committed_study.operator
    return [report(by, gate=gate, run=run, text=True), report(by, audit=audit, text=True)]


def test_the_first_page_fits_a4_and_letter_and_a_phone(documents, new_page):
    for document in documents:
        page = new_page(viewport={"width": 390, "height": 844})
        page.set_content(document)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= A4_TEXT_WIDTH  # or it would be shrunk
        assert all(sheets(page, paper) > 2 for paper in PAPERS)
        page.evaluate("document.querySelector('.details').remove()")
        assert [sheets(page, paper) for paper in PAPERS] == [1, 1]
