"""Action segmentation: networks, losses, self-supervision, decoding and the `Segmenter`."""
