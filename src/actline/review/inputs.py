"""The videos and labels that a review begins with."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from actline.core.errors import ActlineError, raise_any
from actline.core.names import VIDEO_SUFFIXES, listing, named_files
from actline.core.timeline import NOT_LOOKED_AT, Timeline
from actline.data.coverage import stopping_early, without_the_rest
from actline.data.labels import find_labels, mark_predictions
from actline.data.matching import match
from actline.formats import ReadOptions, read_annotations
from actline.formats.text import NotAnnotations
from actline.review.edits import unreviewed
from actline.review.media import facts
from actline.video import on_video_clock

log = logging.getLogger(__name__)


def find_videos(path: Path) -> dict[str, Path]:
    """Returns a video, or those in a folder, by the names that training gives them."""
    if not path.exists():
        raise ActlineError(f"{path} does not exist.")
    if path.is_file():
        facts(path)
        return {path.stem: path}
    if videos := named_files(path, VIDEO_SUFFIXES):
        return videos
    raise ActlineError(f"{path} holds no videos. Give a video, or a folder of them.")


def find_given(
    labels: Path | None, data: Path, videos: dict[str, Path], options: ReadOptions, unlabelled: str | None
) -> dict[str, Timeline]:
    """Returns each labelled video's timeline, in seconds and with every track, from `labels` or the folder's own."""
    if labels:
        given = _read(labels, videos, options)
        if not given:
            raise ActlineError(f"{labels} labels none of the videos under review. Check the names in it.")
    else:
        try:
            given = _read(own, videos, options) if (own := find_labels(data)) else {}
        except NotAnnotations as error:  # such as a table of clips, which has no times
            log.warning("Starting without labels: %s", error)
            return {}
    return _with_unreviewed_time(
        dict(zip(given, mark_predictions(list(given.values())), strict=True)), videos, unlabelled
    )


def _with_unreviewed_time(
    given: dict[str, Timeline], videos: dict[str, Path], unlabelled: str | None
) -> dict[str, Timeline]:
    """Marks the time that the labels leave out, or that they did not reach, as not reviewed."""
    whole = {}
    for name, timeline in given.items():
        with suppress(ActlineError):  # the page says what is wrong with the video
            whole[name] = replace(timeline, duration=facts(videos[name]).duration)
    partial = list(whole) if unlabelled == "ignore" else [] if unlabelled else stopping_early(whole)
    if partial and unlabelled is None:
        log.warning(
            "The labels cover only a part of %s, so the rest is not yet reviewed. If nothing happens there, pass "
            "--unlabelled background.",
            listing(partial, 5),
        )
    given = given | {name: without_the_rest(whole[name]) for name in partial}
    return {name: unreviewed(timeline) for name, timeline in given.items() if timeline.segments != (NOT_LOOKED_AT,)}


def _read(source: Path, videos: dict[str, Path], options: ReadOptions) -> dict[str, Timeline]:
    # With its folders, a name tells "b/1" from "a/1" even when only one of them is under review.
    names = {
        name if len(videos) > 1 else path.absolute().with_suffix("").as_posix(): name for name, path in videos.items()
    }
    problems: list[str] = []
    found, others = match(read_annotations(source, options, track=None), names, source, problems)
    raise_any(problems)
    if others:
        log.warning(
            "%s also labels videos that are not under review: %s.", source, listing((t.video for t in others), 5)
        )
    return {names[known]: on_video_clock(timeline, videos[names[known]]) for known, timeline in found.items()}
