"""Motion capture in, labelled video out."""
