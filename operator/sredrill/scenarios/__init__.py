"""Scenarios and applications as files: reading them, varying them and checking them."""
