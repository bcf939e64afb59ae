"""What the pretrained network is shown of a frame, and what is kept of its answer."""

from collections import deque
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from actline.core.grid import Floats, Pixels
from actline.encoders.base import Encoding, FeatureRow
from actline.encoders.motion import fine_flow, flow_estimator, spread
from actline.pose.cut import cut, square
from actline.video import Frame

Network = Callable[[Sequence[Pixels], tuple[int, int]], Floats]

_WHOLE_SIZE = (160, 128)
_COARSE_CELLS, _FINE_CELLS = (3, 4), (4, 5)
_ACTOR_SIDE = 96
_MEMORY_S = 120
_TRAIL_MEMORY_S = 0.25
_TRAIL_SIDE = 72
_NOISE = 6
# The box follows at once when the trail covers this share of the picture, and hardly moves for much less.
_CLEAR_MOVEMENT = 0.01


class _Look(Encoding):
    def __init__(self, network: Network, rate: float) -> None:
        self._network = network
        self._rate = rate
        self._rows = 0
        self._usual: Floats = np.zeros(1, np.float32)

    def _unusual(self, cells: Floats) -> Floats:
        """Takes out how the picture has lately looked, and so the room, the clothes and the light."""
        self._rows += 1
        self._usual = self._usual + (cells - self._usual) / np.float32(min(self._rows, _MEMORY_S * self._rate))
        return cells - self._usual


class _SceneGrid(_Look):
    """What is unusual in each part of the picture."""

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        return [self._unusual(cells).ravel() for cells in self._network(_shrunk(frames), _COARSE_CELLS)]


class _Scene(_Look):
    """What the most unusual parts of the picture look like, wherever they are; and where that is."""

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        return [self._pooled(cells) for cells in self._network(_shrunk(frames), _FINE_CELLS)]

    def _pooled(self, cells: Floats) -> FeatureRow:
        unusual = self._unusual(cells)
        distances = np.linalg.norm(unusual, axis=0)
        attention = distances**4 / (np.sum(distances**4) + 1e-6)
        overall = [unusual.mean(1), np.abs(unusual).mean(1), unusual.max(1), unusual.min(1)]
        return np.concatenate([cells @ attention, unusual @ attention, *overall, distances], dtype=np.float32)


class _Change(_Look):
    """The last three frames as one picture's colours: what keeps still is grey, and what moves has coloured edges."""

    def __init__(self, network: Network, rate: float) -> None:
        super().__init__(network, rate)
        self._latest: deque[Pixels] = deque(maxlen=3)

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        pictures = []
        for small in _shrunk(frames):
            self._latest.extend([cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)] * (1 if self._latest else 3))
            pictures.append(cv2.merge(list(self._latest)))
        answers = self._network(pictures, _COARSE_CELLS)
        return [self._row(picture, cells) for picture, cells in zip(pictures, answers, strict=True)]

    def _row(self, picture: Pixels, cells: Floats) -> FeatureRow:
        return self._unusual(cells).ravel()


class _ChangeAndFlow(_Change):
    """The same, and the flow on a fine grid, which shows small movements and where they are."""

    def __init__(self, network: Network, rate: float) -> None:
        super().__init__(network, rate)
        self._flow = flow_estimator(finest=1)

    def _row(self, picture: Pixels, cells: Floats) -> FeatureRow:
        _, before, now = cv2.split(picture)
        flow = fine_flow(self._flow.calc(before, now, None), 1 / self._rate)
        return np.concatenate([super()._row(picture, cells), flow], dtype=np.float32)


class _PlainActor(_Look):
    """A square around whatever moved last, which stays on a person who has come to rest."""

    def __init__(self, network: Network, rate: float) -> None:
        super().__init__(network, rate)
        self._kept = np.float32(np.exp(-1 / rate / _TRAIL_MEMORY_S))
        self._before: Pixels | None = None
        self._trail: Floats = np.zeros(1, np.float32)
        self._box = np.zeros(3)  # its centre and its side, in the trail's pixels

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        return [cells.ravel() for cells in self._network([self._crop(frame.image) for frame in frames], (2, 2))]

    def _crop(self, image: Pixels) -> Pixels:
        scale = _TRAIL_SIDE / min(image.shape[:2])
        size = round(image.shape[1] * scale), round(image.shape[0] * scale)
        grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
        if self._before is None or self._before.shape != grey.shape:
            self._before = grey
            self._trail = np.zeros(grey.shape, np.float32)
            self._box = np.array([size[0] / 2, size[1] / 2, _TRAIL_SIDE])
        moving = (cv2.absdiff(grey, self._before).astype(np.float32) / _NOISE - 1).clip(0, 1)
        self._before = grey
        self._trail = self._trail * self._kept + moving
        x, y, wide, tall = spread(self._trail)
        pull = min(1, self._trail.mean() / _CLEAR_MOVEMENT) ** 2
        self._box += pull * (np.array([x, y, 4.5 * max(wide, tall)]) - self._box)
        side = np.clip(self._box[2], 0.35 * _TRAIL_SIDE, 1.2 * _TRAIL_SIDE)
        left_to_right, top_to_bottom = self._box[:2] / scale
        return cut(image, square(left_to_right, top_to_bottom, side / scale), _ACTOR_SIDE)


class _Actor(_PlainActor):
    """What is unusual in each part of that square, and how it looks as a whole."""

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        answers = self._network([self._crop(frame.image) for frame in frames], (3, 3))
        return [np.concatenate([self._unusual(cells).ravel(), cells.mean(1)]) for cells in answers]


def _shrunk(frames: Sequence[Frame]) -> list[Pixels]:
    return [cv2.resize(frame.image, _WHOLE_SIZE, interpolation=cv2.INTER_AREA) for frame in frames]


# Each released version of each, the newest last.
LOOKS: dict[str, dict[str, Callable[[Network, float], Encoding]]] = {
    "scene": {"1": _SceneGrid, "2": _Scene},
    "change": {"1": _Change, "2": _ChangeAndFlow},
    "actor": {"1": _PlainActor, "2": _Actor},
}
