from datetime import date

import pytest

from sredrill.sandbox import drift

TODAY = date(2030, 4, 5)


def secret(name="a", labels="{}", data="{key: one}"):
    return f"---\nkind: Secret\nmetadata: {{name: {name}, labels: {labels}}}\ndata: {data}\n"


@pytest.mark.parametrize(
    ("deployed", "renderings"),
    [
        (secret() + "---\n# Source: nothing\n", [secret(data='{key: "one", other: null}')]),
        (secret("b") + secret(), [secret() + secret("b")]),
        (secret("job-1"), [secret("job-2"), secret("job-3")]),
        (secret(data="{at: 2030-01-01}"), [secret(data="{at: 2030-04-05}")] * 2),
    ],
)
def test_form_order_and_what_is_drawn_anew_do_not_count(deployed, renderings):
    assert drift.first(deployed, renderings, TODAY) is None


@pytest.mark.parametrize(
    ("deployed", "field"),
    [
        (secret(data="{key: hunter2}"), "Secret a, at data.key"),
        (secret(data="{}"), "Secret a, at data.key"),
        (secret(data="{key: one, list: [x]}"), "Secret a, at data.list.0"),
        (secret() + secret("b"), "Secret b, at kind"),
        ("", "Secret a, at kind"),
    ],
)
def test_a_difference_is_named_without_its_value(deployed, field):
    assert drift.first(deployed, [secret()] * 2, TODAY, labels=False) == field


def test_labels_count_unless_left_out():
    deployed = secret(labels="{origin: flux}")
    assert drift.first(deployed, [secret()], TODAY) == "Secret a, at metadata.labels.origin"
    assert drift.first(deployed, [secret()], TODAY, labels=False) is None
