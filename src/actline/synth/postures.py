"""Telling postures from a motion's geometry, so that no table has to name them."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.body import Body, perform

_RAISED_M, _SEAT_M = 0.17, 0.3


class Kind(Enum):
    STANDING, ON_A_SEAT, SITTING_FLAT, LYING = range(4)


class Posture(NamedTuple):
    """`is_raised` if nothing touches the floor, as on a bed."""

    kind: Kind
    is_raised: bool = False


STANDING = Posture(Kind.STANDING)


def hip_heights(motion: Array) -> Array:
    """Returns how far the hips are above the body's lowest part, in metres."""
    hips = perform(Body(), motion, np.arange(len(motion), dtype=float)).pair("hip")
    return hips[..., 1].mean(1) - np.maximum(motion[:, m.LIFT, 1], 0)


def posture_of(frame: Array) -> Posture:
    height = hip_heights(frame[None])[0]
    trunk, thighs = frame[m.TRUNK, 1], frame[m.THIGHS, 1].mean()
    is_raised = bool(frame[m.LIFT, 1] > _RAISED_M)
    feet = (frame[m.THIGHS] + frame[m.SHINS]).mean(0) * m.LEG_M / 2
    if np.hypot(feet[0], feet[2]) < 0.2 and feet[1] < -0.2:  # the feet bear the weight, even in a crouch
        return STANDING
    if trunk < 0.5 and height < 0.42:
        return Posture(Kind.LYING, is_raised)
    if trunk < 0.5 or thighs < -0.3:
        return STANDING
    return Posture(Kind.ON_A_SEAT) if height > _SEAT_M else Posture(Kind.SITTING_FLAT, is_raised)


def is_steady(motion: Array) -> bool:
    """Says whether any stretch of a motion shows the action. That is not so of bending down and coming up again."""
    trunk = m.smooth(motion[:, m.TRUNK, 1], 0.2)
    is_level = posture_of(motion[0]).is_raised == posture_of(motion[-1]).is_raised
    return bool(is_level and np.ptp(trunk) < 0.35 and np.ptp(m.smooth(hip_heights(motion), 0.2)) < 0.22)


def speed_of(motion: Array) -> float:
    """Returns how fast a motion travels over the floor, in metres a second."""
    return float(np.median(np.linalg.norm(m.smooth(motion[:, m.STEP], 0.4), axis=-1)))


def is_standing_still(motion: Array) -> bool:
    """Says whether somebody stays in one place, with their legs at rest and their hands mostly down."""
    pose = perform(Body(), motion, np.arange(0.0, len(motion), m.RATE / 5))
    hips = pose.pair("hip").mean(1)
    hands = pose.pair("wrist")[..., 1].max(1) - hips[:, 1]
    moves = np.linalg.norm(np.diff(pose.points, axis=0, append=pose.points[-1:]), axis=-1).mean(1) * 5
    return bool(hips[:, 1].min() > 0.75 and np.median(hands) < 0.2 and np.median(moves) < 0.1)
