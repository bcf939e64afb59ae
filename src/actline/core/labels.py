"""The labels that mean the same everywhere."""

BACKGROUND = "background"
"""The label of time that somebody watched, and in which nothing happens."""
UNLABELLED = "unlabelled"
"""The label of time that nobody has looked at. It is neither learned nor scored."""
