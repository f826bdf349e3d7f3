from tests.live.conftest import cluster, cluster_is_ours

__all__ = ["cluster", "cluster_is_ours"]
