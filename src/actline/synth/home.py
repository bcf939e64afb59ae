"""Staging a motion in a home: furniture, a fixed camera, and what that camera sees of the person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from actline.core.poses import COCO
from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.body import Body, Pose
from actline.synth.camera import Camera, pinhole
from actline.synth.furniture import Box

_Range = tuple[float, float]
# Each way to mount a camera: its chance, its height, and its distance along the floor, in metres.
_MOUNTS = {
    "on a shelf": (0.4, (0.5, 1.6), (2.2, 5)),
    "near": (0.25, (0.6, 1.7), (1.3, 2.4)),
    "high": (0.26, (1.7, 2.6), (2, 5)),
    "on the ceiling": (0.09, (2.5, 3.1), (0.2, 1.8)),
}
_TRIES, _ENOUGH_IN_VIEW, _NEAREST_M = 12, 0.6, 0.7
_FEWEST_JOINTS = 4
# The nose stands for the face.
_COUNTED = [0, *range(5, len(COCO))]
HIDDEN = 0.3
"""The confidence of a joint behind furniture. One outside the picture has none."""


@dataclass(frozen=True)
class Home:
    """A body's performance before a camera.

    Attributes:
        joints: `(frames, 17, 3)`: x and y in pixels, and a confidence of 1, `HIDDEN` or 0.
    """

    body: Body
    pose: Pose
    furniture: list[Box]
    camera: Camera
    joints: Array

    @property
    def in_view(self) -> NDArray[np.bool_]:
        """Whether each frame shows enough of the person to tell what they do."""
        return median_filter((self.joints[:, _COUNTED, 2] == 1).sum(1), 5, mode="nearest") >= _FEWEST_JOINTS


def stage(body: Body, pose: Pose, furniture: Sequence[Box], size: tuple[int, int], rng: np.random.Generator) -> Home:
    """Tries cameras until one sees the person most of the time."""
    mount = list(_MOUNTS.values())[rng.choice(len(_MOUNTS), p=[chance for chance, *_ in _MOUNTS.values()])]
    tried = []
    for _ in range(_TRIES):
        camera = _camera(pose, *mount[1:], size, rng)
        place = camera.positions[0]
        kept = [box for box in furniture if not box.holds(place, 0.3) or place[1] > 2]
        home = Home(body, pose, kept, camera, _joints(pose, camera, kept, size))
        is_clear = np.linalg.norm(pose.points - place, axis=-1).min() > _NEAREST_M
        tried.append((home.in_view.mean() * is_clear, home))
        if tried[-1][0] >= _ENOUGH_IN_VIEW:
            break
    return max(tried, key=lambda attempt: attempt[0])[1]


def _camera(pose: Pose, height: _Range, distance: _Range, size: tuple[int, int], rng: np.random.Generator) -> Camera:
    middle = np.median(pose.pair("hip").mean(1), 0) * [1, 0, 1]
    place = middle + m.unit(rng.normal(size=3) * [1, 0, 1]) * rng.uniform(*distance) + m.UP * rng.uniform(*height)
    towards = middle + rng.normal([0, 0.8, 0], [0.35, 0.25, 0.35]) - place
    matrix = pinhole(m.unit(towards), size, lens=rng.uniform(0.75, 1.6), roll=rng.normal(0, 0.035))
    return Camera(matrix, np.tile(place, (len(pose), 1)), m.unit(towards * [1, 0, 1]))


def _joints(pose: Pose, camera: Camera, furniture: Sequence[Box], size: tuple[int, int]) -> Array:
    points = pose.points[:, : len(COCO)]
    seen = camera.project(points)
    is_inside = ((seen[..., :2] >= 0) & (seen[..., :2] < size)).all(-1) & (seen[..., 2] > 0.1)
    rays = points - camera.positions[0]
    # A joint may sink a little into what it rests on.
    free = 1 - 0.12 / np.linalg.norm(rays, axis=-1)
    is_hidden = np.zeros_like(is_inside)
    for box in furniture:
        is_hidden |= box.hit(camera.positions[0], rays)[0] < free
    seen[..., 2] = is_inside * np.where(is_hidden, HIDDEN, 1)
    return seen
