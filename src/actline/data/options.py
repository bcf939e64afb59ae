"""What a user can say about labels and the data that they belong to."""

from pathlib import Path
from typing import Literal

from actline.core.settings import Settings
from actline.core.timeline import OverlapRule
from actline.formats import ReadOptions


class LabelOptions(Settings):
    """What the labels mean."""

    overlaps: OverlapRule | None = None
    """Where labels overlap, take the one that starts later, the shorter one, or combine them as "a+b"."""
    unlabelled: Literal["background", "ignore"] | None = None
    """Where labels stop early: whether the rest was watched and nothing happens, or is to be left out."""
    all_watched: bool = False
    """Take every video without labels as watched and holding no event. By default it is left out."""
    background: tuple[str, ...] = ()
    """Labels, such as SIL, that F1 and edit leave out as they do "background"."""


class DataOptions(Settings):
    """The data and its splits."""

    labels: Path | None = None
    """An annotation file or folder to use instead of the data's own labels.csv."""
    group: str | None = None
    """Make one split for each value of this column of the labels; by default, of the person. "none" mixes people."""
    split: int | None = None
    """Use only this split: train on its training videos, and score its test videos."""
    layout: Literal["frames-first", "features-first"] | None = None
    """Which way round feature arrays are, where their shapes and the labels don't tell."""
    meaning: LabelOptions
    reading: ReadOptions
