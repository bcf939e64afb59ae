"""From the name that a user gives to an encoder."""

import importlib
import shutil
from pathlib import Path

from actline.encoders.base import Encoder
from actline.errors import ActlineError
from actline.training.card import CARD

DEFAULT = "motion"
_BUILT_IN = {"motion": ("motion", "MotionEncoder"), "pose": ("pose", "PoseEncoder")}
_MODEL_FILES = (CARD, "config.json", "preprocessor_config.json", "video_preprocessor_config.json")


def load_encoder(name: str, device: str = "auto") -> Encoder:
    """Builds an encoder.

    Args:
        name: A built-in encoder; a model on the Hugging Face hub, as `owner/name` or `owner/name@revision`; or a
            folder that holds such a model or one of actline's recognisers.
        device: Where its network runs, if it has one.
    """
    if built_in := _BUILT_IN.get(name.partition("@")[0]):
        return getattr(importlib.import_module(f"actline.encoders.{built_in[0]}"), built_in[1])()
    if Path(name, CARD).is_file():
        from actline.encoders.recogniser import RecogniserEncoder

        return RecogniserEncoder(Path(name), device)
    if not Path(name).is_dir() and (name.count("/") != 1 or name.startswith((".", "/"))):
        raise ActlineError(
            f"There is no encoder '{name}'. Choose {' or '.join(_BUILT_IN)}, a hub model such as "
            "facebook/dinov2-small, or a folder that holds a model."
        )
    from actline.encoders.pretrained import load_pretrained

    return load_pretrained(name, device)


def model_files(folder: Path) -> list[Path]:
    """Lists the files of a local encoder that it needs: descriptions and weights, never code."""
    return sorted(path for path in folder.iterdir() if path.name in _MODEL_FILES or ".safetensors" in path.suffixes)


def copy_encoder(folder: Path, destination: Path) -> None:
    """Copies a local encoder into a new folder."""
    destination.mkdir()
    for path in model_files(folder):
        shutil.copyfile(path, destination / path.name)
