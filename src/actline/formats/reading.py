"""Reading a file or a folder of annotations in any format."""

import itertools
import logging
import math
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from actline.core.errors import ActlineError, noting, raise_any
from actline.core.files import PathLike, find_files
from actline.core.keywords import ReadKeywords
from actline.core.labels import UNLABELLED
from actline.core.names import reserved_spelling, video_name
from actline.core.settings import takes
from actline.core.timeline import Segment, Timeline
from actline.formats.annotations.native import as_entry
from actline.formats.annotations.segments import refusal
from actline.formats.catalogue import FORMATS
from actline.formats.explaining import begin_explaining, explain
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.text import BadRows, Companion, NotAnnotations, check_count

log = logging.getLogger(__name__)

SUFFIXES = frozenset(
    {".boris", ".csv", ".eaf", ".json", ".srt", ".tsv", ".txt", ".vtt", ".xlsx", ".xml"}
    | {".annot", ".boris.gz", ".gz", ".opf", ".textgrid", ".zip"}
)
_ALSO_TABLES = ("csv", "tsv", "xlsx")
_SHOWN = 3
_COMPANIONS = re.compile(r"(mapping|readme|licen[cs]e)(\.\w+)?|.*\.features\.json", re.IGNORECASE)


@takes(ReadOptions)
def read_annotations(
    path: PathLike, options: ReadOptions | None = None, **settings: Unpack[ReadKeywords]
) -> list[Timeline]:
    """Reads annotations in any format, which is recognised by content, and returns a timeline for each video.

    Args:
        path: A file, or a folder of them. In a folder, a file that names no video is about the video with the file's
            own relative name; alone, it gives a timeline whose `video` is "".
        options: The same as the keywords, as one object.
        **settings: What the files leave open. Frame numbers stay so unless a file or `fps` gives their rate.

    Raises:
        ActlineError: With every fault found, each with its file and line.
    """
    path = Path(path)
    options = ReadOptions.of(options.given() if options else {}, settings)
    if not path.exists():
        raise ActlineError(f"{path} does not exist.")
    timelines = _read_folder(path, options) if path.is_dir() else _read(path, options)
    if options.fps is not None:
        timelines = [timeline.in_seconds(options.fps) for timeline in timelines]
    return on_track(timelines, options.track, path)


def on_track(timelines: list[Timeline], track: str | None, path: Path) -> list[Timeline]:
    """Keeps one track of the timelines that were read from `path`, or else one subject; with None, all."""
    if track is None:
        return timelines
    tracks = {name for timeline in timelines for name in timeline.tracks}
    subjects = {name for timeline in timelines for name in timeline.subjects}
    if track in tracks:
        return [timeline.only(track) for timeline in timelines]
    if track in subjects:
        return [t.where(lambda s: s.subject == track or (not s.subject and s.label == UNLABELLED)) for t in timelines]
    both = [timeline.subjects_as_tracks() for timeline in timelines]
    if any(track in timeline.tracks for timeline in both):
        return [timeline.only(track) for timeline in both]
    if any(tracks | subjects):
        choices = ", ".join(map(repr, sorted(tracks | subjects - {""})))
        raise ActlineError(f"{path} has no track '{track}'. Choose one of: {choices}.")
    return timelines  # annotations without tracks, such as the predictions that are scored against one tier


def _read(path: Path, options: ReadOptions) -> list[Timeline]:
    file = AnnotationFile(path, options.encoding)
    begin_explaining(str(path))
    container = FORMATS[options.labels_format].container if options.labels_format else file.container()
    names = [name for name, own in FORMATS.items() if own.container == container and name not in _ALSO_TABLES]
    if (chosen := options.labels_format) and container == "sheets" and chosen != "frame-table":
        # A tool's table may have been saved as an ordinary one, with a header or without.
        names = [name for name in names if name in (chosen, "audacity", "table")]
    elif chosen:
        names = [chosen]
    for name in names:
        try:
            with np.errstate(all="raise", under="ignore"):
                timelines = FORMATS[name].code.read(file, options)
            if timelines and container == "json":
                _check_types(timelines)
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
            reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
            raise ActlineError(f"{path} is not laid out as {name} should be: {reason}. Export it again.") from error
        if timelines is not None:
            check_count(path, sum(map(len, timelines)))
            timelines = _joined([(path, _respelled(timeline, options)) for timeline in timelines])
            first = ({"video": own.video, **as_entry(segment)} for own in timelines for segment in own)
            explain(
                format=name, unit=timelines[0].unit if timelines else None, first=list(itertools.islice(first, _SHOWN))
            )
            return timelines
    if container == "sheets":
        raise refusal(file, options)
    raise NotAnnotations(f"{path} is not in any of these formats: {', '.join(names)}.")


