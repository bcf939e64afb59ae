"""Reading a file or a folder of annotations in any format."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from actline.errors import ActlineError, Problems, problems_of
from actline.files import PathLike, find_files
from actline.formats.options import ReadOptions
from actline.formats.recognise import read_file
from actline.formats.text import BadRows, Companion, NotAnnotations, check_count
from actline.names import reserved_spelling, video_name
from actline.timeline import Timeline

log = logging.getLogger(__name__)

SUFFIXES = frozenset({".boris", ".csv", ".eaf", ".json", ".srt", ".tsv", ".txt", ".vtt", ".xlsx", ".xml"})
_COMPANIONS = re.compile(r"(mapping|readme|licen[cs]e)(\.\w+)?|.*\.features\.json", re.IGNORECASE)


def read_annotations(path: PathLike, options: ReadOptions | None = None) -> list[Timeline]:
    """Reads annotations in any format, which is recognised by content, and returns a timeline for each video.

    Args:
        path: A file, or a folder of them. In a folder, a file that names no video is about the video with the file's
            own relative name; alone, it gives a timeline whose `video` is "".
        options: What the files leave open. Frame numbers stay frame numbers unless a file or `fps` gives their rate.

    Raises:
        ActlineError: With every fault found, each with its file and line.
    """
    path, options = Path(path), options or ReadOptions()
    if not path.exists():
        raise ActlineError(f"{path} does not exist.")
    timelines = _read_folder(path, options) if path.is_dir() else _read(path, options)
    if options.fps is not None:
        timelines = [timeline.in_seconds(options.fps) for timeline in timelines]
    return on_track(timelines, options.track, path)


def on_track(timelines: list[Timeline], track: str | None, path: Path) -> list[Timeline]:
    """Keeps one track of the timelines that were read from `path`; with None, all."""
    if track is None:
        return timelines
    tracks = sorted({track for timeline in timelines for track in timeline.tracks})
    if track not in tracks and any(tracks):
        raise ActlineError(f"{path} has no track '{track}'. Choose one of: {', '.join(map(repr, tracks))}.")
    # Annotations without tracks, such as the predictions that are scored against one tier, stay whole.
    return [timeline.only(track) for timeline in timelines] if any(tracks) else timelines


def _read(path: Path, options: ReadOptions) -> list[Timeline]:
    timelines = read_file(path, options)
    check_count(path, sum(map(len, timelines)))
    return _joined([(path, _respelled(timeline)) for timeline in timelines])


def _respelled(timeline: Timeline) -> Timeline:
    """Keeps `Background` from becoming an action beside the `background` of the gaps."""
    spelled = {label: reserved_spelling(label) for label in timeline.labels}
    if all(label == spelling for label, spelling in spelled.items()):
        return timeline
    return replace(timeline, segments=tuple(replace(s, label=spelled[s.label]) for s in timeline))


def _read_folder(folder: Path, options: ReadOptions) -> list[Timeline]:
    found, problems, skipped = [], [], []
    for path in filter(_may_be_annotations, find_files(folder)):
        relative = path.relative_to(folder)
        name = (relative.with_suffix("") if path.suffix.lower() in SUFFIXES else relative).as_posix()
        try:
            found += [(path, replace(t, video=_name_in_folder(t.video, name))) for t in _read(path, options)]
        except Companion:
            continue
        except NotAnnotations as error:
            skipped.append(str(error))
        except ActlineError as error:
            problems += problems_of(error)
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
        if known.unit != timeline.unit or set(known.tracks) & set(timeline.tracks):
            places = f"{first} and {path} both label" if first != path else f"{path} has two sets of labels for"
            problems.append(f"{places} '{timeline.video}', and they differ. Keep one of them.")
        else:
            videos[name] = first, replace(known, segments=(*known, *timeline))
    if problems:
        raise Problems(problems)
    return [timeline for _, timeline in videos.values()]
