"""Where a body is and how large, from its joints.

Joints are arrays `(..., joints, 3)` of x, y and confidence, of which the first 17 are COCO's. A confidence of 0
marks a joint that was not found. Lengths are in units of the frame's shorter side, so resolution does not matter.
"""

import numpy as np
from numpy.typing import NDArray

from actline.core.grid import Floats
from actline.core.poses import COCO

SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = ([i, i + 1] for i in range(5, len(COCO), 2))
# The torso, thigh and shin: their ends, and their share of a standing person's height.
_PARTS = np.array([[SHOULDERS, HIPS, KNEES], [HIPS, KNEES, ANKLES]])
_SHARES = np.array([0.29, 0.24, 0.24], np.float32)
_SMALLEST = 0.02


def nobody() -> Floats:
    """Returns the joints of a frame without a person."""
    return np.zeros((len(COCO), 3), np.float32)


def present(joints: Floats) -> NDArray[np.bool_]:
    """Says of each frame whether somebody is in it."""
    return np.asarray((joints[..., 2] > 0).any(-1))


def bounds(joints: Floats) -> tuple[Floats, Floats]:
    """Returns the top left and bottom right corners of the joints of frames with somebody in them."""
    points = joints[..., :2]
    found = joints[..., 2:] > 0
    return np.where(found, points, np.inf).min(-2), np.where(found, points, -np.inf).max(-2)


def centre(joints: Floats) -> Floats:
    """Returns the middle of the joints' bounding box."""
    low, high = bounds(joints)
    return (low + high) / 2


def height(joints: Floats) -> Floats:
    """Estimates the standing height from the bones, so that bending does not change it; without bones, the extent."""
    upper, lower = joints[..., _PARTS[0], :], joints[..., _PARTS[1], :]
    found = (upper[..., 2] > 0) & (lower[..., 2] > 0)
    # Of the left and the right bone, the longer is the less foreshortened.
    lengths = (np.hypot(upper[..., 0] - lower[..., 0], upper[..., 1] - lower[..., 1]) * found).max(-1)
    share = found.any(-1) @ _SHARES
    low, high = bounds(joints)
    estimate = np.where(share > 0, lengths.sum(-1) / np.maximum(share, 1e-6), (high - low).max(-1))
    return np.maximum(estimate, _SMALLEST).astype(np.float32)
