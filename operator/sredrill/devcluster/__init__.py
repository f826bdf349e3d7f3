"""Local clusters: the kind and embedded providers, their programs and their images."""

from sredrill.devcluster.lifecycle import current, down, up
from sredrill.devcluster.state import Cluster

__all__ = ["Cluster", "current", "down", "up"]
