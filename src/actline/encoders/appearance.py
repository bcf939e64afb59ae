"""What things look like, by a small pretrained network. Unlike `motion`, it sees a person who keeps still."""

import logging
from abc import abstractmethod
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from actline.core.cache import file_digest
from actline.core.errors import Hopeless
from actline.core.grid import Floats, Pixels
from actline.encoders.base import Encoder, Encoding, FeatureRow
from actline.encoders.motion import spread
from actline.pose.cut import cut, square
from actline.video import Frame

if TYPE_CHECKING:
    from actline.encoders.mobilenet import MobileNet

log = logging.getLogger(__name__)

REPOSITORY = "timm/mobilenetv3_small_100.lamb_in1k"
_FILE = "model.safetensors"
_SHA256 = "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697"

_WHOLE_SIZE, _WHOLE_CELLS = (160, 128), (3, 4)
_ACTOR_SIDE, _ACTOR_CELLS = 96, (2, 2)
_SCENE_MEMORY_S = 120
_TRAIL_MEMORY_S = 0.25
_TRAIL_SIDE = 72
_NOISE = 6
# The box follows at once when the trail covers this share of the picture, and hardly moves for much less.
_CLEAR_MOVEMENT = 0.01


class AppearanceEncoder(Encoder):
    """Each row depends only on its own frame and earlier ones.

    Args:
        name: One of `LOOKS`.
        folder: A model's copy of the network. Without one, it is downloaded once.
    """

    rate = 7.5
    short_side = 192

    def __init__(self, name: str, folder: Path | None, device: str) -> None:
        self.name = name
        self.identity = f"{name}@1"
        self.folder = folder or _download()
        self._weights = self.folder / _FILE
        self._device = device
        if not self._weights.is_file() or file_digest(self._weights) != _SHA256:
            remedy = "Copy the model again." if folder else "Delete it, or pass --encoder motion."
            raise Hopeless(f"{self._weights} is missing, damaged or not the network of '{self.identity}'. {remedy}")

    def start(self, rate: float, video: Path | None = None) -> Encoding:
        return LOOKS[self.name](self, rate)

    def cells(self, images: Sequence[Pixels], grid: tuple[int, int]) -> Floats:
        return _network(self._weights, self._device).cells(images, grid)


class _Whole(Encoding):
    """The whole picture, less how it has lately looked, which takes out the room and the light."""

    def __init__(self, encoder: AppearanceEncoder, rate: float) -> None:
        self._encoder = encoder
        self._memory = _SCENE_MEMORY_S * rate
        self._rows = 0
        self._usual: Floats = np.zeros(1, np.float32)

    @abstractmethod
    def picture(self, small: Pixels) -> Pixels:
        """Returns what the network is shown of the next frame."""

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        small = (cv2.resize(frame.image, _WHOLE_SIZE, interpolation=cv2.INTER_AREA) for frame in frames)
        rows = []
        for row in self._encoder.cells([self.picture(image) for image in small], _WHOLE_CELLS):
            self._rows += 1
            self._usual = self._usual + (row - self._usual) / np.float32(min(self._rows, self._memory))
            rows.append(row - self._usual)
        return rows


class _Scene(_Whole):
    def picture(self, small: Pixels) -> Pixels:
        return small


class _Change(_Whole):
    """The last three frames as one picture's colours: what keeps still is grey, and what moves has coloured edges."""

    def __init__(self, encoder: AppearanceEncoder, rate: float) -> None:
        super().__init__(encoder, rate)
        self._latest: deque[Pixels] = deque(maxlen=3)

    def picture(self, small: Pixels) -> Pixels:
        self._latest.extend([cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)] * (1 if self._latest else 3))
        return cv2.merge(list(self._latest))


class _Actor(Encoding):
    """A square around whatever moved last, which stays on a person who has come to rest."""

    def __init__(self, encoder: AppearanceEncoder, rate: float) -> None:
        self._encoder = encoder
        self._kept = np.float32(np.exp(-1 / rate / _TRAIL_MEMORY_S))
        self._before: Pixels | None = None
        self._trail: Floats = np.zeros(1, np.float32)
        self._box = np.zeros(3)  # its centre and its side, in the trail's pixels

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        return list(self._encoder.cells([self._crop(frame.image) for frame in frames], _ACTOR_CELLS))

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


LOOKS: dict[str, type[_Scene | _Change | _Actor]] = {"scene": _Scene, "change": _Change, "actor": _Actor}


@lru_cache(maxsize=1)
def _network(weights: Path, device: str) -> "MobileNet":
    from actline.encoders.mobilenet import MobileNet

    return MobileNet(weights, device)


def _download() -> Path:
    """Returns the folder in the hub's cache that has the network."""
    from huggingface_hub import hf_hub_download

    with suppress(FileNotFoundError):
        return Path(hf_hub_download(REPOSITORY, _FILE, local_files_only=True)).parent
    log.info("Downloading %s (10 MB, Apache 2.0), once.", REPOSITORY)
    try:
        return Path(hf_hub_download(REPOSITORY, _FILE)).parent
    except Exception as error:  # the hub's errors share no base class
        raise Hopeless(
            f"The default encoder needs {REPOSITORY}, which could not be downloaded from huggingface.co. Check the "
            "connection, or pass --encoder motion, which needs no download but sees only movement."
        ) from error
