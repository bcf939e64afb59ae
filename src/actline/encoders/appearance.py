"""What things look like, by a small pretrained network. Unlike `motion`, it sees a person who keeps still."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from actline.core.cache import file_digest
from actline.core.errors import Hopeless
from actline.core.grid import Floats, Pixels
from actline.encoders.base import Encoder, Encoding
from actline.encoders.looks import LOOKS

if TYPE_CHECKING:
    from actline.encoders.mobilenet import MobileNet

log = logging.getLogger(__name__)

REPOSITORY = "timm/mobilenetv3_small_100.lamb_in1k"
_FILE = "model.safetensors"
_SHA256 = "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697"


class AppearanceEncoder(Encoder):
    """Each row depends only on its own frame and earlier ones.

    Args:
        name: One of `LOOKS`.
        version: One of that look's.
        folder: A model's copy of the network. Without one, it is downloaded once.
    """

    rate = 7.5
    short_side = 192

    def __init__(self, name: str, version: str, folder: Path | None, device: str) -> None:
        self.name = name
        self.identity = f"{name}@{version}"
        self.rough = version != "1"
        self.folder = folder or _download()
        self._look = LOOKS[name][version]
        self._weights = self.folder / _FILE
        self._device = device
        if not self._weights.is_file() or file_digest(self._weights) != _SHA256:
            remedy = "Copy the model again." if folder else "Delete it, or pass --encoder motion."
            raise Hopeless(f"{self._weights} is missing, damaged or not the network of '{self.identity}'. {remedy}")

    def start(self, rate: float, video: Path | None = None) -> Encoding:
        return self._look(self._cells, rate)

    def _cells(self, images: Sequence[Pixels], grid: tuple[int, int]) -> Floats:
        return _network(self._weights, self._device).cells(images, grid)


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
