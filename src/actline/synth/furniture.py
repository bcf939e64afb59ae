"""A room's furniture, as boxes: under a person who sits or lies, and standing about."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.body import Pose
from actline.synth.colours import random_colour

# From the hip joints down to what they rest on.
_FLESH_M = 0.1
_LOWEST_SEAT_M, _RAISED_M = 0.15, 0.25


class Box(NamedTuple):
    """`axes` are the rows left, up and ahead, and `half` is half its size along each."""

    centre: Array
    axes: Array
    half: Array
    colour: Array

    def holds(self, points: Array, margin: float = 0) -> NDArray[np.bool_]:
        """Says of each point whether it is over or under the box."""
        offsets = np.abs((points - self.centre) @ self.axes.T)
        return np.asarray((offsets < self.half + margin)[..., ::2].all(-1))

    def hit(self, origin: Array, rays: Array) -> tuple[Array, Array]:
        """Returns how many lengths of each ray away the box is, or infinity; and the axis of the face that it meets."""
        start = self.axes @ (origin - self.centre)
        steps = rays @ self.axes.T.astype(rays.dtype)
        steps[steps == 0] = 1e-9
        middles, widths = -start.astype(rays.dtype) / steps, self.half.astype(rays.dtype) / np.abs(steps)
        entries = middles - widths
        entry = entries.max(-1)
        return np.where((entry > 0) & (entry < (middles + widths).min(-1)), entry, np.inf), entries.argmax(-1)


class _Builder:
    """Places boxes by their extents to the left, up and ahead of a spot on the floor."""

    def __init__(self, spot: Array, ahead: Array, rng: np.random.Generator) -> None:
        self._spot = spot * [1, 0, 1]
        self._axes = m.axes_of(np.cross(m.UP, ahead), m.UP)
        self._colour = random_colour(rng, 0.7, (0.08, 0.9))

    def box(self, left: Sequence[float], up: Sequence[float], ahead: Sequence[float]) -> Box:
        extents = np.array([left, up, ahead])
        return Box(self._spot + extents.mean(1) @ self._axes, self._axes, np.ptp(extents, axis=1) / 2, self._colour)

    def on_legs(self, left: Sequence[float], top: float, ahead: Sequence[float]) -> list[Box]:
        legs = [self.box((x - 0.02, x + 0.02), (0, top), (z - 0.02, z + 0.02)) for x in left for z in ahead]
        return [self.box(left, (top - 0.05, top), ahead), *legs]


def furnish(pose: Pose, rests: Sequence[int], rng: np.random.Generator) -> list[Box]:
    """Puts a bed, a sofa or a chair under the person at each of some frames at which they need one."""
    hips = pose.pair("hip").mean(1)
    lowest = pose.points[..., 1].min(1)
    boxes: list[Box] = []
    for frame in sorted(rests, key=lambda frame: -lowest[frame]):
        if any(box.holds(hips[frame]) for box in boxes):
            continue
        is_sitting = pose.axes[frame, 0, 1, 1] > 0.5 and hips[frame, 1] < pose.pair("knee")[frame, :, 1].mean() + 0.2
        if lowest[frame] > _RAISED_M:
            boxes += _bed(pose, frame, rng)
        elif is_sitting and hips[frame, 1] > _LOWEST_SEAT_M + _FLESH_M:
            boxes += _seat(hips[frame], np.cross(pose.axes[frame, 0, 0], m.UP), rng)
    return boxes + [box for _ in range(rng.integers(2, 9)) for box in _clutter(pose, rng)]


def _bed(pose: Pose, frame: int, rng: np.random.Generator) -> list[Box]:
    """Lies along the body, and extends away from where the feet were last on the floor, or will be next."""
    feet = pose.pair("ankle").mean(1)
    head = pose.head[frame]
    middle = (head + feet[frame]) / 2
    across = m.unit(np.cross(head - feet[frame], m.UP))
    if len(down := np.flatnonzero(feet[:, 1] < _RAISED_M)):
        across *= np.sign((feet[down[np.abs(down - frame).argmin()]] - middle) @ across) or 1
    top = pose.points[frame, :, 1].min() - 0.06
    builder = _Builder(middle, across, rng)
    if rng.random() < 0.35:
        return [builder.box((-1, 1), (0, top), (-0.4, 0.38)), builder.box((-1, 1), (0, top + 0.4), (-0.6, -0.4))]
    far = -rng.uniform(0.5, 1.3)
    return [builder.box((-1.05, 1.05), (0.08, top), (far, 0.4)), builder.box((1.05, 1.1), (0, top + 0.3), (far, 0.4))]


def _seat(hips: Array, ahead: Array, rng: np.random.Generator) -> list[Box]:
    top = hips[1] - _FLESH_M
    builder = _Builder(hips, ahead, rng)
    if rng.random() < 0.5:
        boxes = [*builder.on_legs((-0.22, 0.22), top, (-0.2, 0.24))]
        boxes.append(builder.box((-0.22, 0.22), (top + 0.1, top + rng.uniform(0.35, 0.6)), (-0.3, -0.26)))
    else:
        right, left = rng.uniform(0.3, 1.1, 2) * [-1, 1]
        boxes = [builder.box((right, left), (0, top), (-0.3, 0.28))]
        boxes.append(builder.box((right, left), (0, top + rng.uniform(0.3, 0.5)), (-0.5, -0.3)))
        boxes += [builder.box((x - 0.07, x + 0.07), (0, top + 0.2), (-0.5, 0.28)) for x in (right - 0.07, left + 0.07)]
    if rng.random() < 0.25:
        boxes += _Builder(hips, ahead, rng).on_legs((-0.6, 0.6), top + rng.uniform(0, 0.33), (0.55, 1.2))
    return boxes


def _clutter(pose: Pose, rng: np.random.Generator) -> list[Box]:
    """Returns a table, a low piece or a cupboard, unless the person would run into it."""
    spot = pose.head[rng.integers(len(pose))] + rng.normal(0, 1.8, 3)
    builder = _Builder(spot, rng.normal(size=3) * [1, 0, 1], rng)
    wide, deep = rng.uniform([0.2, 0.2], [0.9, 0.5])
    height = rng.uniform(0.35, 1) if rng.random() < 0.8 else rng.uniform(1.4, 2)
    solid = builder.box((-wide, wide), (0, height), (-deep, deep))
    if solid.holds(pose.points[::4], 0.1).any():
        return []
    return builder.on_legs((-wide, wide), height, (-deep, deep)) if height < 0.8 and rng.random() < 0.5 else [solid]
