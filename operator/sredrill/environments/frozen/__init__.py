"""An incident as one portable file: its format, and how it is taken from a live sandbox."""
