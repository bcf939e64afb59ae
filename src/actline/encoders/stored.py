"""What a model keeps of an encoder that is not built in: its versioned name, or its files."""

import shutil
from pathlib import Path

from actline.training.card import CARD

COMBINED_PROCESSOR_FILE = "processor_config.json"
_MODEL_FILES = (
    CARD,
    "config.json",
    "preprocessor_config.json",
    "video_preprocessor_config.json",
    COMBINED_PROCESSOR_FILE,
)


def with_version(source: str, version: int) -> str:
    """Marks a pretrained model's name or identity with a version of the preprocessing."""
    return f"{source}:v{version}"


def model_files(folder: Path) -> list[Path]:
    """Lists the files of a local encoder that it needs: descriptions and weights, never code."""
    return sorted(path for path in folder.iterdir() if path.name in _MODEL_FILES or ".safetensors" in path.suffixes)


def copy_encoder(folder: Path, destination: Path) -> None:
    """Copies a local encoder into a new folder."""
    destination.mkdir(parents=True)
    for path in model_files(folder):
        shutil.copyfile(path, destination / path.name)
