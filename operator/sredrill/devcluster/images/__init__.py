"""Container images assembled from packages, for a cluster that has no registry and no Docker."""
