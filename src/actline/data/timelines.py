"""Any timelines, of people or of models, with their recordings' lengths and groups as far as those can be found."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.names import NameIndex, listing, video_name
from actline.core.settings import Settings
from actline.core.timeline import Timeline
from actline.data.coverage import settle_unlabelled
from actline.data.dataset import find_recordings
from actline.data.labels import find_labels, mark_predictions
from actline.data.recording import pose_recording, video_recording
from actline.formats import read_annotations
from actline.formats.options import ReadOptions
from actline.formats.tables.columns import COLUMNS
from actline.formats.tables.reading import read_table

log = logging.getLogger(__name__)

Timelines = PathLike | Timeline | Sequence[PathLike | Timeline]


class TimelineOptions(Settings):
    """The timelines."""

    videos: Path | None = None
    """A folder of their videos or pose files, which give the lengths. Else a timeline ends with its last segment."""
    unlabelled: Literal["background", "ignore"] | None = None
    """Where labels stop early: whether the rest was watched and nothing happens, or is to be left out."""
    reading: ReadOptions


def read_timelines(given: Timelines, options: TimelineOptions) -> list[Timeline]:
    """Takes annotation files, folders of them, data folders and timelines. Each result names its video."""
    timelines = []
    for source in [given] if isinstance(given, str | os.PathLike | Timeline) else given:
        if isinstance(source, Timeline):
            timelines += _with_lengths([source], options.videos, options)
            continue
        path = Path(source)
        labels = find_labels(path)
        read = mark_predictions(read_annotations(labels or path, options.reading))
        named = [timeline if timeline.video else replace(timeline, video=path.stem) for timeline in read]
        timelines += _with_lengths(named, options.videos or (path if labels else None), options)
    if not timelines:
        raise ActlineError("Give at least one file of timelines.")
    if repeated := [
        name for name, count in Counter(video_name(t.video) for t in timelines).items() if count > 1 and name
    ]:
        raise ActlineError(f"There are several timelines of {listing(repeated, 5)}. Give one for each video.")
    return timelines


def with_groups(timelines: Sequence[Timeline], table: Path, encoding: str | None) -> list[Timeline]:
    """Adds the columns of a table that have one value for each video. The table may be a labels.csv."""
    values: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in read_table(table, COLUMNS, ["video"], encoding):
        for column, cell in row.items():
            if cell and column not in COLUMNS:
                values[video_name(row["video"])][column].add(cell)
    varying = {column for own in values.values() for column, cells in own.items() if len(cells) > 1}
    index = NameIndex(values)
    grouped = []
    for timeline in timelines:
        own = values.get(index.find(timeline.video) or "", {})
        added = {column: min(cells) for column, cells in own.items() if column not in varying}
        grouped.append(replace(timeline, groups={**timeline.groups, **added}) if added else timeline)
    return grouped


def _with_lengths(timelines: list[Timeline], folder: Path | None, options: TimelineOptions) -> list[Timeline]:
    try:
        files, kind = find_recordings(folder) if folder else ({}, "features")
    except ActlineError:
        if options.videos:
            raise
        return timelines
    index = NameIndex(files if kind != "features" else ())
    whole = {}
    for place, timeline in enumerate(timelines):
        if name := index.find(timeline.video):
            make = video_recording if kind == "videos" else partial(pose_recording, fps=options.reading.fps)
            whole[place] = replace(make(name, files[name], timeline).truth, video=timeline.video)
        elif options.videos:
            log.warning(
                "%s has no recording of %s, whose length is taken from its last segment.", folder, timeline.video
            )
    watched = {timeline.video: timeline for timeline in whole.values() if not any(s.is_guess for s in timeline)}
    settled = settle_unlabelled(watched, options.unlabelled)
    return [settled.get(timeline.video, whole.get(place, timeline)) for place, timeline in enumerate(timelines)]
