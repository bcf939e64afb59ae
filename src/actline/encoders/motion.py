"""The encoder that needs no download: optical flow and edges, over the whole picture and around what moves."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from actline.core.grid import Floats, Pixels
from actline.encoders.base import Encoder, Encoding, FeatureRow
from actline.encoders.histograms import either_way, histograms, normalised
from actline.video import Frame

_SIDE = 144
_PATCH_WIDTH, _PATCH_HEIGHT = 48, 60
_SCENE_CELLS, _ACTOR_CELLS = (3, 4), (5, 4)
_FINE_CELLS = (6, 8)
_MEMORY_S = 0.5
# A change of this many grey levels starts to count as movement, and one of twice as many counts fully.
_NOISE = 6


class MotionEncoder(Encoder):
    """Histograms of flow and of edges. Each row depends only on its own frame and earlier ones.

    Args:
        name: `motion`, or `flow`, which adds the flow on a fine grid: it shows small movements and where they are.
    """

    rate = 15.0
    short_side = _SIDE
    grey = True

    def __init__(self, name: str) -> None:
        self.name = name
        self.identity = f"{name}@1"

    def start(self, rate: float, video: Path | None = None) -> Encoding:
        return _MotionEncoding(fine_grid=self.name == "flow")


class _MotionEncoding(Encoding):
    def __init__(self, *, fine_grid: bool) -> None:
        self._fine_grid = fine_grid
        self._scene_flow = flow_estimator(finest=1)
        self._actor_flow = flow_estimator(finest=0)
        self._previous: Frame | None = None
        self._row = np.empty(0, np.float32)
        self._trail = np.empty((0, 0), np.float32)  # what has lately moved, carried along with it
        self._typical_mass = 0.0

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        return [self._next(frame) for frame in frames]

    def _next(self, frame: Frame) -> FeatureRow:
        if self._previous is None:
            size = [min(round(side * _SIDE / min(frame.image.shape)), 4 * _SIDE) for side in frame.image.shape]
            self._trail = np.zeros(size, np.float32)
        elif frame.time_s == self._previous.time_s:
            return self._row  # the video is slower than the grid, and this picture is still on the screen
        image = cv2.resize(frame.image, self._trail.shape[::-1], interpolation=cv2.INTER_AREA)
        before = self._previous or Frame(frame.time_s - 1, image)
        elapsed = frame.time_s - before.time_s
        self._previous = Frame(frame.time_s, image)

        flow = -self._scene_flow.calc(image, before.image, None)
        camera = np.median(flow[::8, ::8].reshape(-1, 2), axis=0)
        steadied = _shifted(before.image, camera)
        change = cv2.blur(cv2.absdiff(image, steadied), (3, 3)).astype(np.float32)
        moving = (change / _NOISE - 1).clip(0, 1)
        against_background = cv2.subtract(flow, (*camera.tolist(), 0, 0))
        flow = cv2.multiply(against_background, cv2.merge([moving, moving]))
        mass = float(moving.sum())
        travel = np.array(cv2.sumElems(flow)[:2], np.float32) / (mass + 1)
        self._follow(moving, mass, camera + travel * (1, 0), elapsed)

        whole = [*camera / elapsed / _SIDE, np.sqrt(mass / moving.size)]
        actor = self._actor(image, steadied, moving, travel, elapsed)
        scene = _scene(image, flow / np.float32(elapsed * _SIDE))
        fine = fine_flow(against_background, elapsed) if self._fine_grid else np.zeros(0)
        self._row = np.concatenate([whole, scene, actor, fine], dtype=np.float32)
        return self._row

    def _follow(self, moving: Floats, mass: float, shift: Floats, elapsed: float) -> None:
        """Updates the trail. A cut or a change of light, when far more changes than usual, wipes it."""
        kept = np.exp(-elapsed / _MEMORY_S)
        if mass > 0.02 * moving.size + 2.5 * self._typical_mass:
            self._trail = moving * np.float32(0.01)
        else:
            self._trail = _shifted(self._trail, shift, cv2.BORDER_CONSTANT) * np.float32(kept) + moving
        plausible_mass = min(mass, 0.05 * moving.size + 4 * self._typical_mass)
        self._typical_mass += (1 - kept) * (plausible_mass - self._typical_mass)

    def _actor(self, image: Pixels, before: Pixels, moving: Floats, travel: Floats, elapsed: float) -> Floats:
        """How the thing in the trail is shaped and moves, whatever its place, size and heading."""
        x, y, wide, tall = spread(self._trail)
        height = 4 * max(wide, tall)
        zoom = height / _PATCH_HEIGHT
        box = np.array([[zoom, 0, x - zoom * _PATCH_WIDTH / 2], [0, zoom, y - height / 2]])

        def crop(plane: Pixels | Floats, back: float = 0) -> NDArray:
            place = box - [[0, 0, back], [0, 0, 0]]
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(plane, place, (_PATCH_WIDTH, _PATCH_HEIGHT), None, flags, cv2.BORDER_REPLICATE)

        # Flow is measured again in a box that travels along, which shows the limbs of a small or fast person.
        patch = crop(image)
        weight = crop(moving)
        flow = self._actor_flow.calc(patch, crop(before, travel[0]), None) * np.float32(-1 / elapsed / _PATCH_HEIGHT)
        across, down = flow[..., 0] * weight, flow[..., 1] * weight
        limbs = histograms(across, down, _ACTOR_CELLS)
        edge_x = cv2.Sobel(patch, cv2.CV_32F, 1, 0) * weight
        edge_y = cv2.Sobel(patch, cv2.CV_32F, 0, 1) * weight
        edges = histograms(edge_x, edge_y, _ACTOR_CELLS)

        speed = travel[0] / elapsed / height
        rise = down.sum() / (weight.sum() + 1)
        heading = float(np.tanh(3 * speed))
        # An edge from dark to light is the same outline as one from light to dark.
        outline = either_way(normalised(edges + np.roll(edges, 4, -1)), heading)[..., :4]
        body = np.sqrt([abs(speed), max(rise, 0), max(-rise, 0), limbs.mean(), weight.mean(), wide / tall, zoom])
        # Speed and rise also go in as steps, so that they weigh as much as a row of the histograms.
        steps = np.tanh(4 * (body[:3, None] - np.linspace(0.2, 1.6, 8))).ravel()
        return np.concatenate([body, steps, either_way(normalised(limbs), heading).ravel(), outline.ravel()])


def flow_estimator(finest: int) -> cv2.DISOpticalFlow:
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    estimator.setFinestScale(finest)
    return estimator


def _shifted(plane: NDArray, shift: Floats, border: int = cv2.BORDER_REPLICATE) -> NDArray:
    return cv2.warpAffine(
        plane, np.array([[1, 0, shift[0]], [0, 1, shift[1]]], float), plane.shape[::-1], borderMode=border
    )


def spread(mass: Floats) -> tuple[float, float, float, float]:
    """Returns a plane's centre, x and y, and its spread each way, from quantiles, which stray specks don't move."""
    found = []
    for axis in (0, 1):
        total = np.cumsum(mass.sum(axis) + 1e-6, dtype=float)
        low, high = np.interp([0.07 * total[-1], 0.93 * total[-1]], total, np.arange(len(total)) + 0.5)
        found.append(((low + high) / 2, max((high - low) / 3, 2)))
    (x, wide), (y, tall) = found
    return x, y, wide, tall


def _scene(image: Pixels, flow: Floats) -> Floats:
    """Where in the picture things move, and roughly what it looks like."""
    small = cv2.resize(flow, (48, 48), interpolation=cv2.INTER_AREA)
    motion = histograms(small[..., 0], small[..., 1], _SCENE_CELLS, directions=4)
    brightness = cv2.resize(image, _SCENE_CELLS[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    return np.concatenate([np.sqrt(motion).ravel(), brightness.ravel() - brightness.mean()])


def fine_flow(flow: Floats, elapsed: float) -> Floats:
    """Returns histograms, on a fine grid, of the flow that took `elapsed` seconds."""
    small = cv2.resize(flow, (32, 24), interpolation=cv2.INTER_AREA) / np.float32(elapsed * _SIDE)
    return np.sqrt(histograms(small[..., 0], small[..., 1], _FINE_CELLS)).ravel()
