"""Writing timelines in any format."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from actline.errors import ActlineError
from actline.files import PathLike, keep_copy, refuse_existing, would_change, write_bytes, write_text
from actline.formats.frames import guess_mark
from actline.formats.reading import read_annotations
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
    plan_file(timelines, Path(path), format, fps=fps).write()


@dataclass(frozen=True)
class PlannedFile:
    """An annotation file that is not yet written.

    Attributes:
        marked: Whether it needs `frames.guess_mark` beside it.
    """

    path: Path
    content: bytes
    marked: bool

    def check(self, *, overwrite: bool) -> None:
        """Refuses to change a file that is there. Writing the same again is harmless."""
        if would_change(self.path, self.content):
            refuse_existing(self.path, overwrite=overwrite)

    def write(self, *, named: bool = True) -> None:
        """Writes it. Under a name that the user did not give, a person's labels that it replaces are kept."""
        if not named and would_change(self.path, self.content) and not _holds_only_guesses(self.path):
            keep_copy(self.path)
        if self.marked:
            write_text(guess_mark(self.path), f"{self.path.name} is a model's prediction. Delete this to accept it.\n")
        write_bytes(self.path, self.content)
        if not self.marked:
            guess_mark(self.path).unlink(missing_ok=True)


def plan_file(
    timelines: Sequence[Timeline] | Timeline, path: Path, format: str | None = None, *, fps: float | None = None
) -> PlannedFile:
    """Makes the content of the file that `write_annotations` would write."""
    writer = writer_for(path, format)
    timelines = [timelines] if isinstance(timelines, Timeline) else list(timelines)
    if len(timelines) != 1 and not writer.many:
        raise ActlineError(f"{path} can hold one video, not {len(timelines)}. Write to a folder, with --format.")
    if fps is not None:
        timelines = [timeline.in_seconds(fps) for timeline in timelines]
    units = {timeline.unit for timeline in timelines}
    if "frames" in units and (len(units) > 1 or not writer.frames):
        raise ActlineError(f"{path} needs times in seconds, and the labels count frames. Pass --fps.")
    module = importlib.import_module(f"actline.formats.{writer.module}")
    content = module.write(timelines, path.with_suffix(writer.suffix), fps)
    return PlannedFile(path, content, writer.module == "frames" and any(s.is_guess for s in timelines[0]))


def _holds_only_guesses(path: Path) -> bool:
    try:
        return not any(timeline.is_watched for timeline in read_annotations(path))
    except ActlineError:
        return False
