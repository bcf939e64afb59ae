"""A folder of recordings and its labels, checked before anything is trained on it."""
