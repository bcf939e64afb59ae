"""Histograms of the directions in a field of vectors, on a grid of cells."""

import cv2
import numpy as np

from actline.core.grid import Floats


def histograms(x: Floats, y: Floats, cells: tuple[int, int], directions: int = 8) -> Floats:
    """Returns `(rows, columns, directions)`: each cell's mean length of the vectors that point near each direction."""
    angles = np.arange(directions, dtype=np.float32) * np.float32(2 * np.pi / directions)
    along = np.stack([x, y], -1) @ np.array([np.cos(angles), np.sin(angles)])
    shares = np.maximum(along - (np.hypot(x, y) * np.cos(angles[1]))[..., None], 0)
    return np.asarray(cv2.resize(shares, cells[::-1], interpolation=cv2.INTER_AREA), np.float32)


def normalised(cells: Floats) -> Floats:
    """Scales histograms to unit length by the square root, so that a few strong vectors don't drown the rest."""
    return np.sqrt(cells / (cells.sum() + np.float32(1e-2)))


def either_way(cells: Floats, heading: float) -> Floats:
    """Folds the right half onto the left, so that a mirrored action gives the same numbers.

    Args:
        cells: From `histograms`, with an even number of columns.
        heading: From -1, going left, to 1, going right. It tells front from back; at 0 only the asymmetry is kept.
    """
    directions = cells.shape[-1]
    half = cells.shape[1] // 2
    mirrored = cells[:, ::-1, (directions // 2 - np.arange(directions)) % directions]
    both, difference = (cells + mirrored)[:, :half], (cells - mirrored)[:, :half]
    return np.concatenate([both, difference * heading + np.abs(difference) * (1 - abs(heading))], 1)
