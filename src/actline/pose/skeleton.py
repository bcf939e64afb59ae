"""From the poses in a file to the joints of one body."""

import numpy as np

from actline.core.grid import Floats
from actline.core.poses import COCO, Poses, coco_joint
from actline.pose import body


def main_body(poses: Poses) -> Floats:
    """Returns `(frames, joints, 3)` for the subject who fills most of the picture over time.

    The first 17 joints are COCO's. Points that are no human skeleton, such as an animal's, follow them in order of
    name. It ends with the last frame in which that subject is found.
    """
    joints = _as_joints(poses, is_human=poses.is_human)
    return _trimmed(joints[:, _areas(joints).clip(0).sum(0).argmax()])


def largest_body(poses: Poses) -> Floats:
    """Like `main_body`, as version 2 of the estimator has it, on which stored models depend.

    It chooses anew in each frame, and takes whatever has a shoulder and an elbow for a person.
    """
    parts = {joint.partition("_")[2] for joint in map(coco_joint, poses.body) if joint}
    joints = _as_joints(poses, is_human=parts >= {"shoulder", "elbow"})
    return _trimmed(joints[np.arange(len(joints)), _areas(joints).argmax(1)])


def _as_joints(poses: Poses, *, is_human: bool) -> Floats:
    names = sorted(poses.body)
    if is_human:
        places = {name: COCO.index(joint) for name in names if (joint := coco_joint(name))}
    else:
        places = {name: len(COCO) + number for number, name in enumerate(names)}
    joints = np.zeros((*poses.confidence.shape[:2], len(COCO) + len(names) * (not is_human), 3), np.float32)
    for name, place in places.items():
        point = poses.points.index(name)
        found = poses.confidence[..., point] > 0
        joints[found, place, :2] = poses.places[found, point, :2]
        joints[found, place, 2] = poses.confidence[found, point]
    return joints


def _areas(joints: Floats) -> Floats:
    low, high = body.bounds(joints)
    return np.where(body.present(joints), (high - low).prod(-1), -1)


def _trimmed(joints: Floats) -> Floats:
    return joints[: np.flatnonzero(body.present(joints)).max(initial=-1) + 1]
