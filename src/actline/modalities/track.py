"""A video's poses on a time grid, from its pose file or from the built-in estimator."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from actline.errors import ActlineError
from actline.formats.poses import read_poses
from actline.modalities.body import Floats
from actline.modalities.tracker import SHORT_SIDE, PoseTracker
from actline.timeline import to_frame
from actline.video import Frame, VideoReader, probe


def estimate(frames: Iterable[Frame]) -> Iterator[Floats]:
    """Yields the joints of each frame."""
    tracker = PoseTracker()
    for frame in frames:
        yield from tracker.push(frame.image)
    yield from tracker.finish()


def estimate_poses(video: Path, rate: float | None = None) -> Floats:
    """Returns `(rows, 17, 3)`: the estimated joints of each row of a time grid, or of each frame."""
    return np.stack(list(estimate(VideoReader(video, rate=rate, short_side=SHORT_SIDE))))


def load_poses(reader: VideoReader, file: Path) -> Floats:
    """Returns `(rows, joints, 3)`: a pose file's joints for each frame that a reader would give.

    The reader's duration and damage are set as if it had been read.
    """
    video, rate = reader.source, reader.rate
    every, info = VideoReader(video, short_side=2, grey=True), probe(video)
    ends = [*[frame.time_s for frame in every][1:], every.duration]
    reader.duration, reader.damage = every.duration, every.damage
    poses = read_poses(file)
    # Tools count a frame more or less than we do; and a damaged video has lost its end.
    if len(poses) > len(ends) + 2 and not reader.damage:
        raise ActlineError(
            f"{file} has poses for {len(poses)} frames, and {video} has {len(ends)}. "
            "Estimate them on this very video, or remove the file to use the built-in estimator."
        )
    joints = np.zeros((len(ends), *poses.shape[1:]), np.float32)
    joints[: len(poses)] = poses[: len(ends)]
    found = joints[joints[..., 2] > 0][:, :2]
    if len(found) and ((found > (info.width, info.height)).any(1).mean() > 0.75 or np.abs(found).max() <= 2):
        raise ActlineError(
            f"The joints in {file} are not in the pixels of {video}, which is {info.width}×{info.height}. "
            "Estimate them at this size, or remove the file to use the built-in estimator."
        )
    joints[..., :2] /= min(info.width, info.height)
    if rate is None:
        return joints
    stops = np.maximum.accumulate([max(1, to_frame(end, rate)) for end in ends])
    return joints.repeat(np.diff(stops, prepend=0), 0)
