"""Generates the CustomResourceDefinitions from the models: `python -m sredrill.api.crds FOLDER`."""

import sys
from pathlib import Path
from typing import Any

import yaml

from sredrill.api.agent import Agent
from sredrill.api.application import Application
from sredrill.api.base import GROUP, VERSION, Resource
from sredrill.api.evalrun import EvalRun
from sredrill.api.incident import Incident
from sredrill.api.panel import JudgePanel
from sredrill.api.scenario import Scenario

Schema = dict[str, Any]

_RULES = "x-kubernetes-validations"
_SUCCEEDED = '.status.conditions[?(@.type=="Succeeded")]'
_COUNTS = {name.title(): f".status.trials.{name}" for name in ("passed", "failed", "unscored")}
_COLUMNS: dict[type[Resource], dict[str, str]] = {
    Application: {"Chart": ".spec.chart", "Running in": ".spec.running.namespace"},
    Scenario: {
        "Suite": r".metadata.labels.sredrill\.dev/suite",
        "Category": r".metadata.labels.sredrill\.dev/category",
        "Difficulty": r".metadata.labels.sredrill\.dev/difficulty",
        "Title": ".spec.title",
    },
    Agent: {"Timeout": ".spec.timeoutSeconds", "Description": ".spec.description"},
    JudgePanel: {"Judges": ".spec.judges[*].model"},
    EvalRun: {
        "Succeeded": f"{_SUCCEEDED}.status",
        "Incidents": ".status.incidents",
        **_COUNTS,
        "Judged by": ".status.judgedBy",
        "Message": f"{_SUCCEEDED}.message",
    },
    Incident: {
        "Scenario": ".spec.scenario",
        "Step": ".status.step",
        "Sandbox": ".status.sandbox",
        **_COUNTS,
        "Message": ".status.message",
    },
}


def _structural(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    """Rewrites JSON Schema into the subset that Kubernetes accepts: no references, no null, no unions."""
    own = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf", "title")}
    options = [option for option in schema.get("anyOf", []) if option.get("type") != "null"]
    if len(options) > 1:
        raise ValueError(f"a CRD cannot hold the union {options}: use one optional field for each")
    if options or "$ref" in schema:
        inner = _structural(
            options[0] if options else definitions[schema["$ref"].split("/")[-1]], definitions
        )
        rules = inner.get(_RULES, []) + own.get(_RULES, [])
        own = inner | own | ({_RULES: rules} if rules else {})
    else:
        if "properties" in own:
            own["properties"] = {
                name: _structural(part, definitions) for name, part in own["properties"].items()
            }
            own.pop("additionalProperties", None)
        if patterns := own.pop("patternProperties", None):  # the model still checks the keys
            (own["additionalProperties"],) = patterns.values()
        if own.get("additionalProperties") is True:
            del own["additionalProperties"]
            own["x-kubernetes-preserve-unknown-fields"] = True
        for key in ("items", "additionalProperties"):
            if key in own:
                own[key] = _structural(own[key], definitions)
        if "const" in own:
            own["enum"] = [own.pop("const")]
        own.pop("propertyNames", None)
        for bound in ("Minimum", "Maximum"):
            if f"exclusive{bound}" in own:
                own[bound.lower()], own[f"exclusive{bound}"] = own[f"exclusive{bound}"], True
    # The models supply the other defaults; the API server would write them into every object.
    if not isinstance(own.get("default"), str | int | float) or not own["default"]:
        own.pop("default", None)
    return own


def definition(model: type[Resource]) -> Schema:
    kind, plural = model.__name__, model.__name__.lower() + "s"
    source = model.model_json_schema()
    schema = _structural({key: value for key, value in source.items() if key != "$defs"}, source["$defs"])
    schema["description"] = sys.modules[model.__module__].__doc__
    schema["properties"] |= {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object", "properties": {"name": {"type": "string", "maxLength": 63}}},
    }
    columns = [{"name": name, "type": "string", "jsonPath": path} for name, path in _COLUMNS[model].items()]
    columns.append({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"})
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "additionalPrinterColumns": columns,
        "subresources": {"status": {}} if "status" in model.model_fields else {},
        "schema": {"openAPIV3Schema": schema},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": kind, "singular": kind.lower(), "plural": plural, "categories": ["sredrill"]},
            "versions": [version],
        },
    }


def files() -> dict[str, str]:
    header = "# Generated from operator/sredrill/api by `make generate`.\n"
    return {
        f"{model.__name__.lower()}s.yaml": header
        + yaml.safe_dump(definition(model), sort_keys=False, width=110)
        for model in _COLUMNS
    }


if __name__ == "__main__":
    for file_name, text in files().items():
        Path(sys.argv[1], file_name).write_text(text)
