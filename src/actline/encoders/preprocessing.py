"""From frames to what a pretrained network takes. The whole frame stays in view: it is squeezed, never cropped."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from actline.core.errors import require

_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_STD = (0.229, 0.224, 0.225)
_USUAL_SIDE = 224
_PROCESSOR_NAMES = ("image_processor_type", "video_processor_type", "feature_extractor_type", "auto_map")


class Preprocessing(ABC):
    """Prepares RGB frames for one network.

    Attributes:
        height: The network's input height, in pixels.
        width: Its input width.
    """

    height: int
    width: int

    @property
    def short_side(self) -> int:
        """The shorter side to which frames can be shrunk without losing anything that the network sees."""
        return max(self.height, self.width)

    def fit(self, image: np.ndarray) -> np.ndarray:
        """Brings a frame to the network's input size."""
        return cv2.resize(image, (self.width, self.height), interpolation=cv2.INTER_AREA)

    @abstractmethod
    def inputs(self, images: Sequence[np.ndarray], device: torch.device) -> dict[str, Tensor]:
        """Turns fitted frames into `pixel_values`, and whatever goes with them. The first axis is the frame."""

    def sample(self) -> np.ndarray:
        """Returns a fitted frame of noise, always the same one, on which to try things out."""
        return np.random.default_rng(0).integers(0, 256, (self.height, self.width, 3), np.uint8)

    def agrees_with(self, other: "Preprocessing") -> bool:
        """Whether both give a network the same input, but for rounding."""
        if (self.height, self.width) != (other.height, other.width):
            return False
        cpu = torch.device("cpu")
        ours = self.inputs([self.sample()], cpu)["pixel_values"]
        theirs = other.inputs([self.sample()], cpu)["pixel_values"]
        return ours.shape == theirs.shape and torch.allclose(ours, theirs, atol=1e-5)


class Normalisation(Preprocessing):
    """Scales pixels to 0..1, subtracts a mean and divides by a standard deviation."""

    def __init__(self, height: int, width: int, mean: Sequence[float], std: Sequence[float]) -> None:
        self.height = height
        self.width = width
        self._mean = 255 * torch.tensor(mean)
        self._std = 255 * torch.tensor(std)

    def inputs(self, images: Sequence[np.ndarray], device: torch.device) -> dict[str, Tensor]:
        pixels = torch.from_numpy(np.array(images)).to(device)
        normalised = (pixels - self._mean.to(device)) / self._std.to(device)
        return {"pixel_values": normalised.permute(0, 3, 1, 2)}


class _FixedSize(Preprocessing):
    """A transformers processor, which does everything but resize and crop."""

    def __init__(self, processor: Any, height: int, width: int) -> None:
        self.height = height
        self.width = width
        self._processor = processor

    def inputs(self, images: Sequence[np.ndarray], device: torch.device) -> dict[str, Tensor]:
        steps = [step for step in ("do_resize", "do_center_crop") if getattr(self._processor, step, False)]
        pixels = _pixels(_process(self._processor, images, **dict.fromkeys(steps, False)))
        return {"pixel_values": pixels.to(device, torch.float32)}


class _AnyShape(Preprocessing):
    """A NaFlex processor, which fits the whole frame, in its own proportions, into a budget of patches."""

    def __init__(self, processor: Any) -> None:
        self.height = self.width = processor.patch_size * math.ceil(math.sqrt(processor.max_num_patches))
        self._processor = processor

    def fit(self, image: np.ndarray) -> np.ndarray:
        return image

    def inputs(self, images: Sequence[np.ndarray], device: torch.device) -> dict[str, Tensor]:
        return {name: values.to(device) for name, values in _process(self._processor, images).items()}


