"""What a manager does to get from logs to cases. Each step returns how many actions it took.

An action is a press, a choice from a list, or filling in one field.
"""

import re

from playwright.sync_api import expect

from tests.browser.steps import arrive

LABELS = {"acuity": "Urgency", "persona": "Who is asking", "language": "Language", "theme": "Theme"}


def load_logs(page, data, name="logs.csv"):
    """From the home page of a project with no cases, or from the list of cases. Ends in the inbox."""
    page.get_by_role("link", name="Load a file").click()
    page.get_by_label(re.compile("^File")).set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": data}
    )
    page.get_by_role("button", name="Check it").click()
    page.get_by_role("button", name="Load it into the inbox").click()
    arrive(page, "Inbox")
    return 4


def shortlist(page, columns, sample=None, **labels):
    """In the inbox. `columns` maps the log's own to the values wanted, and `labels` are by their keys."""
    for name, value in columns.items():
        page.locator(f'select[name="is.{name}"]').select_option(value)
    if sample:
        page.get_by_label("Random sample of").fill(str(sample))
    with page.expect_navigation():
        page.get_by_role("button", name="Filter").click()
    for name, key in labels.items():
        page.locator("#sessions").get_by_label(LABELS[name], exact=True).select_option(key)
    with page.expect_navigation():
        page.get_by_role("button", name="Shortlist all").click()
    return len(columns) + bool(sample) + len(labels) + 2


def open_shortlist(page):
    page.get_by_role("link", name="Check the shortlist").click()
    arrive(page, "Check the shortlist")
    return 1


def make_cases(page, count):
    """On the shortlist, without seeing a reply. Ends on the list of cases."""
    replace_all = page.locator(".foot").get_by_role("button", name="Replace")
    if has_marks := replace_all.count():
        replace_all.click()
    page.get_by_role("button", name=f"Make {count} case").click()
    arrive(page, "Cases")
    return has_marks + 1


def thirty_cases(page, data):
    """From `tests.logs.as_csv()`: ten emergent cases that were flagged, and twenty that were disliked."""
    actions = load_logs(page, data)
    actions += shortlist(page, {"risk_flag": "true"}, 10, acuity="emergent", persona="adult")
    actions += shortlist(page, {"feedback": "thumbs_down"}, 20, acuity="non_acute", persona="adult")
    actions += open_shortlist(page) + make_cases(page, 30)
    expect(page.get_by_text("30 cases added")).to_be_visible()
    return actions
