"""Cameras that keep the person in view: still where they can be, else following."""

from dataclasses import dataclass

import numpy as np

from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.body import Pose

_PERSON_M = 1.75
_SMALLEST = 0.3


@dataclass(frozen=True)
class Viewpoint:
    """How a shot is framed.

    Attributes:
        azimuth: Radians round the person; 0 faces them as they start.
        elevation: Radians above the horizontal.
        size: The share of the picture's shorter side that a standing person fills, if their movement allows.
        lens: The focal length, in shorter sides.
        follow: The least share of the person's travel that the camera makes too.
        shake: How far a hand-held camera wanders, in metres.
        centred: Whether the person is in the middle of the picture, or anywhere in it.
    """

    azimuth: float
    elevation: float
    size: float
    lens: float = 1.8
    follow: float = 0
    shake: float = 0
    centred: bool = False

    @classmethod
    def random(cls, rng: np.random.Generator, azimuth: float) -> "Viewpoint":
        elevation = rng.uniform(0.25, 0.6) if rng.random() < 0.15 else rng.uniform(-0.03, 0.25)
        held = rng.random() < 0.2
        follow, shake = (rng.uniform(0.5, 1), rng.uniform(0.01, 0.06)) if held else (0, 0)
        return cls(azimuth, elevation, rng.uniform(0.36, 0.85), rng.uniform(1.2, 3), follow, shake)


@dataclass(frozen=True)
class Camera:
    """A pinhole camera that may move but doesn't turn.

    Attributes:
        matrix: `(3, 3)`, from a direction in the world to homogeneous pixels. The first pixel's centre is (0, 0).
        positions: `(frames, 3)`.
        ahead: The direction along the floor in which it looks.
    """

    matrix: Array
    positions: Array
    ahead: Array

    def project(self, points: Array, frames: slice = slice(None)) -> Array:
        """Turns `(frames, n, 3)` in the world into x and y in pixels, and depth in metres."""
        seen = (points - self.positions[frames, None].astype(points.dtype)) @ self.matrix.T.astype(points.dtype)
        seen[..., :2] /= np.maximum(seen[..., 2:], 0.05)
        return seen


def pinhole(forward: Array, size: tuple[int, int], lens: float, roll: float = 0) -> Array:
    """Returns the matrix of a camera that looks along a unit vector. `lens` is its focal length in shorter sides."""
    level = m.unit(np.cross(forward, m.UP))
    right = level * np.cos(roll) + np.cross(forward, level) * np.sin(roll)
    focal = lens * min(size)
    inner = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
    return inner @ np.stack([right, np.cross(forward, right), forward])


def aim(view: Viewpoint, pose: Pose, size: tuple[int, int], fps: float, rng: np.random.Generator) -> Camera:
    """Places a camera for a whole shot. It backs away to see all of it, and follows if that is not enough."""
    ahead = -np.array([np.sin(view.azimuth), 0, np.cos(view.azimuth)])
    forward = ahead * np.cos(view.elevation) - m.UP * np.sin(view.elevation)
    right = np.cross(ahead, m.UP)
    focal = view.lens * min(size)
    corner = np.array(size) - 1

    path = pose.pair("hip").mean(1) * [1, 0, 1]
    # Continuing the path past its ends keeps the camera from lagging there.
    pad = int(2 * fps) + 1
    path = m.smooth(np.pad(path, ((pad, pad), (0, 0)), "reflect", reflect_type="odd"), 0.5, fps)[pad:-pad]
    wander = m.smooth(rng.normal(size=(len(pose) + 2 * pad, 3)), 0.4, fps)[pad:-pad] * np.sqrt(1.4 * fps) * view.shake
    wrists = pose.pair("wrist")
    tips = [pose.head[:, None] + m.UP * 0.14, wrists + 0.65 * (wrists - pose.pair("elbow"))]
    outline = np.concatenate([pose.points, *tips], 1)
    wanted = _PERSON_M * view.lens / view.size
    placing = rng.uniform(-1, 1, 2) * (not view.centred)

    for follow in np.linspace(view.follow, 1, 5):
        travel = path * follow + wander
        points = outline - travel[:, None]
        centre = (points.min((0, 1)) + points.max((0, 1))) / 2
        seen = (points - centre).reshape(-1, 3) @ np.stack([right, np.cross(right, forward), forward]).T
        half_view = 0.93 * corner / 2 / focal
        distance = max(wanted, (np.abs(seen[:, :2]) / half_view - seen[:, 2:]).max(), wanted / 2 - seen[:, 2].min())
        if distance + seen[:, 2].max() / 2 <= max(wanted * 1.1, _PERSON_M * view.lens / _SMALLEST):
            break
    room = ((distance + seen[:, 2:]) * half_view - np.abs(seen[:, :2])).min(0) * placing * 0.8
    positions = centre - forward * distance + right * room[0] + np.cross(right, forward) * room[1] + travel
    positions[:, 1] += max(0.3 - positions[:, 1].min(), 0)
    return Camera(pinhole(forward, size, view.lens), positions, ahead)
