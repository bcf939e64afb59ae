"""Pretrained image and video models, from the Hugging Face hub or a folder. Only safetensors are read, never code."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from actline.cache import file_digest, key_digest
from actline.encoders.base import Encoder, Encoding, Rows
from actline.encoders.registry import model_files
from actline.errors import ActlineError, require
from actline.training.device import Runtime
from actline.video import Frame

_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def load_pretrained(name: str, device: str) -> Encoder:
    """Loads a timm or transformers model by `owner/name`, `owner/name@revision` or folder."""
    local = Path(name).is_dir()
    folder = Path(name) if local else _download(name)
    if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
        raise ActlineError(f"{name} has no config.json and .safetensors weights. Pickled weights are never loaded.")
    try:
        config = json.loads((folder / "config.json").read_bytes())
        encoder = (_Timm if "pretrained_cfg" in config else _Transformers)(folder, config, Runtime.choose(device))
    except (ValueError, KeyError, RuntimeError, OSError) as error:
        raise ActlineError(f"{name} cannot be used as an image or video encoder: {error}") from error
    encoder.name = name.partition("@")[0]
    encoder.identity = f"{encoder.name}@{folder.name}"
    if local:
        encoder.folder = folder
        encoder.identity = f"{encoder.family}@{key_digest([file_digest(path) for path in model_files(folder)])}"
    return encoder


def _download(name: str) -> Path:
    """Returns the hub's local snapshot, whose folder is named by its revision."""
    hub, (repository, _, revision) = require("huggingface_hub", "encoders"), name.partition("@")
    try:
        patterns = ["*config.json", "model*.safetensors*"]
        return Path(hub.snapshot_download(repository, revision=revision or None, allow_patterns=patterns))
    except Exception as error:  # the hub's errors share no base class
        raise ActlineError(
            f"'{name}' is not a folder, and could not be downloaded from the hub ({str(error).splitlines()[0]}). "
            "Check the name and the connection, or use --encoder motion."
        ) from error


class _Pretrained(Encoder):
    """A network that sees whole frames, squeezed to its input size, in clips of `clip` frames."""

    rate = 5.0
    clip = 1
    family: str
    network: torch.nn.Module

    def prepare(self, runtime: Runtime, size: int, mean: Sequence[float], spread: Sequence[float]) -> None:
        self.runtime, self.size, self.short_side = runtime, size, size
        self.mean, self.spread = (255 * torch.tensor(x, device=runtime.device) for x in (mean, spread))
        self.network.to(runtime.device).eval()
        # A video model runs on overlapping clips, and the middle half of each takes its features.
        self.hop = max(1, self.clip // 2)
        self.lookahead = self.clip - 1 - (self.clip - self.hop) // 2

    @abstractmethod
    def embed(self, clips: Tensor) -> Tensor:
        """Takes `(clips, frames, 3, size, size)`, and returns a vector for each clip."""

    @torch.inference_mode()
    def rows(self, clips: Sequence[Sequence[np.ndarray]]) -> Rows:
        pixels = (torch.from_numpy(np.array(clips)).to(self.runtime.device) - self.mean) / self.spread
        with self.runtime.autocast():
            return self.embed(pixels.permute(0, 1, 4, 2, 3)).float().cpu().numpy()

    def start(self, rate: float) -> Encoding:
        return _Clips(self)


class _Clips(Encoding):
    """Slides a clip along the video, repeating the first and last frames past its ends."""

    def __init__(self, encoder: _Pretrained) -> None:
        self._encoder, self._images, self._owed = encoder, list[np.ndarray](), 0

    def push(self, frames: Sequence[Frame]) -> Sequence[Rows]:
        encoder = self._encoder
        images = [cv2.resize(f.image, (encoder.size, encoder.size), interpolation=cv2.INTER_AREA) for f in frames]
        if not self._images:
            self._images = images[:1] * ((encoder.clip - encoder.hop) // 2)
        self._images += images
        self._owed += len(images)
        return self._ready()

    def finish(self) -> Sequence[Rows]:
        self._images += self._images[-1:] * self._encoder.lookahead
        return self._ready()

    def _ready(self) -> list[Rows]:
        clip, hop = self._encoder.clip, self._encoder.hop
        clips = [self._images[i : i + clip] for i in range(0, len(self._images) - clip + 1, hop)]
        rows = list(self._encoder.rows(clips).repeat(hop, 0))[: self._owed] if clips else []
        self._images, self._owed = self._images[len(clips) * hop :], self._owed - len(rows)
        return rows


class _Timm(_Pretrained):
    def __init__(self, folder: Path, config: dict[str, Any], runtime: Runtime) -> None:
        self.family, facts = config["architecture"], config["pretrained_cfg"]
        self.network = require("timm", "encoders").create_model(f"local-dir:{folder}", pretrained=True, num_classes=0)
        self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.prepare(runtime, facts["input_size"][-1], facts["mean"], facts["std"])

    def embed(self, clips: Tensor) -> Tensor:
        return self.network(clips[:, 0])


class _Transformers(_Pretrained):
    def __init__(self, folder: Path, config: dict[str, Any], runtime: Runtime) -> None:
        transformers = require("transformers", "encoders")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.family = config["model_type"]
        self.network = transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
        vision = getattr(self.network.config, "vision_config", self.network.config)
        self.clip = getattr(vision, "num_frames", 1)
        self.rate = 5.0 if self.clip == 1 else 10.0
        files = sorted(folder.glob("*preprocessor_config.json"))
        if not files:
            raise ValueError("it has no preprocessor_config.json, which says how to scale pictures")
        facts = json.loads(files[0].read_bytes())
        size = facts.get("crop_size") or facts.get("size") or vision.image_size
        size = min(size.values()) if isinstance(size, dict) else size
        self.prepare(runtime, size, facts.get("image_mean", _IMAGENET[0]), facts.get("image_std", _IMAGENET[1]))

    def embed(self, clips: Tensor) -> Tensor:
        tower = getattr(self.network, "vision_model", self.network)
        # X-CLIP's tower takes a clip's frames as a batch, and passes messages between them.
        as_frames = self.clip == 1 or self.family == "xclip"
        output = tower(pixel_values=clips.flatten(0, 1) if as_frames else clips).last_hidden_state
        pooled = output.mean((2, 3)) if output.ndim == 4 else torch.cat([output[:, 0], output.mean(1)], -1)
        return pooled.view(len(clips), -1, pooled.shape[-1]).mean(1)
