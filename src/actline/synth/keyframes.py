"""Motions from a few key poses, which are given as angles."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation
from scipy.special import softmax

from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.body import Body, perform
from actline.synth.postures import hip_heights
from actline.synth.procedural import hanging

Angles = float | Array
# How far each angle wanders in a lively motion, in radians.
_WANDER = {"ahead": 0.05, "left": 0.04, "spin": 0.08, "hip": 0.05, "knee": 0.07, "arm": 0.2, "elbow": 0.25, "nod": 0.15}


@dataclass(frozen=True)
class Key:
    """A pose, in radians. The angles of limbs are relative to the trunk: one number, or left and right.

    Attributes:
        ahead: How far the trunk tilts ahead. `left` is the same to the side.
        spin: The body's turn to the left about its own length.
        hip: How far the thighs are raised to the front. `arm` is the same of the upper arms.
        hips_m: The least height of the hips, as a bed or a seat holds them.
        slack: From 0 to 1, how far the limbs give way to the floor, and don't prop the body up.
    """

    ahead: float = 0
    left: float = 0
    spin: float = 0
    hip: Angles = 0.02
    knee: Angles = 0.08
    legs_out: Angles = 0.04
    arm: Angles = 0
    elbow: Angles = 0.25
    arms_out: Angles = 0.15
    nod: float = 0
    hips_m: float = 0
    slack: float = 0


def animate(keys: Sequence[Key], durations: Sequence[float] | Array, rng: np.random.Generator, life: float) -> Array:
    """Moves through poses, on the spot. `durations` are the seconds between them, and `life` adds fidgeting."""
    times = np.cumsum([0, *durations])
    seconds = np.arange(max(round(times[-1] * m.RATE), 2)) / m.RATE
    angles = {}
    for name in (field.name for field in fields(Key)):
        values = PchipInterpolator(times, [np.broadcast_to(getattr(key, name), 2) for key in keys])(seconds)
        wander = m.smooth(rng.normal(size=(len(seconds) + 100, 2)), 0.35)[50:-50] * 8
        angles[name] = values + wander * life * _WANDER.get(name, 0)
    motion = _posed(angles)
    motion[:, m.LIFT, 1] = np.maximum(angles["hips_m"][:, 0] - hip_heights(motion), 0)
    return motion


def _posed(angles: dict[str, Array]) -> Array:
    ahead, left, spin, nod, slack = (angles[name][:, :1] for name in ("ahead", "left", "spin", "nod", "slack"))
    motion = np.zeros((len(ahead), m.ROWS, 3))
    motion[:, [m.HIPS, m.SHOULDERS]] = m.LEFT
    motion[:, m.TRUNK] = m.UP
    motion[:, m.CROWN] = m.UP * np.cos(nod) + m.AHEAD * np.sin(nod)
    motion[:, m.GAZE] = m.AHEAD * np.cos(nod) - m.UP * np.sin(nod)
    shin = angles["hip"] - np.abs(angles["knee"])
    motion[:, m.THIGHS] = hanging(angles["hip"], angles["legs_out"])
    motion[:, m.SHINS] = hanging(shin, 0.2 * angles["legs_out"])
    motion[:, m.FEET] = hanging(shin + 1.15, 0.15)
    motion[:, m.UPPER_ARMS] = hanging(angles["arm"], angles["arms_out"])
    elbow = np.abs(angles["elbow"])
    motion[:, m.FOREARMS] = hanging(angles["arm"] + elbow, angles["arms_out"] - 0.3 * elbow)
    turn = Rotation.from_rotvec(ahead * m.LEFT - left * m.AHEAD) * Rotation.from_rotvec(spin * m.UP)
    motion = motion @ turn.as_matrix().swapaxes(1, 2)
    for upper, lower, highest in ((m.UPPER_ARMS, m.FOREARMS, 0.15), (m.THIGHS, m.SHINS, 1)):
        motion[:, upper] = _limited(motion[:, upper], -0.15, highest, slack)
        motion[:, lower] = _limited(motion[:, lower], -0.15 - motion[:, upper, 1], 0.5, slack)
    return motion


def _limited(bones: Array, lowest: Angles, highest: float, share: Array) -> Array:
    """Levels bones that point down or up too steeply."""
    rise = bones[..., 1] + share * (np.clip(bones[..., 1], lowest, highest) - bones[..., 1])
    return m.unit(bones * [1, 0, 1]) * np.sqrt(1 - np.minimum(rise**2, 1))[..., None] + m.UP * rise[..., None]


def planted(motion: Array, grip: float = 1) -> Array:
    """Moves the hips over the floor so that whatever bears the weight stays put. With less `grip` it slides."""
    points = perform(Body(), motion, np.arange(len(motion), dtype=float)).points
    bearing = softmax(-points[..., 1:2] / 0.04, axis=1)
    slide = (np.gradient(points, axis=0) * bearing).sum(1) * m.RATE * [1, 0, 1]
    on_the_floor = np.clip(1 - motion[:, m.LIFT, 1:2] / 0.05, 0, 1)
    motion[:, m.STEP] -= m.smooth(slide * on_the_floor, 0.05) * grip
    return motion


def pushed(motion: Array, direction: float, metres: float) -> Array:
    """Adds travel that eases in and out. `direction` is in radians to the left of ahead."""
    motion[:, m.STEP] += metres * np.outer(m.eased(len(motion)), [np.sin(direction), 0, np.cos(direction)])
    return motion
