"""The one way to a video's joints: from its pose file, else from the cache, else from the built-in estimator."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from actline.core.cache import cached, file_digest, find_cached, key_digest
from actline.core.errors import ActlineError
from actline.core.files import find_files
from actline.core.grid import EPSILON, Floats
from actline.core.poses import COCO
from actline.formats.poses import read_poses
from actline.pose import body
from actline.pose.skeleton import main_body
from actline.pose.tracker import SHORT_SIDE, PoseTracker
from actline.video import Frame, VideoReader, frame_edges, probe

# A model names the version that it was trained with, so each released one stays here.
TRACKERS: dict[int, Callable[[], PoseTracker]] = {number: partial(PoseTracker, skips=number > 2) for number in (2, 3)}
FIRST_TRACKER = min(TRACKERS)
NEWEST_TRACKER = max(TRACKERS)


class Follower:
    """Gives the joints of each frame pushed, in order, and perhaps some frames late.

    Args:
        video: The file that the frames come from, by which estimates are cached; None for a live source.
        rate: Of the time grid that they are on; None for every frame.
        file: The video's pose file, if it has one.
        tracker: The estimator's version.

    Attributes:
        estimates: Whether it looks at the pictures, which must then be RGB of `SHORT_SIDE`.
    """

    def __init__(self, video: Path | None, rate: float | None, file: Path | None, tracker: int) -> None:
        self._key = [file_digest(video), rate and float(rate), tracker] if video and not file else None
        self._look_up: Callable[[Frame], Floats] | None = None
        if video and file:
            self._look_up = _from_file(video, file)
        elif self._key and (entry := find_cached("poses", self._key, ".joints")):
            stored = itertools.chain(
                np.fromfile(entry, np.float32).reshape(-1, len(COCO), 3), itertools.repeat(body.nobody())
            )
            self._look_up = lambda _: next(stored)
        self.estimates = self._look_up is None
        self._tracker = TRACKERS[tracker]()
        self._estimated = bytearray()

    def push(self, frame: Frame) -> list[Floats]:
        return [self._look_up(frame)] if self._look_up else self._kept(self._tracker.push(frame.image))

    def finish(self) -> list[Floats]:
        rest = self._kept(self._tracker.finish())
        if self._key and self.estimates:
            cached("poses", self._key, ".joints", lambda path: path.write_bytes(self._estimated))
        return rest

    def _kept(self, joints: list[Floats]) -> list[Floats]:
        if self._key:
            self._estimated += np.array(joints, np.float32).tobytes()
        return joints


def video_joints(
    video: Path, rate: float | None = None, file: Path | None = None, tracker: int = NEWEST_TRACKER
) -> Floats:
    """Returns `(rows, joints, 3)`: the joints of each row of a time grid, or of each frame."""
    follower = Follower(video, rate, file, tracker)
    reader = VideoReader(video, rate=rate, short_side=SHORT_SIDE if follower.estimates else 2)
    return np.stack([*(joints for frame in reader for joints in follower.push(frame)), *follower.finish()])


def pose_source(file: Path | None, tracker: int) -> object:
    """Identifies where poses come from, as JSON values."""
    if file is None:
        return ["blazepose", tracker]
    return key_digest([file_digest(part) for part in (find_files(file, [".json"]) if file.is_dir() else [file])])


def _from_file(video: Path, file: Path) -> Callable[[Frame], Floats]:
    """Checks a pose file against its video, and returns a function that finds a frame's joints by its time."""
    info = probe(video)
    poses = main_body(read_poses(file))
    # Tools count a frame more or less than we do; and a damaged video has lost its end.
    if len(poses) > info.frames + 2 and not info.missing:
        raise ActlineError(
            f"{file} has poses for {len(poses)} frames, and {video} has {info.frames}. "
            "Estimate them on this very video, or remove the file to use the built-in estimator."
        )
    joints = np.zeros((info.frames, *poses.shape[1:]), np.float32)
    joints[: len(poses)] = poses[: info.frames]
    found = joints[joints[..., 2] > 0][:, :2]
    if len(found) and ((found > (info.width, info.height)).any(1).mean() > 0.75 or np.abs(found).max() <= 2):
        raise ActlineError(
            f"The joints in {file} are not in the pixels of {video}, which is {info.width}×{info.height}. "
            "Estimate them at this size, or remove the file to use the built-in estimator."
        )
    joints[..., :2] /= min(info.width, info.height)
    later_starts = frame_edges(video)[1:-1]
    return lambda frame: joints[np.searchsorted(later_starts, frame.time_s + EPSILON)]
