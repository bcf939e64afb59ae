"""Varying, looping and joining motions."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import binary_erosion
from scipy.spatial.distance import cdist

from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.body import Body, perform

_SHORTEST_LOOP = round(0.3 * m.RATE)
_LOOP_SEARCH = 8 * m.RATE
_SEAM = round(0.3 * m.RATE)
_AT_FACE_M = 0.3
_HOLD = round(0.5 * m.RATE)
# How much each row counts when two frames are compared.
_WEIGHTS = np.array([0.5, 0.5, 2, 0.2, 0.2, 0.7, 0.7, 0.5, 0.5, 1.5, 1.5, 1.2, 1.2, 0.3, 0.3, 0.2, 0])[:, None].repeat(
    3, 1
)
_WEIGHTS[m.LIFT, 1] = 6


def retime(motion: Array, rng: np.random.Generator, *, mirror: bool) -> Array:
    """Returns the motion at another tempo, and perhaps mirrored. Unlike `vary`, it keeps a body on what it rests on."""
    return _perhaps_mirrored(_at_tempo(motion, _any_tempo(rng)), rng, mirror)


def vary(motion: Array, rng: np.random.Generator, *, mirror: bool) -> Array:
    """Returns the motion as somebody else might do it: another tempo, stride, lean, swing of the arms and side."""
    tempo = _any_tempo(rng)
    at_face = _holds_a_hand_to_the_face(motion)
    motion = _at_tempo(motion, tempo)
    stride = rng.uniform(0.7, 1.12)
    motion[:, m.STEP] *= stride
    motion[:, m.LIFT, 1] *= rng.uniform(0.7, 1.2) / tempo
    motion[:, m.LEGS] = _exaggerated(motion[:, m.LEGS], -m.UP, stride, limit=0.6)
    # Skeletons fitted to markers stand with their knees bent by up to 20 degrees more than people do.
    line = motion[:, m.THIGHS] + motion[:, m.SHINS]
    straightening = rng.uniform(0.01, 0.16)
    motion[:, m.LEGS] = _exaggerated(motion[:, m.LEGS], np.tile(line, (1, 2, 1)), 0, limit=straightening)

    # The head and the shoulders lean with the trunk. The arms don't: they hang or reach as they did.
    before = m.axes_of(motion[:, m.HIPS], motion[:, m.TRUNK])
    trunk = _exaggerated(motion[:, m.TRUNK], m.UP, rng.uniform(0.8, 1.4), limit=0.45) + m.AHEAD * rng.normal(0.04, 0.05)
    upper = slice(m.SHOULDERS, m.GAZE + 1)
    motion[:, upper] = motion[:, upper] @ before.swapaxes(1, 2) @ m.axes_of(motion[:, m.HIPS], trunk)
    motion[:, m.CROWN] += m.AHEAD * rng.normal(0.02, 0.08)

    swing = np.exp(rng.uniform(-0.6, 0.8))
    reach = rng.uniform(0.8, 1.35)
    bend = rng.uniform(0.6, 1.1)
    if not at_face:
        motion[:, m.ARMS] = _exaggerated(motion[:, m.ARMS], m.unit(m.smooth(motion[:, m.ARMS], 0.4)), swing, limit=0.5)
        motion[:, m.UPPER_ARMS] = _exaggerated(motion[:, m.UPPER_ARMS], -m.UP, reach, limit=0.5)
        motion[:, m.FOREARMS] = _exaggerated(motion[:, m.FOREARMS], motion[:, m.UPPER_ARMS], bend, limit=0.5)
    motion[:, m.BONES] = m.unit(motion[:, m.BONES])
    return _perhaps_mirrored(motion, rng, mirror)


def _any_tempo(rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(-0.22, 0.22)))


def _at_tempo(motion: Array, tempo: float) -> Array:
    motion = m.sample(motion, np.arange(0, len(motion) - 0.5, tempo))
    motion[:, m.STEP] *= tempo
    motion[:, m.LIFT, 0] *= tempo
    return motion


def _perhaps_mirrored(motion: Array, rng: np.random.Generator, mirror: bool) -> Array:
    return m.mirrored(motion) if rng.random() < 0.5 and mirror else motion


def _holds_a_hand_to_the_face(motion: Array) -> bool:
    """Drinking and telephoning lie in where the hand goes, so their arms must not be varied."""
    pose = perform(Body(), motion, np.arange(len(motion), dtype=float))
    near = np.linalg.norm(pose.pair("wrist") - pose.points[:, :1], axis=-1) < _AT_FACE_M
    return bool(binary_erosion(near, np.ones((_HOLD, 1))).any())


def _exaggerated(directions: Array, rest: Array, gain: float, limit: float) -> Array:
    """Multiplies each direction's angle from `rest` by about `gain`, changing it by at most `limit` radians."""
    directions, rest = m.unit(directions), m.unit(rest)
    cos = np.clip(m.dot(directions, rest), -1, 1)
    angle = np.arccos(cos)
    # Opposite to `rest` there is no telling which way to turn, so the change fades out.
    angle = angle + limit * np.tanh((gain - 1) * np.minimum(angle, np.pi - angle) / limit)
    return rest * np.cos(angle) + m.unit(directions - rest * cos) * np.sin(angle)


