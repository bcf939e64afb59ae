"""The labels that a review begins with."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from actline.core.errors import ActlineError, raise_any
from actline.core.names import listing
from actline.core.timeline import NOT_LOOKED_AT, Timeline
from actline.data.coverage import stopping_early, without_the_rest
from actline.data.labels import find_labels, mark_predictions
from actline.data.matching import match
from actline.formats import read_annotations
from actline.formats.options import ReadOptions
from actline.formats.text import NotAnnotations
from actline.review.edits import unreviewed
from actline.review.lanes import as_lanes
from actline.review.recordings import Recordings

log = logging.getLogger(__name__)


class Given(NamedTuple):
    """The user's own labels.

    Attributes:
        source: Their file or folder.
        timelines: Of the recordings under review, by name: in seconds, on lanes, with unreviewed time marked.
        others: Of other recordings, as they were read.
        names: What the source calls each recording under review.
    """

    source: Path | None = None
    timelines: Mapping[str, Timeline] = {}
    others: Sequence[Timeline] = ()
    names: Mapping[str, str] = {}


def find_given(labels: Path | None, recordings: Recordings, options: ReadOptions, unlabelled: str | None) -> Given:
    """Reads `labels`, or else the folder's own, with every track."""
    if (source := labels or find_labels(recordings.root)) is None:
        return Given()
    try:
        read = read_annotations(source, options, track=None)
    except NotAnnotations as error:  # such as a table of clips, which has no times
        if labels:
            raise
        log.warning("Starting without labels: %s", error)
        return Given()
    found, others = _matched(read, recordings.files, source)
    if labels and not found:
        raise ActlineError(f"{labels} labels none of the videos under review. Check the names in it.")
    timelines = {}
    for name, timeline in zip(found, mark_predictions(list(found.values())), strict=True):
        with suppress(ActlineError):  # the page says what is wrong with the video
            timelines[name] = as_lanes(recordings.on_its_clock(name, timeline))
    names = {name: timeline.video for name, timeline in found.items()}
    return Given(source, _with_unreviewed_time(timelines, recordings, unlabelled), others, names)


def _with_unreviewed_time(
    given: dict[str, Timeline], recordings: Recordings, unlabelled: str | None
) -> dict[str, Timeline]:
    """Marks the time that the labels leave out, or that they did not reach, as not reviewed."""
    whole = {}
    for name, timeline in given.items():
        with suppress(ActlineError):
            whole[name] = replace(timeline, duration=recordings.duration(name))
    partial = list(whole) if unlabelled == "ignore" else [] if unlabelled else stopping_early(whole)
    if partial and unlabelled is None:
        log.warning(
            "The labels cover only a part of %s, so the rest is not yet reviewed. If nothing happens there, pass "
            "--unlabelled background.",
            listing(partial, 5),
        )
    given = given | {name: without_the_rest(whole[name]) for name in partial}
    return {name: unreviewed(timeline) for name, timeline in given.items() if timeline.segments != (NOT_LOOKED_AT,)}


def _matched(
    timelines: Sequence[Timeline], files: Mapping[str, Path], source: Path
) -> tuple[dict[str, Timeline], list[Timeline]]:
    # With its folders, a name tells "b/1" from "a/1" even when only one of them is under review.
    names = {
        name if len(files) > 1 else (path.absolute().parent / Path(name).name).as_posix(): name
        for name, path in files.items()
    }
    problems: list[str] = []
    found, others = match(timelines, names, source, problems)
    raise_any(problems)
    if others:
        log.warning(
            "%s also labels videos that are not under review: %s.", source, listing((t.video for t in others), 5)
        )
    return {names[known]: timeline for known, timeline in found.items()}, others
