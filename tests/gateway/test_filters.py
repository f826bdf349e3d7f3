import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from tests.gateway.support import seeded

from sredrill.gateway import harness_words
from sredrill.gateway.channels.kubernetes import selectors
from sredrill.gateway.exchange import Refusal, Reply, json_reply

TRACES = [
    "sredrill.dev/x",
    "Chaos Mesh",
    "PodNetworkChaos",
    "sh.helm.release.v1",
    "load-generator",
    "stress-ng",
]
ORDINARY = [
    "chaos",
    "helm upgrade",
    "payload generator",
    "load generated",
    "radiochaos",
    "pause:3.10",
    "é",
    "",
]


def documents(words):
    texts = st.lists(st.sampled_from(words), max_size=3).map("\n".join)
    return st.recursive(
        texts | st.none(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
        max_leaves=6,
    )


@seeded
@given(documents(TRACES + ORDINARY))
@example("ready\nPodNetworkChaos")
def test_no_trace_survives_anywhere_in_a_document(document):
    text = json.dumps(harness_words.scrub(document))
    assert not any(trace in text for trace in TRACES)


@seeded
@given(documents(ORDINARY))
def test_ordinary_text_is_left_alone(document):
    assert harness_words.scrub(document) == document


def test_a_variable_named_for_the_harness_goes_with_its_value():
    variables = [{"name": "SREDRILL_FAULT", "value": "oom"}, {"name": "PORT", "value": "80"}]
    assert harness_words.scrub(variables) == variables[1:]


@pytest.mark.parametrize(
    ("selector", "matches"),
    [
        ("", True),
        ("app=web", True),
        (" app == web , tier", True),
        ("app!=web", False),
        ("zone!=a", True),
        ("tier=", True),
        ("zone=", False),
        ("app in (db, web)", True),
        ("app notin (web)", False),
        ("zone notin (a),!zone", True),
        ("!app", False),
        ("a.io/name=x", True),
    ],
)
def test_selectors_mean_what_they_mean_to_kubernetes(selector, matches):
    assert selectors.parse(selector)({"app": "web", "tier": "", "a.io/name": "x"}) is matches


@pytest.mark.parametrize(
    "selector", ["app=web,", "=web", "app in web", "a b", "app=(x)", " " * 9000 + "a" * 9000 + "("]
)
def test_a_malformed_selector_is_refused(selector):
    with pytest.raises(Refusal, match="label selector"):
        selectors.parse(selector)


def test_what_the_quick_json_library_refuses_is_filtered_and_served_all_the_same():
    found = Reply(rb'{"half": "\ud800", "by": "chaos-mesh"}').json()
    assert json_reply(harness_words.scrub(found)).json() == {"half": "?"}
    assert harness_words.find_in({None: "sredrill"}) == ["sredrill"]
