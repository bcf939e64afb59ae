"""Whole jobs: what the commands do, as Python functions."""
