"""A body of given proportions performing a motion: where its joints are."""

from dataclasses import dataclass

import numpy as np

from actline.formats.mocap.take import Array
from actline.synth import motion as m

# The nose, the eyes and the ears from the centre of the head: left, up and ahead, in metres.
_FACE = np.array(
    [[0, -0.02, 0.1], [0.032, 0.012, 0.075], [-0.032, 0.012, 0.075], [0.07, -0.005, 0], [-0.07, -0.005, 0]]
)
_FOOT_M = 0.145


@dataclass(frozen=True)
class Body:
    """Lengths between joints, in metres. Widths are from the midline."""

    thigh: float = 0.42
    shin: float = 0.40
    trunk: float = 0.50
    neck: float = 0.195
    upper_arm: float = 0.285
    forearm: float = 0.25
    shoulders: float = 0.175
    hips: float = 0.095

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Body":
        legs, arms = rng.uniform(0.94, 1.05), rng.uniform(0.93, 1.05)
        scales = np.array([legs, legs, 1, 1, arms, arms, 1, 1])
        spreads = np.array([0.03, 0.03, 0.06, 0.1, 0.03, 0.03, 0.11, 0.12])
        return cls(*np.array(list(vars(cls()).values())) * scales * rng.uniform(1 - spreads, 1 + spreads))


@dataclass(frozen=True)
class Pose:
    """A body in the world, in metres, with the floor at y = 0.

    Attributes:
        points: `(frames, 19, 3)`: the COCO-17 joints in their order, then the left and right toes.
        head: `(frames, 3)`, the centre of the head.
        axes: `(frames, 3, 3, 3)`: left, up and ahead for the pelvis, the chest and the head.
    """

    points: Array
    head: Array
    axes: Array

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, frames: slice) -> "Pose":
        return Pose(self.points[frames], self.head[frames], self.axes[frames])

    def pair(self, joint: str) -> Array:
        """Returns `(frames, 2, 3)`: the left and the right joint."""
        first = 5 + 2 * ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe").index(joint)
        return self.points[:, first : first + 2]


def perform(body: Body, motion: Array, frames: Array) -> Pose:
    """Poses a body at some fractional frames of a motion, starting at the origin and facing along z."""
    path, heading = m.travel(motion)
    bones = m.unit(m.turned(m.sample(motion[:, m.BONES], frames), m.sample(heading, frames)))
    trunk, crown = bones[:, m.TRUNK], bones[:, m.CROWN]
    pelvis, chest = m.axes_of(bones[:, m.HIPS], trunk), m.axes_of(bones[:, m.SHOULDERS], trunk)
    skull = m.axes_of(np.cross(crown, bones[:, m.GAZE]), crown)

    hip = bones[:, None, m.HIPS] * m.OUTWARD * body.hips
    knee = hip + bones[:, m.THIGHS] * body.thigh
    ankle = knee + bones[:, m.SHINS] * body.shin
    toe = ankle + bones[:, m.FEET] * _FOOT_M
    # Few skeletons move the collar bone, but a real shoulder rises and comes in under a raised arm.
    raised = np.clip(m.dot(bones[:, m.UPPER_ARMS], trunk[:, None]) + 0.4, 0, None)
    shoulder = trunk[:, None] * (body.trunk + 0.035 * raised)
    shoulder = shoulder + bones[:, None, m.SHOULDERS] * m.OUTWARD * (body.shoulders - 0.018 * raised)
    elbow = shoulder + bones[:, m.UPPER_ARMS] * body.upper_arm
    wrist = elbow + bones[:, m.FOREARMS] * body.forearm
    head = trunk * body.trunk + m.unit(trunk + crown) * body.neck + chest[:, 2] * 0.025

    points = np.concatenate([head[:, None] + _FACE @ skull, shoulder, elbow, wrist, hip, knee, ankle, toe], 1)
    lowest = np.minimum(points[:, :17, 1].min(1) - 0.08, toe[..., 1].min(1) - 0.025)
    lift = np.maximum(m.sample(motion[:, m.LIFT, 1], frames), 0)
    place = m.sample(path, frames) * (body.thigh + body.shin) / m.LEG_M + m.UP * (lift - lowest)[:, None]
    return Pose(points + place[:, None], head + place, np.stack([pelvis, chest, skull], 1))
