"""The encoder that needs no download: optical flow and edges, over the whole picture and around what moves."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from actline.encoders.base import Encoder, Encoding, Rows
from actline.video import Frame

Floats = NDArray[np.float32]

_SIDE = 144
_SCENE_CELLS, _ACTOR_CELLS = (3, 4), (4, 4)
_PATCH = 48
_DIRECTIONS = 8
_MEMORY_S = 0.25
# A change of this many grey levels starts to count as movement, and one of twice as many counts fully.
_NOISE = 6


class MotionEncoder(Encoder):
    """Histograms of flow and of edges. Each row depends only on its own frame and earlier ones."""

    name = "motion"
    identity = "motion@1"
    rate = 15.0
    short_side = _SIDE
    grey = True

    def start(self, rate: float) -> Encoding:
        return _MotionEncoding()


class _MotionEncoding(Encoding):
    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._previous: Frame | None = None
        self._row = np.empty(0, np.float32)
        self._energy = np.zeros((), np.float32)

    def push(self, frames: Sequence[Frame]) -> Sequence[Rows]:
        return [self._next(frame) for frame in frames]

    def _next(self, frame: Frame) -> Rows:
        if self._previous is not None and frame.time_s == self._previous.time_s:
            return self._row  # the video is slower than the grid, and this picture is still on the screen
        image = cv2.resize(frame.image, self._size(frame.image), interpolation=cv2.INTER_AREA)
        before = self._previous or Frame(frame.time_s - 1, image)
        elapsed, self._previous = frame.time_s - before.time_s, Frame(frame.time_s, image)

        flow = self._flow.calc(image, before.image, None) * np.float32(-1 / elapsed / _SIDE)  # picture heights a second
        camera = np.median(flow[::8, ::8].reshape(-1, 2), axis=0)
        shift = np.array([[1, 0, camera[0] * elapsed * _SIDE], [0, 1, camera[1] * elapsed * _SIDE]])
        steadied = cv2.warpAffine(before.image, shift, image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        change = cv2.blur(cv2.absdiff(image, steadied), (3, 3)).astype(np.float32)
        moving = (change / _NOISE - 1).clip(0, 1)
        flow = cv2.multiply(cv2.subtract(flow, (*camera.tolist(), 0, 0)), cv2.merge([moving, moving]))
        self._energy = self._energy * np.float32(np.exp(-elapsed / _MEMORY_S)) + moving

        self._row = np.concatenate([camera, _scene(image, flow), _actor(image, flow, moving, self._energy)])
        return self._row

    def _size(self, image: NDArray[np.uint8]) -> tuple[int, int]:
        """The working size: that of the first frame, should the video change its own."""
        if self._previous is not None:
            return self._previous.image.shape[1], self._previous.image.shape[0]
        width, height = (min(round(side * _SIDE / min(image.shape)), 4 * _SIDE) for side in image.shape[::-1])
        return width, height


def _scene(image: NDArray[np.uint8], flow: Floats) -> Floats:
    """Where in the picture things move, and roughly what it looks like."""
    small = cv2.resize(flow, (_PATCH, _PATCH), interpolation=cv2.INTER_AREA)
    motion = _histograms(small[..., 0], small[..., 1], _SCENE_CELLS, 4)
    brightness = cv2.resize(image, _SCENE_CELLS[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    return np.concatenate([np.sqrt(motion).ravel(), brightness.ravel() - brightness.mean()])


def _actor(image: NDArray[np.uint8], flow: Floats, moving: Floats, energy: Floats) -> Floats:
    """How whatever has lately moved is shaped and moves, whatever its place, size and heading."""
    moments = cv2.moments(energy)
    mass = moments["m00"] + 1e-3
    x, y = moments["m10"] / mass, moments["m01"] / mass
    wide, tall = (np.sqrt(max(moments[key], 0) / mass + 4) for key in ("mu20", "mu02"))
    half = 2 * max(wide, tall)
    zoom = 2 * half / _PATCH
    box = np.array([[0.8 * zoom, 0, x - 0.8 * half], [0, zoom, y - half]])

    def crop(plane: NDArray[np.float32 | np.uint8]) -> Floats:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(plane, box, (_PATCH, _PATCH), flags=flags).astype(np.float32)

    weight, local, patch = crop(moving), crop(flow) * np.float32(_SIDE / (2 * half)), crop(image)
    travel = local.sum((0, 1)) / (weight.sum() + 1)
    relative = local - weight[..., None] * np.array([travel[0], 0], np.float32)
    limbs = _unit(_histograms(relative[..., 0], relative[..., 1], _ACTOR_CELLS, _DIRECTIONS))
    across, down = cv2.Sobel(patch, -1, 1, 0), cv2.Sobel(patch, -1, 0, 1)
    near = crop(np.minimum(energy, 1))
    edges = _histograms(across * near, down * near, _ACTOR_CELLS, _DIRECTIONS)
    edges = _unit(edges + np.roll(edges, _DIRECTIONS // 2, -1))
    heading = np.float32(np.tanh(3 * travel[0]))
    facts = [
        abs(travel[0]),
        travel[1],
        abs(travel[1]),
        np.abs(relative).mean() ** 0.5,
        weight.mean(),
        np.log(wide / tall),
    ]
    halves = [_either_way(limbs, heading).ravel(), _either_way(edges, heading)[..., : _DIRECTIONS // 2].ravel()]
    return np.concatenate([np.array([*facts, np.log(half / _SIDE)], np.float32), *halves])


def _histograms(x: Floats, y: Floats, cells: tuple[int, int], directions: int) -> Floats:
    """Returns `(rows, columns, directions)`: each cell's mean length of the vectors that point near each direction."""
    angles = np.arange(directions) * 2 * np.pi / directions
    along = np.stack([x, y], -1) @ np.array([np.cos(angles), np.sin(angles)], np.float32)
    share = np.maximum(along - cv2.magnitude(x.copy(), y.copy())[..., None] * np.float32(np.cos(angles[1])), 0)
    return cv2.resize(share, cells[::-1], interpolation=cv2.INTER_AREA)


def _unit(histograms: Floats) -> Floats:
    return np.sqrt(histograms / (histograms.sum() + np.float32(1e-2)))


def _either_way(histograms: Floats, heading: np.float32) -> Floats:
    """Folds the right half onto the left, so that a mirrored action gives the same numbers."""
    directions, half = histograms.shape[-1], histograms.shape[1] // 2
    mirrored = histograms[:, ::-1, (directions // 2 - np.arange(directions)) % directions]
    difference = (histograms - mirrored)[:, :half]
    return np.concatenate(
        [(histograms + mirrored)[:, :half], difference * heading + np.abs(difference) * (1 - abs(heading))], 1
    )
