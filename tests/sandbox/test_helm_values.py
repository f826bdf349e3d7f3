from hypothesis import given, settings
from hypothesis import strategies as st

from sredrill.infra.helm import includes, without
from sredrill.infra.values import merged

KEYS = st.sampled_from("abc")
LEAVES = st.none() | st.integers(0, 2) | st.lists(st.integers(0, 2), max_size=2)
VALUES = st.dictionaries(KEYS, st.recursive(LEAVES, lambda inner: st.dictionaries(KEYS, inner), max_leaves=5))


def test_maps_merge_lists_are_replaced_and_nulls_reach_helm():
    base = {"limits": {"cpu": 1, "memory": "1Gi"}, "args": [1, 2], "probe": {"path": "/"}}
    override = {"limits": {"memory": "24Mi"}, "args": [3], "probe": None}
    assert merged(base, override) == {"limits": {"cpu": 1, "memory": "24Mi"}, "args": [3], "probe": None}


def test_dropping_a_chart_default_is_a_change():
    assert not includes({"replicas": 1}, {"probe": None})


@settings(derandomize=True, max_examples=60, deadline=None)
@given(VALUES, VALUES)
def test_injecting_twice_changes_nothing_more(base, override):
    assert includes(merged(base, override), override)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(VALUES, VALUES)
def test_an_override_can_be_taken_out_again(base, override):
    assert without(merged(base, override), override, base) == base
