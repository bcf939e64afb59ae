"""One labelled recording, with its labels checked against its video or its features."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from actline.core.errors import ActlineError, Problems
from actline.core.exclusion import exclusive_sets
from actline.core.grid import to_frame, to_seconds
from actline.core.names import is_video
from actline.core.timeline import OverlapRule, Timeline
from actline.data.labels import is_slightly_off
from actline.data.posed import read_posed
from actline.formats.arrays import check_values, read_features

log = logging.getLogger(__name__)

_UNITS = "If the times are not seconds, say so with --unit frames or --unit milliseconds; check --fps too."


@dataclass(frozen=True)
class Recording:
    """A video, a pose file or a feature file, and what happens in it.

    Attributes:
        truth: Its labels. In seconds, unless the features have no rate.
        rate: Its frames a second, where known.
        encoder: What made a feature file, where known.
        individuals: Who is in it, if it is read as poses.
    """

    name: str
    path: Path
    truth: Timeline
    rate: float | None = None
    encoder: str | None = None
    individuals: Sequence[str] = ()

    @property
    def label(self) -> str:
        """The action of a clip, which is a recording with one segment."""
        return self.truth[0].label


def paths_of(recordings: Iterable[Recording]) -> dict[str, Path]:
    return {recording.name: recording.path for recording in recordings}


def video_recording(name: str, path: Path, labels: Timeline) -> Recording:
    """Puts labels on a video's clock. Frame numbers without `--fps` are the video's own frames."""
    from actline.video import on_video_clock, probe

    video = probe(path)
    labels = on_video_clock(labels, path)
    truth = _fitted(labels, name, path, video.duration, video.fps, video.missing)
    return Recording(name, path.absolute(), truth, video.fps)


def pose_recording(name: str, path: Path, labels: Timeline, fps: float | None) -> Recording:
    """Puts labels on the clock of a pose file, or of a video that has one."""
    poses = read_posed(path, fps)
    if is_video(path):
        return replace(video_recording(name, path, labels), individuals=poses.individuals())
    rate = poses.rate or 1
    length = len(poses) / rate
    truth = _fitted(labels, name, path, length, rate, length if poses.is_sparse else 0)
    return Recording(name, path.absolute(), truth, rate, individuals=poses.individuals())


def feature_recording(
    name: str, path: Path, labels: Timeline, fps: float | None, width: int, features_first: bool
) -> Recording:
    """Puts labels on a feature file's rows."""
    features = read_features(path, width, features_first=features_first)
    for values in features.by_subject().values():
        check_values(values, str(path), width)
    rate = features.rate or fps
    if not labels and labels.duration is None:
        labels = replace(labels, unit="seconds" if rate else "frames")
    if labels.unit == "seconds" and rate is None:
        raise ActlineError(
            "The labels are read as seconds, and feature files carry no rate. Pass their rate with --fps, or "
            "--unit frames if the labels count their frames."
        )
    if labels.unit == "frames" and features.rate:
        raise ActlineError("The labels are frame numbers. Pass the frame rate at which they count with --fps.")
    length = features.duration or to_seconds(len(features), rate or 1)
    truth = _fitted(labels, name, path, length, rate or 1, 0)
    return Recording(name, path.absolute(), truth, rate, features.encoder, features.subjects)


def _fitted(labels: Timeline, name: str, path: Path, length: float, rate: float, missing: float) -> Timeline:
    """Cuts labels that are a little too long, with a notice, and refuses those that cannot be this recording's."""
    frames = to_frame(length, rate)
    unit = labels.unit
    extent = min(labels.extent, length) if labels.duration else length
    if labels.duration and (count := to_frame(labels.duration, rate)) != frames:
        if not is_slightly_off(count, to_frame(length + missing, rate)):
            raise ActlineError(
                f"{labels[0].origin if labels else name}: the labels cover {count} frames, and {path} has {frames}. "
                "They are of another video or another rate: resample one of the two, or check --fps."
            )
        log.warning(
            "%s has %d frames and labels for %d; the first %d are used.", name, frames, count, min(frames, count)
        )
    elif late := [s for s in labels if s.is_known and to_frame(s.end, rate) > frames]:
        # People round a last end up to a whole second.
        slack = missing + max(1.0 if unit == "seconds" else 0, to_seconds(min(16, 0.2 * frames), rate))
        if wrong := [s for s in late if s.end > length + slack]:
            raise Problems(
                f"{s.origin}: '{s.label}' ends at {s.end:g}, and {path} ends at {length:g} {unit}. Correct it. {_UNITS}"
                for s in wrong
            )
        for s in late:
            log.warning("%s: '%s' ends at %g and is cut where %s ends, at %g.", s.origin, s.label, s.end, name, length)
    return replace(labels, video=name, duration=extent)


def learnable(truths: Sequence[Timeline], overlaps: OverlapRule | None, fps: float | None) -> list[Timeline]:
    """Returns the labels as a model learns them, and says what is lost by that.

    A track's name is kept only beside others. Where there is one action at a time, spans tile each recording.
    """
    if overlaps or len({s.track for truth in truths for s in truth if s.is_action}) < 2:
        truths = [truth.changed(track="") for truth in truths]
    for truth in truths:
        if points := [s for s in truth if s.duration == 0 and s.is_action]:
            name = truth.video
            log.warning(
                "%s: %d point events, such as '%s', last no time and are not used.", name, len(points), points[0].label
            )
    truths = [truth.where(lambda s: s.duration) for truth in truths]
    if overlaps or (len(exclusive_sets(truths, fps)) < 2 and not any(s.subject for t in truths for s in t)):
        return [_one_at_a_time(truth, overlaps) for truth in truths]
    return truths


def _one_at_a_time(labels: Timeline, overlaps: OverlapRule | None) -> Timeline:
    flat = labels.one_at_a_time(overlaps or "later")
    if overlaps != "combine":
        for hidden in sorted({s.label for s in labels if s.is_action} - set(flat.labels)):
            log.warning("%s: '%s' lies wholly under other labels, so it is not used.", labels.video, hidden)
    return flat
