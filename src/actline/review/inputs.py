"""The videos and labels that a review begins with."""

import logging
from dataclasses import replace
from pathlib import Path

from actline.datasets.labels import find_labels
from actline.errors import ActlineError
from actline.formats import ReadOptions, read_annotations
from actline.formats.text import NotAnnotations
from actline.names import VIDEO_SUFFIXES, NameIndex, listing, named_files
from actline.review.media import facts
from actline.timeline import MODEL_SOURCE, Timeline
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


def find_given(labels: Path | None, data: Path, videos: dict[str, Path], options: ReadOptions) -> dict[str, Timeline]:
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
    if predictions := [name for name, timeline in given.items() if _is_prediction(timeline)]:
        log.warning(
            "Every segment of %s has a confidence, so they are taken as a model's suggestions. "
            "If they are a person's, remove the confidence column.",
            listing(predictions, 5),
        )
    for name in predictions:
        given[name] = replace(given[name], segments=tuple(replace(s, source=MODEL_SOURCE) for s in given[name]))
    return given


def _is_prediction(timeline: Timeline) -> bool:
    return len(timeline) > 0 and all(s.confidence is not None and not s.source for s in timeline)


def _read(source: Path, videos: dict[str, Path], options: ReadOptions) -> dict[str, Timeline]:
    # With its folders, a name tells "b/1" from "a/1" even when only one of them is under review.
    places = {path.absolute().with_suffix("").as_posix(): name for name, path in videos.items()}
    index, by_name = NameIndex(places), NameIndex(videos)
    given: dict[str, Timeline] = {}
    others = []
    for timeline in read_annotations(source, options.model_copy(update={"track": None})):
        wanted = timeline.video or source.stem
        name = by_name.find(wanted) if len(videos) > 1 else places.get(index.find(wanted) or "")
        if name is None and not timeline.video and len(videos) == 1:
            (name,) = videos
        if name is None and not timeline.video:
            raise ActlineError(
                f"{source} doesn't say which video it labels. Review that video alone, or name it as it."
            )
        if name is None:
            others.append(wanted)
        elif name in given:
            raise ActlineError(f"{source}: '{wanted}' and '{given[name].video}' both mean {name}. Use one name.")
        else:
            given[name] = on_video_clock(timeline, videos[name])
    if others:
        log.warning("%s also labels videos that are not under review: %s.", source, listing(others, 5))
    return given
