"""From a take to a motion, using nothing of the skeleton's rest pose, units or proportions."""

import numpy as np
from scipy.spatial.transform import Rotation

from actline.core.errors import ActlineError
from actline.formats.mocap.take import Array, Take
from actline.synth import motion as m
from actline.synth.joints import SIDES, JointNames, find_joints
from actline.synth.upright import find_up, turn_upright


def retarget(take: Take, names: JointNames, up: str = "") -> Array:
    """Returns the whole take as a motion. `up` names its upward axis, which is otherwise told from the take."""
    found = find_joints(take, names)

    def pair(part: str) -> Array:
        return take.positions[:, [found[f"{side}_{part}"] for side in SIDES]]

    joints = np.stack([pair(part) for part in ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")])
    leg = np.median(np.linalg.norm(np.diff(joints[:3], axis=0), axis=-1).sum(0))
    if len(take.positions) < 2 or leg == 0:
        raise ActlineError("it has only one frame, or legs of no length. Export it again.")
    upright = turn_upright(up or find_up(take, found, leg))
    to_metres = upright.T * m.LEG_M / leg
    hip, knee, ankle, shoulder, elbow, wrist = joints = joints @ to_metres

    motion: Array = np.zeros((len(hip), m.ROWS, 3))
    motion[:, m.HIPS], motion[:, m.SHOULDERS] = hip[:, 0] - hip[:, 1], shoulder[:, 0] - shoulder[:, 1]
    motion[:, m.TRUNK] = (shoulder - hip).mean(1)
    motion[:, m.UPPER_ARMS], motion[:, m.FOREARMS] = elbow - shoulder, wrist - elbow
    motion[:, m.THIGHS], motion[:, m.SHINS] = knee - hip, ankle - knee
    head = m.axes_of(motion[:, m.SHOULDERS], motion[:, m.TRUNK])
    if "head" in found:
        head = _head_axes(upright @ take.rotations[:, found["head"]], head)
    motion[:, [m.CROWN, m.GAZE]] = head[:, 1:]
    if "left_toe" in found and "right_toe" in found:
        toe = pair("toe") @ to_metres
        motion[:, m.FEET] = _levelled(m.unit(toe - ankle), ankle)
    else:
        toe = ankle
        motion[:, m.FEET] = m.FLAT_FOOT @ m.axes_of(motion[:, m.HIPS, None], knee - ankle)
    motion = m.unit(motion)

    across = m.smooth(motion[:, m.HIPS] + motion[:, m.SHOULDERS], 0.25, take.fps)
    heading = np.unwrap(np.arctan2(-across[:, 2], across[:, 0]))
    motion[:, m.STEP] = np.gradient(hip.mean(1), axis=0) * take.fps * [1, 0, 1]
    motion = m.turned(motion, -heading)
    motion[:, m.LIFT, 0] = np.gradient(heading) * take.fps
    motion[:, m.LIFT, 1] = _height_above_floor(joints[..., 1], ankle[..., 1], toe[..., 1])
    return m.sample(motion, np.arange(round(take.duration * m.RATE)) * take.fps / m.RATE).astype(np.float32)


def _head_axes(rotations: Array, chest: Array) -> Array:
    """Skeletons disagree on the head's own axes, so they are taken to match the chest's on average."""
    usual = Rotation.from_matrix((chest @ rotations)[:: len(chest) // 200 + 1]).mean().as_matrix()
    return usual @ rotations.swapaxes(1, 2)


def _levelled(feet: Array, ankle: Array) -> Array:
    """Skeletons put the toe at different heights, so a planted foot is given our slope."""
    planted = ankle[..., 1] <= np.percentile(ankle[..., 1], 20)
    return feet + m.UP * (m.FLAT_FOOT[1] - np.median(feet[..., 1][planted]))


def _height_above_floor(joints: Array, ankle: Array, toe: Array) -> Array:
    lowest = joints.min((0, 2))
    heights = [height - np.percentile(height, 8) for height in (lowest, ankle.min(1), toe.min(1))]
    return np.maximum(np.min(heights, axis=0), 0)
