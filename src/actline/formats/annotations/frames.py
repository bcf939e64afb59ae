"""One label a frame: MS-TCN's ground truth, with a label a line, and its predictions, all on the line after `###`."""

import itertools
import logging
from collections.abc import Sequence
from pathlib import Path

from actline.core.errors import ActlineError
from actline.core.grid import to_frame
from actline.core.timeline import Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.text import MAX_FRAMES, check_count

log = logging.getLogger(__name__)


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    """Returns a segment, in frames, for each run of one label. Background is a label like any other."""
    path, text = file.path, file.text
    first, _, rest = text.partition("\n")
    predicted = first.startswith("###")
    labels = rest.split() if predicted else text.rstrip().split("\n")
    segments: list[Segment] = []
    start = 0
    for label, run in itertools.groupby(map(str.strip, labels)):
        origin = f"{path}:{2 if predicted else start + 1}"
        end = start + len(list(run))
        if not label:
            raise ActlineError(f"{origin}: the line is empty, but each line is a frame. Label it, or delete it.")
        segments.append(Segment(start, end, label, origin=origin))
        check_count(path, len(segments))
        start = end
    if not segments:
        raise ActlineError(f"{path} holds no labels.")
    timeline = Timeline(segments, duration=start, unit="frames")
    return [timeline.as_guess() if predicted or guess_mark(path).exists() else timeline]


def write(timelines: Sequence[Timeline], path: Path, fps: float | None) -> bytes:
    """Returns a label a line, with gaps as background. Overlaps are refused, since a frame has one label."""
    (timeline,) = timelines
    if len({segment.is_guess for segment in timeline}) > 1:
        raise ActlineError(
            f"{path} cannot tell labels from predictions that nobody has accepted. Accept them, or write CSV."
        )
    for first, second in timeline.overlaps()[:1]:
        places = f" ({first.origin} and {second.origin})" if first.origin else ""
        remedy = "Keep one with --track" if first.track != second.track else "Change one, or write another format"
        raise ActlineError(
            f"'{first.label}' and '{second.label}' overlap{places}, but a frame has one label. {remedy}."
        )
    for label in (label for label in timeline.labels if "\n" in label or label.startswith("###")):
        raise ActlineError(f"The label {label!r} cannot stand on a line of its own. Rename it.")
    rate = 1 if timeline.unit == "frames" else fps or 0
    if timeline.extent * rate > MAX_FRAMES:
        raise ActlineError(f"{path} would be past the limit of {MAX_FRAMES:,} frames. Check the times and --fps.")
    labels = timeline.to_frames(fps)
    if lost := [s for s in timeline if to_frame(s.start, rate) == to_frame(s.end, rate)]:
        log.warning("%s lacks %d events shorter than a frame, such as '%s'.", path, len(lost), lost[0].label)
    return "\n".join([*labels, ""]).encode()


def guess_mark(path: Path) -> Path:
    """Names the file that marks a file's labels as a model's, since a label a line has no room to say so."""
    return path.with_name(f"{path.name}.predicted")
