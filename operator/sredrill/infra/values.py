"""Merging Helm values, apart from Helm itself, which needs a cluster."""

from sredrill.api.base import Values


def merged(base: Values, override: Values) -> Values:
    """Maps merge and all else is replaced. A null stays, because Helm needs it to drop a chart's default."""
    result = dict(base)
    for key, value in override.items():
        both_maps = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_maps else value
    return result
