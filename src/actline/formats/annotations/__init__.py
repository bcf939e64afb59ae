"""A module for each annotation format, all with the same `read` and `write`. `formats.catalogue` lists them."""
