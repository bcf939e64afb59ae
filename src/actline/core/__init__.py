"""The types that everything shares, and settings, errors, files, the cache, progress and workers."""
