"""What a user can say about labels and the data that they belong to."""

from typing import Literal

from actline.formats import ReadOptions
from actline.timeline import OverlapRule


class LabelOptions(ReadOptions):
    """How to read labels as one action at a time."""

    overlaps: OverlapRule | None = None
    """Where labels overlap, take the one that starts later, the shorter one, or combine them as "a+b"."""
    background: tuple[str, ...] = ()
    """Labels, such as SIL, that F1 and edit leave out as they do "background"."""


class DataOptions(LabelOptions):
    """How to read a data set."""

    group: str | None = None
    """Make one split for each value of this column of the labels, such as the person."""
    layout: Literal["frames-first", "features-first"] | None = None
    """Which way round feature arrays are, where their shapes and the labels don't tell."""
