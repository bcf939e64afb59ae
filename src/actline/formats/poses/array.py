"""Poses as a plain array: `(frames, points, 2 or 3)`, or `(frames, subjects, points, 2 or 3)`."""

from contextlib import suppress
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy

from actline.core.poses import Poses

# Where x and y run past this and the third number stays within 0 to 1, it is a confidence.
_PIXELS = 20


def is_pose_array(path: Path) -> bool:
    """Tells poses from features, which have only two axes that are longer than one."""
    with suppress(OSError, ValueError, EOFError, SyntaxError, TokenError):
        values = npy.open_memmap(path, "r")
        return values.squeeze().ndim > 2 and values.ndim <= 4 and values.shape[-1] in (2, 3)
    return False


def read_array(path: Path) -> Poses:
    """A point was not found where it is NaN or, unless it always is, at zero."""
    if not is_pose_array(path):
        raise ValueError("it has another shape, or is cut short")
    values = np.array(npy.open_memmap(path, "r"), np.float32)
    values = values[:, None] if values.ndim == 3 else values
    at_zero = ~values.any(-1)
    confidence = np.array(np.isfinite(values).all(-1) & (~at_zero | at_zero.all(0)), np.float32)
    found = values[confidence > 0]
    if (
        values.shape[-1] == 3
        and len(found)
        and np.ptp(found[:, :2]) > _PIXELS
        and np.abs(found[:, 2] - 0.5).max() <= 0.5
    ):
        confidence *= np.nan_to_num(values[..., 2])
        values = values[..., :2]
    points = tuple(f"point_{number}" for number in range(values.shape[2]))
    return Poses(values, confidence, points, tuple(str(number + 1) for number in range(values.shape[1])))
