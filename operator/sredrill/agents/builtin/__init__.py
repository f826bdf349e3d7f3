"""The agents that come with sredrill. They run in Jobs and see only the gateway, like any other."""

MODEL_REFUSED = 78
"""The reference agent's exit code when its model turns the first request away."""
