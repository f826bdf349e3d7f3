"""A sandbox's archive: one small pod that keeps gone pods' logs, and objects' earlier versions.

It keeps nothing that is hidden from agents, so the gateway can serve and freeze its answers as they are.
"""
