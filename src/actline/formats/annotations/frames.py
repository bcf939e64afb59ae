"""One label a frame: MS-TCN's ground truth, with a label a line, and its predictions, all on the line after `###`."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from actline.core.errors import ActlineError
from actline.core.grid import to_frame
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.timeline import Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.text import MAX_FRAMES, NotAnnotations, check_count

log = logging.getLogger(__name__)

_AND, TRACK_OF = " || ", " :: "
_FEW_LABELS = 12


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
    is_guess = predicted or guess_mark(path).exists()
    if not (is_guess or options.labels_format or _look_like_frames(segments)):
        raise NotAnnotations(
            f"{path}: few lines repeat the one before, so they don't look like frames. If they are, pass "
            "--labels-format frames. For segments, write a table with the header start,end,label."
        )
    timeline = Timeline(_parted(segments) if is_guess else segments, duration=start, unit="frames")
    return [timeline.as_guess() if is_guess else timeline]


def _look_like_frames(runs: Sequence[Segment]) -> bool:
    """Labels last, and are few. The lines of other text seldom repeat."""
    frames = runs[-1].end
    is_lasting = 2 * sum(run.duration for run in runs if run.duration > 1) >= frames
    return is_lasting and len({run.label for run in runs}) <= max(_FEW_LABELS, frames / 10)


def _parted(segments: Sequence[Segment]) -> list[Segment]:
    """Takes apart the lines on which a model has several labels, and joins each label's neighbouring runs."""
    if not any(_AND in segment.label or TRACK_OF in segment.label for segment in segments):
        return list(segments)
    runs: dict[str, list[Segment]] = defaultdict(list)
    for segment in segments:
        for name in segment.label.split(_AND):
            track, _, label = name.rpartition(TRACK_OF)
            start = runs[name].pop().start if runs[name] and runs[name][-1].end == segment.start else segment.start
            runs[name].append(Segment(start, segment.end, label, track, origin=segment.origin))
    return [segment for own in runs.values() for segment in own]


def write(timelines: Sequence[Timeline], path: Path, fps: float | None) -> bytes:
    """Returns a label a line, with gaps as background. A model's labels may share a line; a person's are refused."""
    timeline = check_writable(timelines[0], path, fps)
    has_several = any(s.is_guess for s in timeline) and bool(timeline.overlaps() or any(timeline.tracks))
    for first, second in [] if has_several else timeline.overlaps()[:1]:
        places = f" ({first.origin} and {second.origin})" if first.origin else ""
        remedy = "Keep one with --track" if first.track != second.track else "Change one, or write another format"
        raise ActlineError(
            f"'{first.label}' and '{second.label}' overlap{places}, but a frame has one label. {remedy}."
        )
    for label in (label for label in timeline.labels if "\n" in label or label.startswith("###")):
        raise ActlineError(f"The label {label!r} cannot stand on a line of its own. Rename it.")
    labels = _all_labels(timeline, fps) if has_several else timeline.to_frames(fps)
    return "\n".join([*labels, ""]).encode()


def check_writable(timeline: Timeline, path: Path, fps: float | None) -> Timeline:
    """Returns a timeline if it can be written a frame at a time."""
    if len({segment.is_guess for segment in timeline if segment.label != UNLABELLED}) > 1:
        raise ActlineError(
            f"{path} cannot tell labels from predictions that nobody has accepted. Accept them, or write CSV."
        )
    if timeline.unit != "frames" and fps is None:
        raise ActlineError("Times in seconds need a frame rate to become frames. Pass --fps.")
    rate = 1 if timeline.unit == "frames" else fps or 0
    if timeline.extent * rate > MAX_FRAMES:
        raise ActlineError(f"{path} would be past the limit of {MAX_FRAMES:,} frames. Check the times and --fps.")
    if lost := [s for s in timeline if to_frame(s.start, rate) == to_frame(s.end, rate)]:
        log.warning("%s lacks %d events shorter than a frame, such as '%s'.", path, len(lost), lost[0].label)
    return timeline


def _all_labels(timeline: Timeline, fps: float | None) -> Sequence[str]:
    """Returns lines such as "posture :: sit || hands :: eat"."""
    count = len(timeline.to_frames(fps))
    columns = []
    for track, label in sorted({(s.track, s.label) for s in timeline if s.is_action}):
        is_on = (
            timeline.having(s for s in timeline if (s.track, s.label) == (track, label)).to_frames(fps, count) == label
        )
        columns.append(np.where(is_on, f"{track}{TRACK_OF}{label}" if track else label, ""))
    rows = zip(*columns, strict=True) if columns else [()] * count
    return [_AND.join(filter(None, row)) or BACKGROUND for row in rows]


def guess_mark(path: Path) -> Path:
    """Names the file that marks a file's labels as a model's, since a label a line has no room to say so."""
    return path.with_name(f"{path.name}.predicted")
