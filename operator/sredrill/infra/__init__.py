"""Plumbing that knows nothing of trials: the Kubernetes API, Helm, outside programs and settings."""
