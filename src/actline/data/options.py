"""What a user can say about labels and the data that they belong to."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND
from actline.core.names import listing, reserved_spelling
from actline.core.settings import Settings
from actline.core.timeline import OverlapRule, Timeline
from actline.data.posed import SkeletonOptions
from actline.formats import ReadOptions
from actline.formats.tables.reading import read_table
from actline.metrics.events import DEFAULT_TOLERANCE_S

log = logging.getLogger(__name__)


class LabelOptions(Settings):
    """What the labels mean."""

    overlaps: OverlapRule | None = None
    """Learn one action at a time: of several, the one that starts later, the shorter one, or combined as "a+b"."""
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
    skeleton: SkeletonOptions


class ScoringOptions(Settings):
    """Scoring."""

    rename: tuple[str, ...] = ()
    """OLD=NEW renames a label on both sides; several may get one name, or background. Or a table of such pairs."""
    tolerance: float = Field(DEFAULT_TOLERANCE_S, ge=0)
    """How many seconds a point event may be off; frames, where there is no rate."""

    def renamed(self, *sides: Sequence[Timeline]) -> list[list[Timeline]]:
        names = read_renamings(self.rename)
        used = {label for side in sides for timeline in side for label in timeline.labels}
        if unknown := sorted(names.keys() - used):
            log.warning("--rename: no segment is labelled %s.", listing(unknown))
        return [
            [t.having(replace(s, label=names.get(s.label, s.label)) for s in t) if names else t for t in side]
            for side in sides
        ]


def read_renamings(entries: Iterable[str]) -> dict[str, str]:
    """Returns the new name for each old one, from the values of `--rename`."""
    names = {}
    for entry in entries:
        old, _, new = entry.rpartition("=")
        if old and new:
            names[old] = reserved_spelling(new)
        elif Path(entry).is_file():
            rows = read_table(entry, {"old": ["from", "label"], "new": ["to"]}, ["old", "new"])
            names |= {row["old"]: reserved_spelling(row["new"] or BACKGROUND) for row in rows}
        else:
            raise ActlineError(f"--rename {entry}: write OLD=NEW, or give a table with the columns old and new.")
    return names