def fit(motion: Array, frames: int, rng: np.random.Generator) -> Array:
    """Returns so many frames of an action: a lively stretch of a long motion, or a short one repeated."""
    if len(motion) >= frames:
        moved = np.cumsum(np.linalg.norm(np.diff(_features(motion), axis=0, prepend=_features(motion[:1])), axis=1))
        liveliness = (moved[frames - 1 :] - moved[: len(motion) - frames + 1]) ** 3 + 1e-12
        start = rng.choice(len(liveliness), p=liveliness / liveliness.sum())
        return motion[start : start + frames]
    first, last = _loop(motion, rng)
    start = int(rng.integers(last))
    repeats = [motion[first:last]] * (frames // (last - first) + 2)
    return join([motion[:last], *repeats], _SEAM)[start : start + frames]


def held(frame: Array, frames: int, rng: np.random.Generator) -> Array:
    """Stays in a pose, with the head and the arms stirring a little."""
    motion = np.tile(frame, (frames, 1, 1))
    motion[:, m.STEP] = motion[:, m.LIFT, 0] = 0
    drift = m.smooth(rng.normal(size=motion.shape), 0.6)
    stirring = [m.CROWN, m.GAZE, *range(m.ARMS.start, m.ARMS.stop)]
    motion[:, stirring] = m.unit(motion[:, stirring] + (drift - drift[0])[:, stirring] * rng.uniform(0, 0.7))
    return motion


def once(motion: Array, frames: int, rng: np.random.Generator) -> Array:
    """Returns so many frames of an action that cannot repeat. It holds its first pose before, and its last after."""
    if (spare := frames - len(motion)) <= 0:
        return fit(motion, frames, rng)
    before = int(rng.integers(spare // 2 + 1))
    return np.concatenate([held(motion[0], before + 1, rng)[:0:-1], motion, held(motion[-1], spare - before, rng)])


def facing_like(motion: Array, frame: Array) -> Array:
    """Turns a whole motion so that it starts facing, or lying, the same way as in a frame of another."""
    rows, weights = [m.HIPS, m.SHOULDERS, m.TRUNK], np.array([1, 1, 4])
    own, other = (pose[rows, 2] + 1j * pose[rows, 0] for pose in (motion[0], frame))
    turned = m.turned(motion, np.full(len(motion), np.angle(weights @ (other * own.conj()))))
    turned[:, m.LIFT] = motion[:, m.LIFT]
    return turned


def turning(motion: Array, angle: float) -> Array:
    """Adds a turn to the left at the start. A larger one takes longer."""
    frames = min(len(motion), round((0.5 + 0.3 * abs(angle)) * m.RATE))
    motion = motion.copy()
    motion[:frames, m.LIFT, 0] += angle * m.eased(frames)
    return motion


def mismatch(frame: Array, other: Array) -> float:
    return float(np.linalg.norm((frame - other) * _WEIGHTS) + np.linalg.norm(frame[m.HIPS] - other[m.HIPS]))


def _features(motion: Array) -> Array:
    return (motion * _WEIGHTS).reshape(len(motion), -1)


def _loop(motion: Array, rng: np.random.Generator) -> tuple[int, int]:
    """Finds two frames that are alike in pose and speed, with the whole range of the action between them."""
    if len(motion) <= _SHORTEST_LOOP + 1:
        return 0, len(motion)
    poses = _features(motion[:_LOOP_SEARCH])
    states = np.hstack([poses, np.gradient(poses, axis=0) * m.RATE * 0.08])
    whole = np.square(np.ptp(poses, axis=0)).sum() + 1e-12
    costs = cdist(states, states) / np.sqrt(whole)
    for first in range(len(poses)):
        ranges = np.maximum.accumulate(poses[first:]) - np.minimum.accumulate(poses[first:])
        costs[first, first:] += 1 - np.square(ranges).sum(1) / whole
        costs[first, : first + max(_SHORTEST_LOOP, len(poses) // 3)] = np.inf
    first, last = rng.permutation(np.argwhere(costs <= costs.min() + 0.06))[0]
    return int(first), int(last)


def join(motions: Sequence[Array], blend: int | Sequence[int]) -> Array:
    """Puts motions end to end. The jump at each seam is spread over `blend` frames, half on either side."""
    joined = np.concatenate(motions)
    seam = 0
    blends = np.broadcast_to(blend, len(motions) - 1)
    for (before, after), frames in zip(itertools.pairwise(motions), blends, strict=True):
        seam += len(before)
        half = min(frames // 2, len(before), len(after))
        jump = after[0] - before[-1] - (before[-1] - before[-min(2, len(before))]) / 2
        jump -= (after[min(1, len(after) - 1)] - after[0]) / 2
        share = (1 - np.cos(np.pi * (np.arange(2 * half) + 0.5) / (2 * half or 1))) / 2
        share[half:] -= 1
        joined[seam - half : seam + half] += share[:, None, None] * jump
    # Between raised and hanging, an arm's direction shrinks to nothing. Send it round the front instead.
    shrunk = np.clip(1 - np.linalg.norm(joined[:, m.ARMS], axis=-1, keepdims=True), 0, 1)
    joined[:, m.ARMS] += shrunk * m.AHEAD
    return joined
