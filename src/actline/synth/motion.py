"""Motion that belongs to no skeleton, so that any body can perform it and any two can be blended.

A motion is an array `(frames, ROWS, 3)` at `RATE` frames a second. Its axes turn with the person: x is their left, y
is up and z is ahead. Most rows are the unit directions of bones. `STEP` is the velocity over the floor, in metres a
second. `LIFT` holds the rate of turning, in radians a second, then the height of the lowest part above the floor.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from actline.formats.mocap.take import Array

RATE = 50
LEG_M = 0.82

# HIPS and SHOULDERS point from right to left; CROWN and GAZE are the head's up and ahead.
HIPS, SHOULDERS, TRUNK, CROWN, GAZE = range(5)
# Each is a pair of rows: left, then right.
UPPER_ARMS, FOREARMS, THIGHS, SHINS, FEET = (slice(row, row + 2) for row in range(5, 15, 2))
ARMS, LEGS, BONES = slice(5, 9), slice(9, 13), slice(0, 15)
STEP, LIFT, ROWS = 15, 16, 17

LEFT, UP, AHEAD = np.eye(3)
OUTWARD = np.array([[1.0], [-1.0]])
FLAT_FOOT = np.array([0, -0.38, 0.925])


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def dot(a: Array, b: Array) -> Array:
    """The dot product over the last axis, which is kept."""
    return (a * b).sum(-1, keepdims=True)


def axes_of(left: Array, up: Array) -> Array:
    """Returns the rows left, up and ahead, `(..., 3, 3)`, at right angles. `up` keeps its direction."""
    up = unit(up)
    ahead = unit(np.cross(left, up))
    return np.stack([np.cross(up, ahead), up, ahead], -2)


def turned(vectors: Array, angles: Array) -> Array:
    """Turns each frame's vectors `(frames, n, 3)` to the left about the vertical."""
    cos = np.cos(angles)[:, None]
    sin = np.sin(angles)[:, None]
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.stack([cos * x + sin * z, y, cos * z - sin * x], -1)


def travel(motion: Array) -> tuple[Array, Array]:
    """Returns each frame's place on the floor and heading, starting at the origin and facing along z."""
    heading = np.cumsum(motion[:, LIFT, 0], dtype=float) / RATE
    return np.cumsum(turned(motion[:, [STEP]], heading)[:, 0], axis=0) / RATE, heading


def smooth(values: Array, seconds: float, rate: float = RATE) -> Array:
    return gaussian_filter1d(values, seconds * rate, axis=0, mode="nearest")


def eased(frames: int) -> Array:
    """Returns speeds, a second, that rise and fall over so many frames and cover a distance of 1."""
    speeds = np.hanning(frames + 2)[1:-1]
    return speeds / speeds.sum() * RATE


def sample(values: Array, frames: Array) -> Array:
    """Interpolates at fractional frame numbers, holding the ends."""
    frames = np.clip(frames, 0, len(values) - 1)
    before = frames.astype(int)
    weight = (frames - before).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] * (1 - weight) + values[np.minimum(before + 1, len(values) - 1)] * weight


def mirrored(motion: Array) -> Array:
    """Swaps left and right."""
    result = motion * [-1, 1, 1]
    result[:, [HIPS, SHOULDERS]] *= -1
    for pair in (UPPER_ARMS, FOREARMS, THIGHS, SHINS, FEET):
        result[:, pair] = result[:, pair][:, ::-1].copy()
    return result
