"""Comparing raters."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from actline.core.errors import ActlineError, raise_any
from actline.core.files import PathLike, as_paths
from actline.core.keywords import AgreementKeywords
from actline.core.names import NameIndex, video_name
from actline.core.settings import Settings, takes
from actline.core.timeline import Timeline
from actline.data.labels import spelling_problems
from actline.data.timelines import TimelineOptions, Timelines, read_timelines
from actline.formats.tables.writing import write_table
from actline.metrics.agreement import Agreement
from actline.report.page import ReportOptions
from actline.report.study import write_agreement_report


class AgreementOptions(Settings):
    timelines: TimelineOptions
    reporting: ReportOptions


@takes(AgreementOptions)
def agreement(
    raters: Sequence[PathLike] | Mapping[str, Timelines],
    out: PathLike | None = None,
    **settings: Unpack[AgreementKeywords],
) -> Agreement:
    """Gives Cohen's kappa for each pair of raters and each action, and lists where they disagree.

    Args:
        raters: An annotation file or folder for each person or model; or one, with a track for each.
            In Python, also a mapping from names to timelines.
        out: A table to write the disagreements to.
    """
    options = AgreementOptions.of(settings)
    options.reporting.check()
    if not isinstance(raters, Mapping):
        paths = as_paths(raters)
        are_distinct = len({path.stem for path in paths}) == len(paths)
        raters = {path.stem if are_distinct else str(path): path for path in paths}
    read = {name: read_timelines(source, options.timelines) for name, source in raters.items()}
    if len(read) == 1:
        (timelines,) = read.values()
        tracks = sorted({track for timeline in timelines for track in timeline.tracks if track})
        read = {track: [t.only(track).changed(track="") for t in timelines if track in t.tracks] for track in tracks}
    if len(read) < 2:
        raise ActlineError("Give the files of two raters or more, or one file in which each has a track.")
    sides = _comparable(read)
    result = Agreement.of(sides, options.timelines.reading.fps)
    if out is not None:
        write_table(Path(out), result.disagreements, overwrite=options.reporting.replacing.overwrite)
    if options.reporting.report:
        write_agreement_report(options.reporting.report, sides, result)
    return result


def _comparable(raters: Mapping[str, Sequence[Timeline]]) -> dict[str, list[Timeline]]:
    """Names the videos alike, gives each one length, and takes a model's guesses as its word."""
    names: list[str] = []
    # Files that name no video have been named after themselves.
    is_only_video = all(len(own) == 1 for own in raters.values()) and any(
        own[0].video in (name, "") for name, own in raters.items()
    )
    sides = {}
    for rater, timelines in raters.items():
        index = NameIndex(names)
        is_model = not any(timeline.is_watched for timeline in timelines)
        own = [
            replace(
                timeline.changed(source="") if is_model else timeline.as_truth(),
                video=names[0] if names and is_only_video else index.find(timeline.video) or video_name(timeline.video),
            )
            for timeline in timelines
            if is_model or timeline.is_watched
        ]
        sides[f"{rater} (model)" if is_model else rater] = own
        names += [timeline.video for timeline in own if timeline.video not in names]
    raise_any(spelling_problems([timeline for own in sides.values() for timeline in own]))
    lengths: dict[str, float] = defaultdict(float)
    for timeline in itertools.chain(*sides.values()):
        lengths[timeline.video] = max(lengths[timeline.video], timeline.extent)
    return {rater: [replace(t, duration=lengths[t.video]) for t in own] for rater, own in sides.items()}