def _check_types(timelines: list[Timeline]) -> None:
    """JSON can have anything anywhere."""
    segments = [segment for timeline in timelines for segment in timeline]
    texts = [*(own.video for own in timelines), *(text for s in segments for text in (s.label, s.track, s.subject))]
    numbers = [*(own.duration for own in timelines), *(segment.confidence for segment in segments)]
    for text in (text for text in texts if not isinstance(text, str)):
        raise TypeError(f"{text!r} stands where text should")
    for number in (number for number in numbers if number is not None and not math.isfinite(number)):
        raise ValueError(f"{number} stands where a number should")


def _respelled(timeline: Timeline, options: ReadOptions) -> Timeline:
    """Keeps `Background` from becoming an action beside the `background` of the gaps."""
    if options.modifiers:
        timeline = timeline.having(map(_with_modifiers, timeline))
    spelled = {label: reserved_spelling(label) for label in timeline.labels}
    if all(label == spelling for label, spelling in spelled.items()):
        return timeline
    return timeline.having(replace(s, label=spelled[s.label]) for s in timeline)


def _with_modifiers(segment: Segment) -> Segment:
    notes = dict(segment.notes)
    modifiers = notes.pop("modifiers", "")
    return (
        replace(segment, label=f"{segment.label} ({modifiers})", notes=tuple(notes.items())) if modifiers else segment
    )


def _read_folder(folder: Path, options: ReadOptions) -> list[Timeline]:
    found, skipped = [], []
    problems: list[str] = []
    for path in filter(_may_be_annotations, find_files(folder)):
        relative = path.relative_to(folder)
        name = (relative.with_suffix("") if path.suffix.lower() in SUFFIXES else relative).as_posix()
        with noting(problems), suppress(Companion):
            try:
                found += [(path, replace(t, video=_name_in_folder(t.video, name))) for t in _read(path, options)]
            except NotAnnotations as error:
                skipped.append(str(error))
    if problems or not found:
        raise BadRows(problems or [f"{folder} holds no annotation files.", *skipped], [t for _, t in found])
    for reason in skipped:
        log.warning("Left out: %s", reason)
    return _joined(found)


def _name_in_folder(video: str, file: str) -> str:
    """A file takes its folders into the name if it names no video, or just one called like itself."""
    return file if not video or ("/" in file and video_name(video) == file.rpartition("/")[2]) else video


def _may_be_annotations(path: Path) -> bool:
    if _COMPANIONS.fullmatch(path.name) or not path.is_file():
        return False
    if path.suffix.lower() in SUFFIXES or not path.suffix:
        return True
    with path.open("rb") as file:  # MS-TCN's predictions have no suffix, but may have dots in their names
        return file.read(9) == b"### Frame"


def _joined(found: list[tuple[Path, Timeline]]) -> list[Timeline]:
    """Leaves one timeline for each video. Copies count once, and different tracks are put together."""
    videos: dict[str, tuple[Path, Timeline]] = {}
    problems = []
    for path, timeline in found:
        first, known = videos.setdefault(name := video_name(timeline.video), (path, timeline))
        if known is timeline or (known.segments, known.unit) == (timeline.segments, timeline.unit):
            continue
        if known.unit != timeline.unit or set(known.subjects_as_tracks().tracks) & set(
            timeline.subjects_as_tracks().tracks
        ):
            places = f"{first} and {path} both label" if first != path else f"{path} has two sets of labels for"
            problems.append(f"{places} '{timeline.video}', and they differ. Keep one of them.")
        else:
            videos[name] = first, replace(known, segments=(*known, *timeline))
    raise_any(problems)
    return [timeline for _, timeline in videos.values()]
