"""A local page for correcting timelines and retraining on the corrections. See `server.review`."""
