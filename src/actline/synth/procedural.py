"""Motions made from formulas: standing idle, and the demo's exercises."""

from collections.abc import Callable

import numpy as np

from actline.formats.mocap.take import Array
from actline.synth import motion as m


def idle(frames: int, rng: np.random.Generator) -> Array:
    """Standing, swaying a little and looking about."""
    motion = _standing(frames)
    motion[:, m.THIGHS] = motion[:, m.SHINS] = hanging(out=np.full((frames, 2), rng.uniform(0, 0.08)))
    motion[:, m.FOREARMS] += m.AHEAD * rng.exponential(0.2, (2, 1))
    drift = m.smooth(rng.normal(size=(frames, m.ROWS, 3)), 0.6)
    drift = (drift - drift.mean(0)) * 10
    for rows, amount in ((m.TRUNK, 0.02), (m.SHOULDERS, 0.04), (m.CROWN, 0.06), (m.GAZE, 0.3), (m.ARMS, 0.05)):
        motion[:, rows] += drift[:, rows] * amount
    motion[:, m.BONES] = m.unit(motion[:, m.BONES])
    return motion


def exercise(name: str, seconds: float) -> Array:
    """Whole repetitions of one of `EXERCISES`, for about so long."""
    move, period_s = EXERCISES[name]
    phase = np.arange(round(max(round(seconds / period_s), 1) * period_s * m.RATE)) / (period_s * m.RATE) * 2 * np.pi
    motion = _standing(len(phase))
    move(motion, phase[:, None])
    return motion


def hanging(ahead: Array | float = 0, out: Array | float = 0) -> Array:
    """The directions of a pair of bones, raised from straight down by these angles."""
    ahead, out, side = np.broadcast_arrays(ahead, out, m.OUTWARD[:, 0])
    return np.stack([np.sin(out) * side, -np.cos(out) * np.cos(ahead), np.cos(out) * np.sin(ahead)], -1)


def _standing(frames: int) -> Array:
    pose = np.zeros((m.ROWS, 3))
    pose[[m.HIPS, m.SHOULDERS]], pose[[m.TRUNK, m.CROWN]], pose[m.GAZE] = m.LEFT, m.UP, m.AHEAD
    pose[m.UPPER_ARMS], pose[m.FOREARMS] = hanging(-0.05, 0.16), hanging(0.22, 0.08)
    pose[m.THIGHS], pose[m.SHINS] = hanging(0.02, 0.03), hanging(-0.06, 0.02)
    pose[m.FEET] = m.unit(m.FLAT_FOOT + m.LEFT * m.OUTWARD * 0.2)
    return np.tile(pose, (frames, 1, 1))


def _lean(motion: Array, angle: Array) -> None:
    motion[:, m.TRUNK] = motion[:, m.CROWN] = m.UP * np.cos(angle) + m.AHEAD * np.sin(angle)
    motion[:, m.GAZE] = m.AHEAD * np.cos(angle) - m.UP * np.sin(angle)


def _wave(motion: Array, phase: Array) -> None:
    motion[:, m.UPPER_ARMS.start + 1] = hanging(out=2.1 + 0.25 * np.sin(phase))[:, 1]
    motion[:, m.FOREARMS.start + 1] = hanging(out=2.9 + 0.6 * np.sin(phase - 0.4))[:, 1]


def _jumping_jacks(motion: Array, phase: Array) -> None:
    spread = (1 - np.cos(phase)) / 2
    bounce = np.abs(np.sin(phase))
    motion[:, m.UPPER_ARMS], motion[:, m.FOREARMS] = hanging(out=0.2 + 2.4 * spread), hanging(out=0.2 + 3 * spread)
    motion[:, m.THIGHS] = hanging(0.25 * (1 - bounce), 0.3 * spread)
    motion[:, m.SHINS] = hanging(-0.3 * (1 - bounce), 0.25 * spread)
    motion[:, m.LIFT, 1] = 0.08 * bounce[:, 0]


def _squat(motion: Array, phase: Array) -> None:
    depth = (1 - np.cos(phase)) / 2
    motion[:, m.THIGHS] = hanging(1.4 * depth, 0.08 + 0.15 * depth)
    motion[:, m.SHINS] = hanging(-0.6 * depth)
    motion[:, m.UPPER_ARMS] = hanging(1.3 * depth, 0.15)
    motion[:, m.FOREARMS] = hanging(0.2 + 1.4 * depth)
    _lean(motion, 0.55 * depth)
    # The hips go back so that the feet stay where they are.
    feet = (motion[:, m.THIGHS, 2] + motion[:, m.SHINS, 2]).mean(1) * m.LEG_M / 2
    motion[:, m.STEP, 2] = -np.gradient(feet) * m.RATE


def _march(motion: Array, phase: Array) -> None:
    swing = np.sin(phase) * m.OUTWARD.T
    knee = np.maximum(swing, 0)
    motion[:, m.THIGHS], motion[:, m.SHINS] = hanging(1.3 * knee, 0.03), hanging(-0.35 * knee, 0.02)
    motion[:, m.UPPER_ARMS] = hanging(-0.55 * swing, 0.18)
    motion[:, m.FOREARMS] = hanging(1.1 - 0.7 * swing)


def _side_bend(motion: Array, phase: Array) -> None:
    tilt = 0.5 * np.sin(phase)
    motion[:, m.TRUNK] = motion[:, m.CROWN] = m.UP * np.cos(tilt) + m.LEFT * np.sin(tilt)
    motion[:, m.SHOULDERS] = m.LEFT * np.cos(tilt) - m.UP * np.sin(tilt)
    motion[:, m.UPPER_ARMS] = motion[:, m.FOREARMS] = hanging(out=1.45 - tilt * m.OUTWARD.T)


# Each exercise, and the seconds that one repetition takes.
EXERCISES: dict[str, tuple[Callable[[Array, Array], None], float]] = {
    "wave": (_wave, 0.7),
    "jumping jacks": (_jumping_jacks, 1.0),
    "squat": (_squat, 1.7),
    "march": (_march, 1.1),
    "side bend": (_side_bend, 2.0),
}
