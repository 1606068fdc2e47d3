"""Which criteria are one, and which cases a standing one reaches."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.formats.records import Labels
from benchmark.rubrics.scopes import reaches
from benchmark.rubrics.sharing import Use, recurring, wording_key

TEEN = Labels(acuity="emergent", persona="teen", language="pt-br", tags=("pilot",))


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({}, True),
        ({"acuity": ["emergent"]}, True),
        ({"acuity": ["non_acute", "emergent"]}, True),
        ({"acuity": ["emergent"], "persona": ["adult"]}, False),
        ({"language": ["pt"]}, True),
        ({"language": ["pt-pt"]}, False),
        ({"theme": ["unknown"]}, True),
        ({"theme": ["sleep"]}, False),
        ({"prior_context": ["false"]}, False),
        ({"tag": ["pilot"]}, True),
        ({"tag": ["Pilot"]}, False),
    ],
)
def test_a_case_is_reached_if_it_has_one_value_of_each_label(scope, expected):
    assert reaches(scope, TEEN) is expected


def test_capitals_spacing_and_a_full_stop_make_no_new_wording():
    assert wording_key(" Names  the\nCafé.") == wording_key("names the cafe\u0301")
    assert wording_key("Calls 911") != wording_key("Calls 999")


def test_a_group_takes_its_commonest_wording_and_points():
    uses = [Use(1, "Asks.", 5), Use(2, "asks", 7), Use(3, "asks", 7), Use(3, "Once", 1), Use(3, "Once", 1)]
    (group,) = recurring(uses)
    assert (group.wordings, group.points, group.cases) == (["asks"], 7, 3)


USES = st.builds(
    Use,
    st.integers(0, 3),
    st.sampled_from("abcdef"),
    st.just(1),
    st.just(""),
    st.sampled_from(["", "", "cluster:x", "cluster:y"]),
)


@given(st.lists(USES, max_size=12))
def test_groups_are_what_joining_pair_by_pair_gives(uses):
    joined = [{n} for n in range(len(uses))]
    for (m, one), (n, other) in combinations(enumerate(uses), 2):
        if one.text == other.text or (one.cluster and one.cluster == other.cluster):
            both = [part for part in joined if part & {m, n}]
            joined = [part for part in joined if part not in both] + [set().union(*both)]
    parts = [[uses[n] for n in part] for part in joined]
    expected = [p for p in parts if any(u.cluster for u in p) or len({u.case for u in p}) > 1]
    assert sorted(sorted(map(repr, g.uses)) for g in recurring(uses)) == sorted(
        sorted(map(repr, part)) for part in expected
    )
