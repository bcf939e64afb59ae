"""Frames to features: the encoders, their registry and their cache."""
