"""Pretrained image and video models as encoders, from the Hugging Face hub or a folder.

Version 1 scales pixels by a mean and a deviation alone. Version 2 follows the model's own processor. An identity has
the mark of version 2 only if the features differ from those of version 1, so equal features share one identity.
"""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError

from actline.core.cache import file_digest, key_digest
from actline.core.errors import ActlineError, require
from actline.encoders.backbones import Backbone, load_backbone
from actline.encoders.base import Encoder, Encoding, FeatureRow
from actline.encoders.preprocessing import Preprocessing
from actline.encoders.stored import COMBINED_PROCESSOR_FILE, model_files, with_version
from actline.encoders.weights import check_weights
from actline.training.device import Runtime
from actline.video import Frame

log = logging.getLogger(__name__)

_UNUSABLE = (ValueError, LookupError, TypeError, AttributeError, RuntimeError, OSError, SafetensorError)


def load_pretrained(name: str, version: int, device: str) -> Encoder:
    """Loads a timm or transformers model by `owner/name`, `owner/name@revision` or folder."""
    local = Path(name).is_dir()
    folder = (
        Path(name) if local else download(name, ["*config.json", "model*.safetensors*"], ", or use --encoder motion")
    )
    if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
        raise ActlineError(f"{name} has no config.json and .safetensors weights. Pickled weights are never loaded.")
    try:
        backbone = load_backbone(folder)
        preprocessing, given_version = _choose_preprocessing(backbone, version)
        encoder = _Pretrained(backbone, preprocessing, Runtime.choose(device))
        check_weights(backbone.network, backbone.report, encoder.sample_row, strict=version > 1)
    except _UNUSABLE as error:
        raise ActlineError(f"{name} cannot be used as an image or video encoder: {error}") from error
    if given_version > version:
        log.warning("Version %d of %s hid random patches, so its features cannot be made again.", version, name)
    encoder.name = name.partition("@")[0]
    encoder.folder = folder if local else None
    source = f"{backbone.family}@{_digest(folder, given_version)}" if local else f"{encoder.name}@{folder.name}"
    encoder.identity = source if given_version == 1 else with_version(source, given_version)
    return encoder


def _choose_preprocessing(backbone: Backbone, version: int) -> tuple[Preprocessing, int]:
    """Returns the preprocessing for a version, and the earliest version that has the resulting features."""
    if backbone.masked_at_random:
        return backbone.preprocessing(), 2
    if version == 1:
        return backbone.first_preprocessing(), 1
    own = backbone.preprocessing()
    try:
        first = backbone.first_preprocessing()
        unchanged = own.agrees_with(first)
    except _UNUSABLE:  # version 1 cannot read every folder
        unchanged = False
    return (first, 1) if unchanged else (own, 2)


def _digest(folder: Path, version: int) -> str:
    """Names the content of the files that a version reads."""
    files = [path for path in model_files(folder) if version > 1 or path.name != COMBINED_PROCESSOR_FILE]
    return key_digest([file_digest(path) for path in files])


def download(name: str, patterns: list[str], remedy: str = "") -> Path:
    """Returns the hub's local snapshot, whose folder is named by its revision."""
    hub = require("huggingface_hub", "encoders")
    repository, _, revision = name.partition("@")
    try:
        return Path(hub.snapshot_download(repository, revision=revision or None, allow_patterns=patterns))
    except Exception as error:  # the hub's errors share no base class
        raise ActlineError(
            f"'{name}' is not a folder, and could not be downloaded from the hub ({str(error).splitlines()[0]}). "
            f"Check the name and the connection{remedy}."
        ) from error


class _Pretrained(Encoder):
    """A network that sees whole frames, in clips of `clip` frames."""

    def __init__(self, backbone: Backbone, preprocessing: Preprocessing, runtime: Runtime) -> None:
        self.backbone = backbone
        self.preprocessing = preprocessing
        self.runtime = runtime
        self.short_side = preprocessing.short_side
        self.clip = backbone.clip
        self.rate = 5.0 if self.clip == 1 else 10.0
        # A video model runs on overlapping clips, and the middle half of each takes its features.
        self.hop = max(1, self.clip // 2)
        self.lookahead = self.clip - 1 - (self.clip - self.hop) // 2
        backbone.network.to(runtime.device).eval()

    @torch.inference_mode()
    def rows(self, clips: Sequence[Sequence[np.ndarray]]) -> FeatureRow:
        """Returns a row for each clip of fitted frames."""
        images = [image for clip in clips for image in clip]
        inputs = self.preprocessing.inputs(images, self.runtime.device)
        with self.runtime.autocast():
            return self.backbone.embed(inputs).float().cpu().numpy()

    def sample_row(self) -> FeatureRow:
        """Returns the row of a clip that is always the same."""
        return self.rows([[self.preprocessing.sample()] * self.clip])

    def start(self, rate: float, video: Path | None = None) -> Encoding:
        return _Clips(self)


class _Clips(Encoding):
    """Slides a clip along the video, repeating the first and last frames past its ends."""

    def __init__(self, encoder: _Pretrained) -> None:
        self._encoder = encoder
        self._images: list[np.ndarray] = []
        self._owed = 0

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        encoder = self._encoder
        images = [encoder.preprocessing.fit(frame.image) for frame in frames]
        if not self._images:
            self._images = images[:1] * ((encoder.clip - encoder.hop) // 2)
        self._images += images
        self._owed += len(images)
        return self._ready()

    def finish(self) -> Sequence[FeatureRow]:
        self._images += self._images[-1:] * self._encoder.lookahead
        return self._ready()

    def _ready(self) -> list[FeatureRow]:
        clip, hop = self._encoder.clip, self._encoder.hop
        clips = [self._images[i : i + clip] for i in range(0, len(self._images) - clip + 1, hop)]
        rows = list(self._encoder.rows(clips).repeat(hop, 0))[: self._owed] if clips else []
        self._images = self._images[len(clips) * hop :]
        self._owed = self._owed - len(rows)
        return rows
