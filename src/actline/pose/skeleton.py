"""From the poses in a file to the joints of one body."""

import re

import numpy as np

from actline.core.grid import Floats
from actline.core.poses import COCO, Poses
from actline.pose import body


def main_body(poses: Poses) -> Floats:
    """Returns `(frames, joints, 3)` for the subject whose points span the largest box in each frame.

    The first 17 joints are COCO's. Points that are no human skeleton, such as an animal's, follow them in order of
    name. It ends with the last frame in which anybody is found.
    """
    names = sorted(set(poses.points) - set(poses.landmarks))
    places = {name: place for name in names if (place := _coco_place(name)) is not None}
    is_human = {COCO[place].split("_")[-1] for place in places.values()} >= {"shoulder", "elbow"}
    if not is_human:
        places = {name: len(COCO) + number for number, name in enumerate(names)}
    joints = np.zeros((*poses.confidence.shape[:2], len(COCO) + len(names) * (not is_human), 3), np.float32)
    for name, place in places.items():
        point = poses.points.index(name)
        found = poses.confidence[..., point] > 0
        joints[found, place, :2] = poses.places[found, point, :2]
        joints[found, place, 2] = poses.confidence[found, point]
    low, high = body.bounds(joints)
    areas = np.where(body.present(joints), (high - low).prod(-1), -1)
    largest = joints[np.arange(len(joints)), areas.argmax(1)]
    return largest[: np.flatnonzero(body.present(largest)).max(initial=-1) + 1]


def _coco_place(name: str) -> int | None:
    """Finds a joint by names such as "LeftWrist", "wrist_l" or DeepLabCut's "wrist2" (1 is the right side)."""
    key = re.sub(r"[\W_]", "", name.lower())
    for place, joint in enumerate(COCO):
        side, _, part = joint.rpartition("_")
        marks = [side, side[0], "2" if side == "left" else "1"] if side else [""]
        if any(key in (mark + part, part + mark) for mark in marks):
            return place
    return None
