"""A person, or the coding agent in their editor, takes one incident as a `page` agent would."""
