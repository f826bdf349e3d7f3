"""Discovery in both of its forms, and the OpenAPI that `kubectl explain` reads."""

from dataclasses import replace
from typing import Any

from sredrill.api.base import Values
from sredrill.api.snapshot import ClusterSnapshot, Kind
from sredrill.gateway.channels.kubernetes.discovery import AGGREGATED, NO_SUCH_PATH
from sredrill.gateway.exchange import JSON, Call, Reply, encode, json_reply
from sredrill_judges.advice.tables import table

_SCALARS = ("string", "integer", "number", "boolean", "object")

_Groups = dict[str, dict[str, list[Kind]]]


def read(cluster: ClusterSnapshot, call: Call) -> Reply:
    path = call.path.rstrip("/")
    groups: _Groups = {}
    for kind in cluster.kinds:
        groups.setdefault(kind.group, {}).setdefault(kind.api_version, []).append(kind)
    if path in ("/api", "/apis") and AGGREGATED in call.headers.get("accept", ""):
        items = [_aggregated(name, groups[name]) for name in groups if bool(name) == (path == "/apis")]
        head = {"kind": "APIGroupDiscoveryList", "apiVersion": "apidiscovery.k8s.io/v2", "metadata": {}}
        return Reply(encode(head | {"items": items}), content_type=AGGREGATED)
    found = _document(cluster, groups, path)
    if found is None:
        return NO_SUCH_PATH
    reply = json_reply(found)
    # A custom resource's schema is evidence. Kubernetes' own are not.
    is_own = path.startswith("/openapi/v3/") and not any(
        kind.is_custom for kind in cluster.kinds if path.endswith(kind.root)
    )
    return replace(reply, record=f"OpenAPI document, {len(reply.body)} bytes") if is_own else reply


def _document(cluster: ClusterSnapshot, groups: _Groups, path: str) -> Values | None:
    roots = {kinds[0].root: kinds for versions in groups.values() for kinds in versions.values()}
    if path == "/version":
        return cluster.server
    if path == "/api":
        return {"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []}
    if path == "/apis":
        listed = [_group(name, list(versions)) for name, versions in groups.items() if name]
        return {"kind": "APIGroupList", "apiVersion": "v1", "groups": listed}
    if (name := path.removeprefix("/apis/")) in groups:
        return {"kind": "APIGroup", "apiVersion": "v1", **_group(name, list(groups[name]))}
    if kinds := roots.get(path):
        head = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": kinds[0].api_version}
        return head | {"resources": [_resource(kind) for kind in kinds]}
    if path == "/openapi/v3":
        return {"paths": {root[1:]: {"serverRelativeURL": f"/openapi/v3{root}"} for root in roots}}
    kinds = roots.get(path.removeprefix("/openapi/v3"))
    return _openapi(cluster, kinds) if kinds else None


def _group(name: str, versions: list[str]) -> Values:
    listed = [{"groupVersion": each, "version": each.rpartition("/")[2]} for each in versions]
    return {"name": name, "versions": listed, "preferredVersion": listed[0]}


def _names(kind: Kind) -> Values:
    names = {"verbs": kind.verbs, "shortNames": kind.short_names, "categories": kind.categories}
    return {key: value for key, value in names.items() if value}


def _singular(kind: Kind) -> str:
    return "" if kind.group == "metrics.k8s.io" else kind.kind.lower()


def _resource(kind: Kind) -> Values:
    names = {"name": kind.plural, "singularName": _singular(kind), "kind": kind.kind}
    return {**names, "namespaced": kind.namespaced, **_names(kind)}


def _identity(kind: Kind) -> Values:
    return {"group": kind.group, "version": kind.api_version.rpartition("/")[2], "kind": kind.kind}


def _aggregated(name: str, versions: dict[str, list[Kind]]) -> Values:
    def resource(kind: Kind) -> Values:
        scope = "Namespaced" if kind.namespaced else "Cluster"
        names = {"resource": kind.plural, "singularResource": _singular(kind)}
        return {**names, "responseKind": _identity(kind), "scope": scope, **_names(kind)}

    listed = [
        {"version": version.rpartition("/")[2], "freshness": "Current", "resources": [*map(resource, kinds)]}
        for version, kinds in versions.items()
    ]
    return {"metadata": {"name": name} if name else {}, "versions": listed}


def _openapi(cluster: ClusterSnapshot, kinds: list[Kind]) -> Values:
    schemas: Values = {}
    paths = {}
    for kind in kinds:
        name = table("schemas")["kinds"].get(f"{kind.api_version}/{kind.kind}")
        if name:
            _built_in(name, schemas)
        else:
            schemas[name := f"{kind.group}.{kind.kind}"] = _custom(cluster, kind)
        schemas[name] = schemas[name] | {"x-kubernetes-group-version-kind": [_identity(kind)]}
        operation = {
            "x-kubernetes-group-version-kind": _identity(kind),
            "responses": {"200": {"content": {JSON: {}}}},
        }
        paths[f"{kind.root}/{kind.plural}"] = {"get": operation}
    info = {"title": "Kubernetes", "version": "unversioned"}
    return {"openapi": "3.0.0", "info": info, "paths": paths, "components": {"schemas": schemas}}


def _custom(cluster: ClusterSnapshot, kind: Kind) -> Values:
    for definition in cluster.objects("CustomResourceDefinition"):
        for version in (
            definition["spec"]["versions"] if definition["metadata"]["name"] == kind.qualified else ()
        ):
            if version["name"] == _identity(kind)["version"]:
                return dict(version.get("schema", {}).get("openAPIV3Schema", {}))
    return {"type": "object"}


def _built_in(shape: Any, schemas: Values) -> Values:
    """From the advice checker's table, which has fields and types but no descriptions."""
    if isinstance(shape, list):
        return {"type": "array", "items": _built_in(shape[0], schemas)}
    if isinstance(shape, dict) and "*" in shape:
        return {"type": "object", "additionalProperties": _built_in(shape["*"], schemas)}
    if isinstance(shape, dict):
        fields = {name: _built_in(inner, schemas) for name, inner in shape["fields"].items()}
        return {"type": "object", "properties": fields, "required": shape["required"]}
    if shape in _SCALARS:
        return {"type": shape}
    if shape not in schemas:
        schemas[shape] = {}  # Some refer to themselves.
        if (inner := table("schemas")["types"].get(shape, "any")) != "any":
            schemas[shape] = _built_in(inner, schemas)
    return {"allOf": [{"$ref": f"#/components/schemas/{shape}"}]}
