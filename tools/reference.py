"""Writes docs/reference/fields.md from the models of the resources and of the gateway's tools."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sredrill.api.agent import AgentSpec
from sredrill.api.application import ApplicationSpec
from sredrill.api.evalrun import EvalRunSpec, EvalRunStatus
from sredrill.api.nightly import Nightly
from sredrill.api.panel import JudgePanelSpec
from sredrill.api.scenario import ScenarioSpec
from sredrill.gateway.tools import TOOLS

Schema = dict[str, Any]

PAGE = Path(__file__).parents[1] / "docs/reference/fields.md"
_OPENING = """\
# Fields and tools

`make generate` writes this page from the models, and `kubectl explain agent.spec` shows the same on a
cluster. Every resource has `apiVersion: sredrill.dev/v1alpha1`, and these fields are under its `spec`.
A field in **bold** is required, `[]` marks a list and `.*` a map. A Secret key is written
`{name: SECRET, key: KEY}`, and names a Secret in the operator's namespace."""
_SECTIONS: dict[str, type[BaseModel]] = {
    "EvalRun": EvalRunSpec,
    "EvalRun status": EvalRunStatus,
    "Agent": AgentSpec,
    "JudgePanel": JudgePanelSpec,
    "Scenario": ScenarioSpec,
    "Application": ApplicationSpec,
    "Nightly values": Nightly,
}
_TYPES = {"string": "text", "integer": "number", "object": "map"}


def _unwrapped(field: Schema) -> tuple[str, Schema]:
    """The marks of the lists and maps around a value, and the value's own schema."""
    field = field | next(iter(field.get("anyOf", [])), {})
    values = next(iter(field.get("patternProperties", {}).values()), field.get("additionalProperties"))
    for mark, inner in (("[]", field.get("items")), (".*", values)):
        if isinstance(inner, dict):
            marks, value = _unwrapped(inner)
            return mark + marks, value
    return "", field


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {each}" for key, each in value.items())
    return ", ".join(value) if isinstance(value, list) else str(value).replace("True", "true")


def _value(field: Schema, value: Schema, described: dict[str, str]) -> str:
    model = value.get("$ref", "").rpartition("/")[2]
    if model:
        return described.get(model, "")
    shown = ", ".join(value.get("enum", [])) or _TYPES.get(value.get("type", ""), value.get("type", ""))
    if value.get("maximum", 2**30) < 2**30:
        shown = f"{value.get('minimum', 0)} to {value['maximum']}"
    return f"{shown}; default `{_plain(field['default'])}`" if field.get("default") else shown


def _rows(model: Schema, models: Schema, prefix: str, described: dict[str, str]) -> Iterator[str]:
    """A model is spelt out where it first appears, and `described` has what later rows say of it."""
    for name, field in model["properties"].items():
        marks, value = _unwrapped(field)
        path, inner = prefix + name + marks, value.get("$ref", "").rpartition("/")[2]
        is_new = inner and inner not in described
        meaning = field.get("description") or (models[inner].get("description", "") if is_new else "")
        most = (field | next(iter(field.get("anyOf", [])), {})).get("maxItems")
        shown = [_value(field, value, described), _choice(models[inner]) if is_new else ""]
        cells = [
            f"**`{path}`**" if name in model.get("required", []) else f"`{path}`",
            "; ".join(filter(None, [*shown, most and f"at most {most}"])),
            " ".join(meaning.split()).replace("|", r"\|"),
        ]
        yield f"|{'|'.join(cells)}|"
        if is_new:
            described[inner] = f"as `{path}`"
            yield from _rows(models[inner], models, f"{path}.", described)


def _choice(model: Schema) -> str:
    messages = (rule["message"] for rule in model.get("x-kubernetes-validations", []))
    return next((each.removeprefix("set ") for each in messages if each.startswith("set ")), "")


def _tools() -> Iterator[str]:
    for name, tool in sorted(TOOLS.items(), key=lambda each: (each[1].writes, each[1].channels, each[0])):
        fields = tool.model_fields.items()
        arguments = ", ".join(f"**{key}**" if each.is_required() else key for key, each in fields)
        channels = ", ".join(tool.channels) + ", in a repair" * tool.writes
        yield f"|`{name}`|{arguments}|{channels}|"


def page() -> str:
    parts = [_OPENING]
    described = {"SecretKey": "Secret key", "Condition": "see [Runs](runs.md#a-runs-status)"}
    for title, model in _SECTIONS.items():
        schema = model.model_json_schema()
        choice = f"Set {_choice(schema)}.\n\n" if _choice(schema) else ""
        rows = "\n".join(_rows(schema, schema.get("$defs", {}), "", described))
        parts.append(f"## {title}\n\n{choice}|Field|Value|Meaning|\n|---|---|---|\n{rows}")
        described[model.__name__] = f"as in {title}"
    tools = "\n".join(_tools())
    parts.append(
        "## MCP tools\n\nAn agent is offered the tools of its channels. In `sredrill play`, `oncall tools`"
        f" describes each argument.\n\n|Tool|Arguments|Channel|\n|---|---|---|\n{tools}"
    )
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
