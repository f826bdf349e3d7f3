"""Writes the tables that advice is checked against, from the real kubectl, helm and API server.

Run `python tools/advice_tables.py "$KUBECONFIG"` when their versions change. With no kubeconfig, it writes
only the table of commands.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from sredrill.infra import conda
from sredrill.infra.cache import cached
from sredrill.infra.programs import program
from sredrill_judges import advice

_COMMAND = re.compile(r"^  ([a-z][a-z-]+) +\S", re.M)
_LISTS = re.compile(r"^[A-Z][\w ()]*(?:Commands|commands)[\w ()]*:\n((?:  .*\n)+)", re.M)
_KUBECTL_FLAG = re.compile(r"^    (?:(-\w), )?(--[\w-]+)=(.*):$", re.M)
_HELM_FLAG = re.compile(r"^ +(?:(-\w), )?(--[\w-]+)( [\w\[\]=\"]+)?(?:  |$)", re.M)
_ALIASES = re.compile(r"^Aliases:\n *(.*)", re.M)
_VALUE_IS_OPTIONAL = {"--dry-run", "--cascade", "--validate"}
_EARLIER = {"kubectl": "kubernetes-client=1.30", "helm": "kubernetes-helm=3"}
"""The oldest releases that a reader is taken to have."""
_OLD_KUBECTL = "kubernetes-client=1.17"
"""Its help still shows flags that later releases accept and hide, such as --record."""
_HIDDEN_BY_HELM = ["--recreate-pods"]


def _release(spec: str, name: str) -> Path:
    return cached(f"programs/earlier-{name}", spec, lambda to: conda.install([spec], to)) / "bin" / name


def _run(path: Path, *arguments: str, check: bool = True) -> str:
    done = subprocess.run([path, *arguments], capture_output=True, text=True, check=check)
    return done.stdout or done.stderr


def _flags(text: str) -> dict[str, bool]:
    """Each flag, and whether it takes the next word as its value."""
    found = [(s, long, default not in ("true", "false")) for s, long, default in _KUBECTL_FLAG.findall(text)]
    found += [(s, long, bool(kind) and "[=" not in kind) for s, long, kind in _HELM_FLAG.findall(text)]
    return {
        flag: takes and long not in _VALUE_IS_OPTIONAL
        for short, long, takes in found
        for flag in (short, long)
        if flag
    }


def _hidden(release: Path, path: list[str], shown: dict[str, bool]) -> dict[str, bool]:
    """Deprecated flags that the release accepts although its help leaves them out."""
    candidates = _HIDDEN_BY_HELM
    if release.name == "kubectl":
        old = _run(_release(_OLD_KUBECTL, "kubectl"), *path, "--help", check=False)
        candidates = re.findall(r"^ +(?:-\w, )?(--[\w-]+)=", old, re.M)
    replies = {f: _run(release, *path, "--help", f, check=False) for f in candidates if f not in shown}
    return {f: "flag needs an argument" in said for f, said in replies.items() if "unknown flag" not in said}


def _add(node: dict[str, Any], release: Path, path: list[str], shared: dict[str, bool]) -> list[str]:
    """Adds what the release accepts of one command to `node`, and returns the command's aliases."""
    text = _run(release, *path, "--help")
    own = {flag: takes for flag, takes in _flags(text).items() if flag not in shared}
    node["flags"] |= own | (_hidden(release, path, shared | own) if path else {})
    for verb in (verb for block in _LISTS.findall(text) for verb in _COMMAND.findall(block)):
        if verb not in ("help", "completion"):
            child = node["verbs"].setdefault(verb, {"flags": {}, "verbs": {}})
            node["verbs"] |= dict.fromkeys(_add(child, release, [*path, verb], shared), child)
    aliases = _ALIASES.search(text)
    return re.findall(r"[\w-]+", aliases[1]) if aliases else []


def _commands(name: str, options: str) -> dict[str, Any]:
    root: dict[str, Any] = {"flags": {"-h": False, "--help": False}, "verbs": {}}
    for release in (_release(_EARLIER[name], name), program(name)):
        root["flags"] |= _flags(_run(release, options))
        _add(root, release, [], root["flags"])
    return root


def _type(schema: dict[str, Any]) -> Any:
    if "$ref" in schema:
        return schema["$ref"].removeprefix("#/definitions/io.k8s.")
    if "items" in schema:
        return [_type(schema["items"])]
    if "additionalProperties" in schema:
        return {"*": _type(schema["additionalProperties"])}
    return schema.get("type", "object")


def _schemas(kubeconfig: str) -> dict[str, Any]:
    def get(path: str) -> Any:
        return json.loads(_run(program("kubectl"), "--kubeconfig", kubeconfig, "get", "--raw", path))

    types, kinds, names = {}, {}, {}
    for name, schema in get("/openapi/v2")["definitions"].items():
        if not name.startswith("io.k8s.") or name.endswith("List"):
            continue
        name = name.removeprefix("io.k8s.")
        fields = {field: _type(inner) for field, inner in schema.get("properties", {}).items()}
        types[name] = {"fields": fields, "required": schema.get("required", [])} if fields else "any"
        for kind in schema.get("x-kubernetes-group-version-kind", []) if "metadata" in fields else []:
            kinds[f"{kind['group']}/{kind['version']}/{kind['kind']}".lstrip("/")] = name
    for version in sorted({kind.rpartition("/")[0] for kind in kinds}):
        for resource in get(f"/apis/{version}" if "/" in version else "/api/v1")["resources"]:
            if "/" not in resource["name"]:
                spellings = [resource["name"], resource["kind"].lower(), *resource.get("shortNames", [])]
                names |= dict.fromkeys(spellings, resource["kind"])
    return {"kubernetes": get("/version")["gitVersion"], "kinds": kinds, "names": names, "types": types}


def main(kubeconfig: str = "") -> None:
    tables = {"commands": {"kubectl": _commands("kubectl", "options"), "helm": _commands("helm", "--help")}}
    if kubeconfig:
        tables["schemas"] = _schemas(kubeconfig)
    for name, table in tables.items():
        text = json.dumps({"version": 1, **table}, separators=(",", ":"), sort_keys=True)
        Path(advice.__file__).with_name(f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
