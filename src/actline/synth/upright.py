"""Which way is up in a take."""

from collections.abc import Mapping

import numpy as np

from actline.core.errors import ActlineError
from actline.formats.mocap.take import Array, Take
from actline.synth import motion as m
from actline.synth.joints import SIDES

# Turns that bring each axis to Y.
_TURNS = {
    "y": np.eye(3),
    "z": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "x": np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]),
}
_UPSIDE_DOWN = np.diag([1.0, -1, -1])
# In leg lengths, how near to zero the floor is; and the share of a take for which somebody must stand.
_NEAR_FLOOR, _STANDING = 0.3, 0.05


def turn_upright(up: str) -> Array:
    if (axis := up.lstrip("+-")) not in _TURNS:
        raise ActlineError(f"up is '{up}'. Write x, y or z, with a minus sign if need be, or leave it empty.")
    return _UPSIDE_DOWN @ _TURNS[axis] if up.startswith("-") else _TURNS[axis]


def find_up(take: Take, joints: Mapping[str, int], leg: float) -> str:
    """Chooses between y and z: by which has a floor at zero, along which the legs stand, and by the rest pose.

    Each alone can mislead. Somebody who lies has legs along the floor, and somebody at the origin is near every plane.
    """
    hips, ankles = ([joints[f"{side}_{part}"] for side in SIDES] for part in ("hip", "ankle"))
    legs = m.unit((take.positions[:, hips] - take.positions[:, ankles]).mean(1))
    has_floor = np.median(np.abs(take.positions.min(1)), 0) < _NEAR_FLOOR * leg
    stands = (legs > 0.7).mean(0) >= _STANDING
    rest = _rest_pose(take)
    stands_at_rest = m.unit((rest[hips] - rest[ankles]).mean(0)) > 0.7
    _, y, z = 1.0 * has_floor + stands + 0.5 * stands_at_rest
    if y == z and has_floor[1] and stands[1]:
        return "y"  # the format's own convention
    if y == z or not max(y, z) >= 1:
        raise ActlineError("it doesn't show which way is up. Add a column called up, with y or z.")
    return "y" if y > z else "z"


def _rest_pose(take: Take) -> Array:
    """Returns the joints as they would be without any rotation."""
    places = np.zeros_like(take.positions[0])
    for joint, parent in enumerate(take.parents):
        if parent >= 0:
            offset = take.positions[0, joint] - take.positions[0, parent]
            places[joint] = places[parent] + take.rotations[0, parent].T @ offset
    return places
