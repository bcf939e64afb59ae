"""The settings for writing annotations: flags, keywords and TOML keys."""

from pydantic import Field

from actline.core.settings import Replacing, Settings
from actline.formats import ReadOptions


class OutputOptions(Settings):
    """What is written."""

    format: str | None = None
    """csv, tsv, xlsx, json, frames, elan, vtt or label-studio. By default a file's suffix decides, or else csv."""
    fps: float | None = Field(None, gt=0)
    """Frames a second, for frame numbers and for feature files."""
    replacing: Replacing


class ConvertOptions(Settings):
    reading: ReadOptions
    output: OutputOptions
