"""Trials with no cluster: the usual gateway, in front of frozen incidents and made-up clusters."""

UNFINISHED = ".unfinished"
"""A file in a local run's folder. It is locked while the run goes on, and removed once all is judged."""
