"""An override must touch only what it names, or agents would see restarts that no fault caused."""

import json
import subprocess
from functools import cache

import pytest
import yaml

from sredrill.gateway import harness_words
from sredrill.infra.assets import asset
from sredrill.infra.programs import program


@cache
def render(values="{}"):
    command = [program("helm"), "template", "app", asset("charts/bank"), "--namespace=support", "--values=-"]
    text = subprocess.run(command, input=values, capture_output=True, text=True, check=True, env={}).stdout
    objects = filter(None, yaml.load_all(text, yaml.CSafeLoader))
    return {f"{o['metadata']['namespace']}/{o['kind']}/{o['metadata']['name']}": o for o in objects}


def changed(values):
    before, after = render(), render(json.dumps(values))
    return {name for name in before | after if before.get(name) != after.get(name)}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            {"services": {"ledger": {"config": {"DB_POOL_SIZE": 1}}, "fx": {"replicas": 0}}},
            {"bank/ConfigMap/pacioli-config", "bank/Deployment/pacioli", "bank/Deployment/cambio"},
        ),
        (
            {"services": {"fraud": {"revision": "abc"}, "database": {"settings": {"max_connections": 5}}}},
            {"bank/Deployment/sherlock", "bank/Deployment/granary"},
        ),
        (
            {"services": {"auth": {"service": {"targetPort": 1}}, "cache": {"password": "new"}}},
            {"bank/Service/janus", "bank/Secret/magpie-credentials"},
        ),
        (
            {
                "outside": {
                    "surge": {"enabled": True},
                    "stuffing": {"enabled": True},
                    "cardnet": {"behaviour": {"failure": {"percent": 100}}},
                }
            },
            {"support/Deployment/surge", "support/Deployment/stuffing", "support/Deployment/tessera"},
        ),
        (
            {
                "extraObjects": {
                    "q": {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}}
                },
                "extraServices": {"canary": {"role": "fx", "name": "cambio-next"}},
            },
            {"bank/ResourceQuota/q", "bank/Deployment/cambio-next", "bank/ConfigMap/cambio-next-config"},
        ),
    ],
)
def test_an_override_changes_only_what_it_names(values, expected):
    assert changed(values) == expected


def test_numbers_reach_the_environment_as_written():
    values = {"services": {"fx": {"env": {"LARGE": 5000000, "NONE": 0, "SMALL": 0.05}}}}
    pod = render(json.dumps(values))["bank/Deployment/cambio"]["spec"]["template"]["spec"]
    env = {variable["name"]: variable.get("value") for variable in pod["containers"][0]["env"]}
    assert (env["LARGE"], env["NONE"], env["SMALL"]) == ("5000000", "0", "0.05")


def test_the_visible_namespace_holds_nothing_of_the_outside_but_the_card_networks_address():
    visible = {name: each for name, each in render().items() if name.startswith("bank/")}
    assert harness_words.find_in(visible) == []
    assert [name for name, each in visible.items() if "support" in json.dumps(each)] == [
        "bank/Service/tessera"
    ]
    assert "customers" not in json.dumps(visible)
