"""What surrounds the figure: a floor, a wall with things in front of it, the light, and the sensor's faults."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.camera import Camera
from actline.synth.colours import random_colour

# Bytes, though OpenCV's signatures don't say so.
Image = NDArray[Any]

TEXELS_PER_M = 32
_WALL, _FLOOR = (256, 512), (256, 256)


@dataclass(frozen=True)
class Scene:
    """A place and its light.

    Attributes:
        wall: A texture that repeats; its last row meets the floor.
        floor: A texture that repeats.
        clearance: Metres from the person's farthest point to the wall.
        sun: The direction of the light: to the camera's right, up, and towards the camera.
        ambient: The share of the light that reaches surfaces in shade.
        tint: The light's strength in red, green and blue.
        shadow: How dark the figure's shadow is, from 0 to 1.
        blur: The lens's blur, in pixels.
        noise: The sensor's noise, in grey levels.
    """

    wall: Image
    floor: Image
    clearance: float
    sun: Array
    ambient: float
    tint: Array
    shadow: float
    blur: float
    noise: float

    @classmethod
    def random(cls, rng: np.random.Generator, *, indoors: bool = False) -> "Scene":
        tint = rng.uniform(0.8, 1.15) * rng.uniform(0.93, 1.07, 3)
        if indoors and rng.random() < 0.2:  # lamplight
            tint *= rng.uniform(0.3, 0.8) * np.array([1.15, 0.9, 0.75])
        wall, floor = (cv2.convertScaleAbs(cv2.GaussianBlur(t, (3, 3), 0.6) * tint) for t in (_wall(rng), _floor(rng)))
        sun = m.unit(np.array([rng.uniform(-1, 1), rng.uniform(0.7, 1.6), rng.uniform(-0.2, 1)]))
        ambient, shadow, blur, noise = rng.uniform([0.4, 0.05, 0.2, 0], [0.75, 0.45, 0.75, 2.5])
        return cls(wall, floor, rng.uniform(0.6, 4), sun, ambient, tint, shadow, blur, noise)

    def backdrop(self, camera: Camera, frame: int, wall_at: float, size: tuple[int, int]) -> Image:
        """Draws the wall, which stands `wall_at` metres along `camera.ahead`, and the floor before it."""
        right = np.cross(camera.ahead, m.UP)
        foot = camera.ahead * wall_at - camera.positions[frame]

        def plane(texture: Image, downwards: Array, top: Array) -> Image:
            to_pixels = camera.matrix @ np.stack([right / TEXELS_PER_M, downwards / TEXELS_PER_M, top], 1)
            return cv2.warpPerspective(texture, to_pixels, size, borderMode=cv2.BORDER_WRAP)

        image = plane(self.wall, -m.UP, foot + m.UP * (len(self.wall) - 1) / TEXELS_PER_M)
        _, row, depth = camera.matrix @ foot
        floor_share = (
            np.clip(np.arange(size[1]) - row / depth + 0.5, 0, 1).astype(np.float32)[:, None].repeat(size[0], 1)
        )
        return cv2.blendLinear(image, plane(self.floor, -camera.ahead, foot), 1 - floor_share, floor_share)


def _mottled(rng: np.random.Generator, shape: tuple[int, int], colour: Array) -> Array:
    """A colour with blotches of all sizes, which repeats without a seam."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1])) + 0.004
    grain = np.fft.irfft2(np.fft.rfft2(rng.normal(size=shape)) / frequency ** rng.uniform(0.7, 1.6))
    return (colour * (1 + grain[..., None] / grain.std() * rng.uniform(0.02, 0.14))).astype(np.float32)


def _rule(texture: Array, rng: np.random.Generator) -> None:
    """Draws the joints of planks, tiles or bricks."""
    rows, columns = rng.choice([8, 16, 32], 2)
    shade = rng.uniform(0.7, 0.92)
    if rng.random() < 0.4:
        texture[::rows] *= shade
    if rng.random() < 0.35:
        texture[:, ::columns] *= shade


def _floor(rng: np.random.Generator) -> Array:
    grass, wood, paving = [92, 124, 66], [164, 122, 82], [140, 138, 134]
    colour = np.array([grass, wood, paving, random_colour(rng, 0.5, (0.25, 0.85))])[rng.integers(4)]
    floor = _mottled(rng, _FLOOR, colour * rng.uniform(0.7, 1.25))
    _rule(floor, rng)
    return floor


def _wall(rng: np.random.Generator) -> Array:
    height, width = _WALL
    wall = _mottled(rng, _WALL, random_colour(rng, 0.35, (0.35, 0.95)))
    _rule(wall, rng)
    wall[-rng.integers(1, 30) :] *= rng.uniform(0.6, 1.1)
    for _ in range(rng.integers(0, 26)):
        left = int(rng.integers(width - 64))
        bottom = height - int(rng.choice([0, int(rng.integers(20, 110))]))
        across, tall = rng.integers(8, [64, 70]).tolist()
        colour = random_colour(rng, 0.6, (0.15, 0.9))
        if rng.random() < 0.75:
            cv2.rectangle(wall, (left, bottom - tall), (left + across, bottom), colour.tolist(), -1)
            cv2.rectangle(wall, (left, bottom - tall), (left + across, bottom), (colour * 0.65).tolist(), 1)
        else:
            for x, y in (
                rng.normal([left + 32, height - tall / 2], [across / 5, tall / 4], (40, 2)).astype(int).tolist()
            ):
                cv2.circle(
                    wall, (x, y), int(rng.integers(2, 7)), (rng.uniform(0.5, 1.4) * np.array([60, 96, 50])).tolist(), -1
                )
    return wall
