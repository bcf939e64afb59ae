"""Writing timelines in any format."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from actline.errors import ActlineError
from actline.files import PathLike
from actline.timeline import Timeline


@dataclass(frozen=True)
class Writer:
    """A format that can be written.

    Attributes:
        suffix: Its files' usual ending.
        module: The module whose `write` does it, imported when it is needed.
        many: Whether one file can hold several videos.
        frames: Whether it can hold frame numbers whose rate is not known.
    """

    suffix: str
    module: str
    many: bool
    frames: bool


WRITERS = {
    "csv": Writer(".csv", "segments", many=True, frames=True),
    "tsv": Writer(".tsv", "segments", many=True, frames=True),
    "xlsx": Writer(".xlsx", "segments", many=True, frames=True),
    "json": Writer(".json", "native", many=True, frames=True),
    "frames": Writer(".txt", "frames", many=False, frames=True),
    "elan": Writer(".eaf", "elan", many=False, frames=False),
    "vtt": Writer(".vtt", "subtitles", many=False, frames=False),
    "label-studio": Writer(".json", "label_studio", many=True, frames=False),
}
_OTHER_NAMES = {"eaf": "elan", "webvtt": "vtt", "labelstudio": "label-studio", "label_studio": "label-studio"}


def writer_for(path: PathLike, format: str | None = None) -> Writer:
    """Returns the named format, or else the one that the path's suffix stands for."""
    if format is not None:
        name = _OTHER_NAMES.get(format.lower(), format.lower())
        if name not in WRITERS:
            raise ActlineError(f"There is no format '{format}'. Choose one of: {', '.join(WRITERS)}.")
        return WRITERS[name]
    for writer in (w for w in WRITERS.values() if w.suffix == Path(path).suffix.lower()):
        return writer
    suffixes = ", ".join(dict.fromkeys(writer.suffix for writer in WRITERS.values()))
    raise ActlineError(f"{path} does not say which format to write. End it in one of {suffixes}, or pass --format.")


def write_annotations(
    timelines: Sequence[Timeline] | Timeline, path: PathLike, format: str | None = None, *, fps: float | None = None
) -> None:
    """Writes one file atomically, replacing any that is there.

    Args:
        timelines: One for each video.
        path: The file.
        format: A name in `WRITERS`. By default, the suffix decides.
        fps: The rate of per-frame labels and of a Label Studio project. It also turns frame numbers into seconds.
    """
    writer = writer_for(path, format)
    timelines = [timelines] if isinstance(timelines, Timeline) else list(timelines)
    if len(timelines) != 1 and not writer.many:
        raise ActlineError(f"{path} can hold one video, not {len(timelines)}. Write to a folder, with --format.")
    if fps is not None:
        timelines = [timeline.in_seconds(fps) for timeline in timelines]
    units = {timeline.unit for timeline in timelines}
    if "frames" in units and (len(units) > 1 or not writer.frames):
        raise ActlineError(f"{path} needs times in seconds, and the labels count frames. Pass --fps.")
    importlib.import_module(f"actline.formats.{writer.module}").write(timelines, Path(path), fps)
