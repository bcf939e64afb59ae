"""The networks of timm and transformers, behind one interface. Only safetensors are read, never code."""

import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from actline.core.errors import require
from actline.encoders.preprocessing import Normalisation, Preprocessing, own_processor, stated_normalisation
from actline.encoders.weights import LoadReport


class Backbone(ABC):
    """A pretrained network that turns a clip into a vector.

    Attributes:
        family: Its architecture.
        network: The module.
        report: What did not fit when its checkpoint was loaded.
        clip: Frames in a clip; 1 for an image model.
        masked_at_random: Whether it is configured to hide random patches, which `embed` does not do.
    """

    family: str
    network: nn.Module
    report: LoadReport
    clip: int = 1
    masked_at_random: bool = False

    @abstractmethod
    def preprocessing(self) -> Preprocessing:
        """Returns the preprocessing that the model's own library gives it."""

    @abstractmethod
    def first_preprocessing(self) -> Preprocessing:
        """Returns the preprocessing of version 1, right or wrong."""

    @abstractmethod
    def embed(self, inputs: dict[str, Tensor]) -> Tensor:
        """Takes the preprocessed frames of whole clips, one clip after another, and returns a vector for each clip."""


def load_backbone(folder: Path) -> Backbone:
    """Loads the timm or transformers model in a folder."""
    config = json.loads((folder / "config.json").read_bytes())
    return _Timm(folder, config) if "pretrained_cfg" in config else _Transformers(folder, config)


class _Timm(Backbone):
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        self.family = config["architecture"]
        self._stated = config["pretrained_cfg"]
        timm = require("timm", "encoders")
        # Left to choose a file itself, an older timm prefers a pickle, and reads safetensors as one.
        weights = min(folder.glob("*.safetensors"), key=lambda path: (path.name != "model.safetensors", path))
        source = {"source": "", "file": str(weights), "custom_load": False}
        with _watch_loading() as self.report:
            self.network = timm.create_model(
                f"local-dir:{folder}", pretrained=True, num_classes=0, pretrained_cfg_overlay=source
            )
        self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def preprocessing(self) -> Preprocessing:
        data = require("timm.data", "encoders").resolve_model_data_config(self.network)
        _, height, width = data["input_size"]
        return Normalisation(height, width, data["mean"], data["std"])

    def first_preprocessing(self) -> Preprocessing:
        side = self._stated["input_size"][-1]
        return Normalisation(side, side, self._stated["mean"], self._stated["std"])

    def embed(self, inputs: dict[str, Tensor]) -> Tensor:
        return self.network(inputs["pixel_values"])


@contextmanager
def _watch_loading() -> Iterator[LoadReport]:
    """Reports on the checkpoint of a network that is built and loaded in the block.

    timm renames a checkpoint's weights as it loads them, and does not return what was missing after that.
    """
    report = LoadReport()

    def record(module: nn.Module, keys: Any) -> None:
        report.missing = sorted(keys.missing_keys)
        report.unexpected = sorted(keys.unexpected_keys)

    def watch(parent: nn.Module, name: str, child: nn.Module | None) -> None:
        hooks.enter_context(parent.register_load_state_dict_post_hook(record))

    with ExitStack() as hooks, nn.modules.module.register_module_module_registration_hook(watch):
        yield report


class _Transformers(Backbone):
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        transformers = require("transformers", "encoders")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.family = config["model_type"]
        self._folder = folder
        model, loading = transformers.AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
        self.network = model
        self.report = LoadReport(
            missing=sorted(loading["missing_keys"]),
            unexpected=sorted(loading["unexpected_keys"]),
            shapes={name: (tuple(found), tuple(needed)) for name, found, needed in loading["mismatched_keys"]},
        )
        self._tower = getattr(model, "vision_model", model)
        self._arguments = set(inspect.signature(self._tower.forward).parameters)
        self._vision = getattr(model.config, "vision_config", model.config)
        self._image_size = getattr(self._vision, "image_size", None) or getattr(self._vision, "crop_size", None)
        self.clip = getattr(self._vision, "num_frames", None) or getattr(self._vision, "frames_per_clip", 1)
        if self.family == "vit_mae":
            self.masked_at_random = self._vision.mask_ratio > 0
            self._vision.mask_ratio = 0.0

    def preprocessing(self) -> Preprocessing:
        return own_processor(self._folder, self._image_size, video=self.clip > 1)

    def first_preprocessing(self) -> Preprocessing:
        return stated_normalisation(self._folder, self._image_size)

    def embed(self, inputs: dict[str, Tensor]) -> Tensor:
        clips = len(inputs["pixel_values"]) // self.clip
        hidden = self._tower(**self._keywords(inputs)).last_hidden_state
        pooled = _pool(hidden, inputs.get("pixel_attention_mask"))
        return pooled.view(clips, -1, pooled.shape[-1]).mean(1)

    def _keywords(self, inputs: dict[str, Tensor]) -> dict[str, Any]:
        """Lays the inputs out as the tower takes them."""
        keywords: dict[str, Any] = dict(inputs)
        pixels = keywords.pop("pixel_values")
        # X-CLIP's tower takes a clip's frames as a batch, and passes messages between them.
        if self.clip > 1 and self.family != "xclip":
            pixels = pixels.unflatten(0, (-1, self.clip))
        keywords["pixel_values" if "pixel_values" in self._arguments else "pixel_values_videos"] = pixels
        if "pixel_attention_mask" in keywords and "pixel_attention_mask" not in self._arguments:
            keywords["attention_mask"] = keywords.pop("pixel_attention_mask")
        if "skip_predictor" in self._arguments:
            keywords["skip_predictor"] = True
        if self.family == "vit_mae":
            # It sorts its patches by this noise, even when it hides none of them.
            patches = self._tower.embeddings.patch_embeddings.num_patches
            keywords["noise"] = torch.arange(patches, device=pixels.device).expand(len(pixels), -1)
        return keywords


def _pool(hidden: Tensor, mask: Tensor | None) -> Tensor:
    """Returns the mean of a feature map, or the first token beside the mean of the tokens that are not padding."""
    if hidden.ndim == 4:
        return hidden.mean((2, 3))
    if mask is None:
        return torch.cat([hidden[:, 0], hidden.mean(1)], -1)
    shares = mask / mask.sum(1, keepdim=True)
    return torch.cat([hidden[:, 0], (hidden * shares[..., None]).sum(1)], -1)
