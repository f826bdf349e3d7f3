"""A one-node Kubernetes made of the real programs, in namespaces of its own, without Docker.

`provider` runs in the user's command. It starts `supervisor` as the first process of the new namespaces;
every other process, mount and interface descends from that one and ends with it.
"""
