"""The embedded cluster's stand-in for Chaos Mesh and for a network plugin that enforces NetworkPolicy.

It runs inside the node's namespaces, and changes nothing outside them.
"""

CAPABILITIES = [
    "PodChaos/pod-kill",
    "PodChaos/pod-failure",
    "PodChaos/container-kill",
    "NetworkChaos/partition",
    "NetworkChaos/loss",
    "NetworkChaos/delay",
    "NetworkChaos/netem",
    "NetworkChaos/bandwidth",
    "StressChaos/cpu",
    "StressChaos/memory",
    "NetworkPolicy",
]
