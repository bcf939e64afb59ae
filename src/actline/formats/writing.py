"""Writing timelines in any format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from actline.core.errors import ActlineError
from actline.core.files import PathLike, keep_copy, refuse_existing, would_change, write_bytes, write_text
from actline.core.timeline import Segment, Timeline
from actline.formats.annotations.frames import guess_mark
from actline.formats.catalogue import Format, writer_for
from actline.formats.reading import read_annotations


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
    plan_file(timelines, Path(path), writer_for(path, format), fps).write()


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
        refuse_existing(self.path, overwrite=overwrite or not would_change(self.path, self.content))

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
    timelines: Sequence[Timeline] | Timeline,
    path: Path,
    writer: Format,
    fps: float | None,
    actions: Iterable[Segment] = (),
) -> PlannedFile:
    """Makes the content of the file that `write_annotations` would write.

    Args:
        actions: Examples of those that get a column in a table of frames even if this video lacks them.
    """
    timelines = [timelines] if isinstance(timelines, Timeline) else list(timelines)
    if len(timelines) != 1 and not writer.many:
        raise ActlineError(f"{path} can hold one video, not {len(timelines)}. Write to a folder, with --format.")
    if fps is not None:
        timelines = [timeline.in_seconds(fps) for timeline in timelines]
    units = {timeline.unit for timeline in timelines}
    if "frames" in units and (len(units) > 1 or not writer.frames):
        raise ActlineError(f"{path} needs times in seconds, and the labels count frames. Pass --fps.")
    if writer.module == "frame_table":
        marks = {Segment(0, 0, s.label, s.track, subject=s.subject) for s in actions if s.is_action}
        timelines = [timeline.having([*timeline, *marks]) for timeline in timelines]
    if not writer.subjects:
        timelines = [timeline.subjects_as_tracks() for timeline in timelines]
    content = writer.code.write(timelines, path.with_suffix(writer.suffix), fps)
    return PlannedFile(path, content, writer.by_frame and any(s.is_guess for s in timelines[0]))


def _holds_only_guesses(path: Path) -> bool:
    try:
        return not any(timeline.is_watched for timeline in read_annotations(path))
    except ActlineError:
        return False