def stated_normalisation(folder: Path, image_size: Any) -> Normalisation:
    """Takes only a square size, a mean and a deviation from a transformers folder, with ImageNet's as defaults.

    This is version 1, on which stored models depend: it must not change.
    """
    files = sorted(folder.glob("*preprocessor_config.json"))
    if not files:
        raise ValueError("it has no preprocessor_config.json, which says how to scale pictures")
    settings = json.loads(files[0].read_bytes())
    size = settings.get("crop_size") or settings.get("size") or image_size
    side = min(size.values()) if isinstance(size, dict) else size
    mean = settings.get("image_mean", _IMAGENET_MEAN)
    std = settings.get("image_std", _IMAGENET_STD)
    return Normalisation(side, side, mean, std)


def own_processor(folder: Path, image_size: Any, *, video: bool) -> Preprocessing:
    """Follows the processor of a transformers folder.

    Args:
        folder: The model's files.
        image_size: The size in the model's configuration, if it has one.
        video: Whether the model takes clips.
    """
    transformers = require("transformers", "encoders")
    kinds = [
        (transformers.AutoImageProcessor, _settings(folder, "image_processor", "preprocessor_config.json")),
        (transformers.AutoVideoProcessor, _settings(folder, "video_processor", "video_preprocessor_config.json")),
    ]
    saved = [(auto, settings) for auto, settings in kinds if settings is not None]
    if not saved:
        raise ValueError("it has no preprocessor_config.json, which says how to scale pictures")
    # Most video models were saved with an image processor, whose settings their video processor may ignore.
    auto, settings = saved[-1] if video else saved[0]
    processor = _load_processor(auto, folder)
    if processor is None and video:
        processor = _load_processor(transformers.AutoVideoProcessor, folder)
    if processor is None:
        if named := [settings[key] for key in _PROCESSOR_NAMES if key in settings]:
            raise ValueError(f"transformers cannot load its processor, {named[0]}, and a model's own code is never run")
        return stated_normalisation(folder, image_size)
    if hasattr(processor, "max_num_patches"):
        return _AnyShape(processor)
    return _FixedSize(processor, *_input_size(processor, settings, image_size))


def _settings(folder: Path, section: str, file_name: str) -> dict[str, Any] | None:
    """Reads a processor's settings from where transformers looks: the combined file first, then its own."""
    combined = folder / "processor_config.json"
    sections = json.loads(combined.read_bytes()) if combined.is_file() else {}
    if section in sections:
        return sections[section]
    own = folder / file_name
    return json.loads(own.read_bytes()) if own.is_file() else None


def _load_processor(auto: Any, folder: Path) -> Any:
    """Returns None if transformers has no such processor."""
    try:
        return auto.from_pretrained(folder, trust_remote_code=False)
    except ValueError:
        return None


def _input_size(processor: Any, settings: dict[str, Any], image_size: Any) -> tuple[int, int]:
    """Returns the height and width that a processor gives a square picture."""
    model_size = _height_and_width(image_size or _USUAL_SIDE)
    square = np.zeros((max(model_size), max(model_size), 3), np.uint8)
    height, width = _pixels(_process(processor, [square])).shape[-2:]
    deciding_key = "crop_size" if getattr(processor, "do_center_crop", False) else "size"
    if settings.get(deciding_key) or (image_size and (height, width) == model_size):
        return height, width
    # The size came from a default of the processor's class, which need not fit this model.
    return _height_and_width(settings.get("size") or image_size or (height, width))


def _height_and_width(size: Any) -> tuple[int, int]:
    if isinstance(size, dict):
        size = (size["height"], size["width"]) if "height" in size else min(size.values())
    return (size, size) if isinstance(size, int) else (size[0], size[1])


def _process(processor: Any, images: Sequence[np.ndarray], **options: bool) -> Any:
    if getattr(processor, "do_sample_frames", False):
        options["do_sample_frames"] = False
    return processor(list(images), input_data_format="channels_last", return_tensors="pt", **options)


def _pixels(processed: Any) -> Tensor:
    """Returns `(frames, 3, height, width)`, whether the processor saw pictures or one video."""
    pixels = processed["pixel_values" if "pixel_values" in processed else "pixel_values_videos"]
    return pixels.flatten(0, -4)
