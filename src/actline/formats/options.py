"""What a user can say about the annotation files that are read and written."""

from typing import Literal

from pydantic import Field

from actline.core.settings import Replacing, Settings
from actline.formats.catalogue import FORMATS


class ReadOptions(Settings):
    """Reading annotations. What a file says itself, in a header or a setting, comes first."""

    fps: float | None = Field(None, gt=0)
    """Frames a second, for frame numbers and for pose and feature files."""
    unit: Literal["seconds", "milliseconds", "frames"] | None = None
    """What plain numbers count, in a table whose header doesn't say. By default, seconds."""
    last_frame: Literal["included", "excluded"] | None = None
    """Whether a table's end frame belongs to its segment. By default it doesn't."""
    track: str | None = None
    """Use only this track or subject: an ELAN tier, a BORIS subject, or a value of either column."""
    label_column: str | None = None
    """The header of the column that holds the action, where that is unusual or unclear. For 0/1 columns, A,B,C."""
    video_column: str | None = None
    """The header of the column that names the video, where that is unusual or unclear. "none" if there is one video."""
    modifiers: bool = False
    """Make BORIS's or Observer's modifiers part of the label, as in "walk (fast)". By default they are a note."""
    encoding: str | None = None
    """The text's encoding, such as cp1250. By default it is recognised from the content."""
    labels_format: Literal[tuple(FORMATS)] | None = None  # type: ignore[valid-type]
    """The annotations' format. By default it is recognised from the content."""


class OutputOptions(Settings):
    """What is written."""

    format: str | None = None
    """csv, tsv, xlsx, json, frames, frame-table, elan, boris, vtt or label-studio. By default, as the suffix says."""
    fps: float | None = Field(None, gt=0)
    """Frames a second, for frame numbers and for pose and feature files."""
    replacing: Replacing
