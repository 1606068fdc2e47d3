"""From logs to an edition, by two people, against the product's real processes."""

import pytest

from tests import migrated
from tests.browser.afternoon import Afternoon
from tests.browser.steps import LAPTOP

pytestmark = pytest.mark.thorough


def test_two_clinicians_freeze_an_edition_from_their_own_logs(tmp_path, new_page):
    with migrated.installation(tmp_path, CONSILIUM_SWEEP_SECONDS="1") as site:
        site.serve()
        afternoon = Afternoon(site, lambda: new_page(viewport=LAPTOP), emergent=1, others=2)
        afternoon.check(afternoon.with_standing())
    assert "Traceback" not in site.output("serve")
