"""Random colours of the kinds that clothes, walls and floors have."""

import colorsys

import numpy as np

from actline.formats.mocap.take import Array


def random_colour(
    rng: np.random.Generator, saturation: float = 0.8, brightness: tuple[float, float] = (0.1, 0.95)
) -> Array:
    """Returns RGB from 0 to 255. Muted colours are commoner than vivid ones."""
    return 255 * np.array(colorsys.hsv_to_rgb(rng.random(), saturation * rng.random() ** 1.3, rng.uniform(*brightness)))
