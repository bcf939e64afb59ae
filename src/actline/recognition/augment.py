"""Random changes to a training window, drawn once and shared by all its modalities."""

import itertools
import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator as Random

from actline.core.grid import Floats, Pixels
from actline.core.poses import COCO
from actline.pose import body
from actline.pose.body import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS

# How often each modality is hidden. RGB is the easiest to learn from and the least like real video.
_HIDDEN = {"heatmap": 0.25, "limbs": 0.25, "flow": 0.35, "rgb": 0.6}
_LEGS = np.array([KNEES, ANKLES])
_LIMBS = [[upper[side], lower[side]] for upper, lower in ((ELBOWS, WRISTS), (KNEES, ANKLES)) for side in (0, 1)]


def paper_warp(rng: Random, extent: Floats) -> Floats:
    """Returns a turn of up to 20° and a square crop, inside a frame whose sides are `extent` times its shorter one."""
    side = rng.uniform(math.sqrt(0.05), 1)
    room = np.maximum(extent - side, 0) / 2
    linear = _turn(rng.uniform(-20, 20)) / side
    return np.column_stack([linear, -linear @ rng.normal(0, extent / 6).clip(-room, room)]).astype(np.float32)


def transfer_warp(rng: Random) -> Floats:
    """Returns a small turn, zoom, stretch and shift, mirrored half of the time."""
    scale = np.exp(rng.normal(0, 0.09) + rng.normal(0, 0.06, 2)) * (rng.choice([-1, 1]), 1)
    return np.column_stack([_turn(rng.normal(0, 5)) * scale, rng.normal(0, 0.035, 2)]).astype(np.float32)


def recolour(rgb: Pixels, rng: Random) -> Pixels:
    """Changes brightness, saturation and hue. All three are linear, so they are one matrix, in any order."""
    grey = np.full((3, 3), 1 / 3)
    hue = cv2.Rodrigues(np.full(3, rng.uniform(-np.pi, np.pi) / math.sqrt(3)))[0]
    matrix = rng.uniform(0.2, 1.8) * hue @ (grey + rng.uniform(0, 2) * (np.eye(3) - grey))
    pixels = np.ascontiguousarray(rgb).reshape(-1, rgb.shape[-2], 3)
    return np.asarray(cv2.transform(pixels, matrix), np.uint8).reshape(rgb.shape)


def shown_modalities(modalities: Sequence[str], rng: Random) -> list[str]:
    """Returns some of the modalities, at least one, so that the classifier cannot come to rely on any."""
    while not (shown := [name for name in modalities if rng.random() >= _HIDDEN[name]]):
        pass
    return shown


def restyle(joints: Floats, rng: Random) -> Floats:
    """Makes a window's movement another person's: more or less bounce, and limbs that swing wider or lie otherwise."""
    whole = (joints[:, 5 : len(COCO), 2] > 0).all(1)
    if whole.sum() < 3:
        return joints
    points = joints[whole, :, 0] + 1j * joints[whole, :, 1]
    moved = points.copy()
    for parts, turn in (((SHOULDERS, ELBOWS, WRISTS), 0.22), ((HIPS, KNEES, ANKLES), 0.05)):
        swing = np.exp(rng.normal(0, 0.25))
        for start, end in itertools.pairwise(parts):
            bones = points[:, end] - points[:, start]
            away = np.angle(bones * bones.mean(0).conj()).clip(-1, 1)
            change = np.exp(rng.normal(0, 0.07) + 1j * ((swing - 1) * away + rng.normal(0, turn, 2)))
            moved[:, end] = moved[:, start] + bones * change
    hips = points[:, HIPS].mean(1, keepdims=True)
    travel = hips - hips.mean()
    moved += travel.real * np.expm1(rng.normal(0, 0.25)) + 1j * travel.imag * np.expm1(rng.normal(0, 0.2))
    restyled = joints.copy()
    restyled[whole, :, :2] = np.stack([moved.real, moved.imag], -1)
    return restyled


def blur_poses(joints: Floats, rng: Random) -> Floats:
    """Gives a window's poses the faults of an estimator, from none to many. Rendered poses have none of their own."""
    seen = body.present(joints)
    if not seen.any():
        return joints
    joints = joints.copy()
    found = joints[..., 2] > 0
    frames, count, _ = joints.shape
    unit = float(np.median(body.height(joints[seen])))
    strength = rng.uniform(0.1, 1)
    # A skeleton's own proportions, an error that drifts, and jitter.
    error = rng.normal(0, 0.012, (count, 2)) + strength * 0.012 * _drift(rng, frames, count)
    error += strength * (rng.normal(0, 0.008, error.shape) + rng.normal(0, 0.004, (frames, 1, 2)))
    joints[..., 2] = np.maximum(joints[..., 2], rng.uniform(-0.5, 1)) * rng.uniform(1 - 0.4 * strength, 1, count)
    if count == len(COCO):
        for limb in _LIMBS:
            if rng.random() < 0.2:  # hidden behind the body, and guessed
                joints[:, limb, 2] *= rng.uniform(0.05, 0.7)
                error[:, limb] += 0.02 * _drift(rng, frames, 1) * [[1], [1.7]]
        _confuse_legs(joints, rng, 0.25 * strength * (rng.random() < 0.4))
    joints[..., :2] += unit * error
    kept = rng.random((frames, count)) >= 0.08 * (rng.random() < 0.15)
    kept &= rng.random((frames, 1)) >= 0.2 * (rng.random() < 0.2)
    joints[..., 2] *= found & kept
    return joints


def _confuse_legs(joints: Floats, rng: Random, chance: float) -> None:
    """In some frames, swaps the left and the right knee or ankle, or puts one leg on the other."""
    for frame in np.flatnonzero(rng.random(len(joints)) < chance):
        if joints[frame, _LEGS, 2].all():
            target, source = (_LEGS[1], _LEGS[1, ::-1]) if rng.random() < 0.5 else _LEGS.T[rng.permutation(2)]
            joints[frame, target, :2] = joints[frame, source, :2]


def _drift(rng: Random, frames: int, count: int) -> Floats:
    phase = np.linspace(0, rng.uniform(2, 9), frames)[:, None, None] + rng.uniform(0, 2 * np.pi, (count, 2))
    return (np.sin(phase) * rng.normal(0, 1.4, (count, 2))).astype(np.float32)


def _turn(degrees: float) -> Floats:
    return np.asarray(cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2], np.float32)
