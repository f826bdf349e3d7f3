"""The steps of an incident on a cluster, and what it remembers between them."""
