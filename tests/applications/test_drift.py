from datetime import date

import pytest

from sredrill.infra.helm import HelmError
from sredrill.sandbox import drift
from sredrill.sandbox.revisions import Revision

TODAY = date(2030, 4, 5)


def secret(data="key: one", name="a", labels="app: a"):
    return f"---\nkind: Secret\nmetadata: {{name: {name}, labels: {{{labels}}}}}\ndata: {{{data}}}\n"


def summed(checksum):
    return secret(f"template: {{metadata: {{annotations: {{checksum/secret: {checksum}}}}}}}")


@pytest.mark.parametrize(
    ("deployed", "renderings"),
    [
        (secret() + "---\n# Source: nothing\n---\nnull\n", [secret('key: "one", other: null')]),
        (secret("mode: 493, sign: '=', day: '2020-01-01'"), [secret("mode: 0755, sign: =, day: 2020-01-01")]),
        (secret(name="b") + secret(), [secret() + secret(name="b")]),
        (secret(name="job-1"), [secret(name="job-2"), secret(name="job-3")]),
        (secret("at: 2030-01-01T09:15"), [secret("at: 2030-04-05T11:30")] * 2),
        (summed("abc"), [summed("def")] * 2),
        (secret(labels="app: a, helm.toolkit.fluxcd.io/name: shop"), [secret()]),
    ],
)
def test_form_order_and_what_is_drawn_anew_do_not_count(deployed, renderings):
    assert drift.first(deployed, renderings, TODAY) is None


@pytest.mark.parametrize(
    ("deployed", "rendered", "field"),
    [
        (secret("key: hunter2"), secret(), "Secret a, at data.key"),
        (secret("key: one, class: ''"), secret(), "Secret a, at data.class"),
        (secret("ingress: []"), secret("ingress: [{}]"), "Secret a, at data.ingress"),
        (secret("tag: 20300405-bbb"), secret("tag: 20300405-aaa"), "Secret a, at data.tag"),
        (secret() + secret(name="b"), secret(), "Secret b, at kind"),
        ("", secret(), "Secret a, at kind"),
    ],
)
def test_a_difference_is_named_without_its_value(deployed, rendered, field):
    assert drift.first(deployed, [rendered] * 2, TODAY, labels=False) == field


def test_an_object_that_only_an_installation_makes_hides_no_edit():
    renderings = [secret(name="b"), secret("other: two") + secret(name="b")]
    assert drift.first(secret("key: edited", "b"), renderings, TODAY) == "Secret b, at data.key"


def test_labels_count_unless_left_out():
    deployed = secret(labels="app: a, team: web")
    assert drift.first(deployed, [secret()], TODAY) == "Secret a, at metadata.labels.team"
    assert drift.first(deployed, [secret()], TODAY, labels=False) is None


def test_an_unreadable_manifest_is_not_quoted():
    with pytest.raises(HelmError, match=r"not valid YAML: \w+$"):
        drift.first(secret("a: &twice hunter2, b: &twice x"), [secret()], TODAY)


def with_hooks(*hooks):
    listed = [{"events": events.split(), "manifest": manifest} for events, manifest in hooks]
    return Revision(1, {"manifest": secret(), "hooks": listed})


SCRIPT = "kind: Job\nmetadata: {name: z}\nscript: |\n  run"
OTHER = ("test", "kind: Pod\nmetadata: {name: a}")


@pytest.mark.parametrize(
    ("deployed", "rehearsed", "field"),
    [
        ([("test", SCRIPT), OTHER], [OTHER, ("test", SCRIPT + "\n")], None),
        ([("pre-install pre-upgrade", SCRIPT)], [], None),
        ([("pre-upgrade pre-rollback", SCRIPT)], [], "Job z, at kind"),
        ([("post-delete", SCRIPT + " twice")], [("post-delete", SCRIPT)], "Job z, at script"),
    ],
)
def test_a_hook_counts_if_helm_may_yet_run_it(deployed, rehearsed, field):
    theirs, ours = with_hooks(*deployed), with_hooks(*rehearsed)
    assert drift.between(theirs, [ours], TODAY, labels=True) == field
    assert (theirs.hooks == ours.hooks) == (field is None)
