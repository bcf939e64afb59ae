"""Estimating and tracking people, once and cached; and the geometry of a body."""
