"""The one way to a video's joints: from its pose file, else from the cache, else from the built-in estimator."""

import itertools
import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from actline.core.cache import cached, file_digest, find_cached
from actline.core.errors import ActlineError
from actline.core.grid import EPSILON, Floats
from actline.core.poses import COCO
from actline.data.posed import check_coverage
from actline.formats.poses import poses_digest, read_poses
from actline.pose import body
from actline.pose.skeleton import largest_body, main_body
from actline.pose.tracker import SHORT_SIDE, PoseTracker
from actline.video import Frame, VideoReader, frame_edges, probe

log = logging.getLogger(__name__)


class Tracking(NamedTuple):
    """How a version of the estimator works: see `PoseTracker`. Its pictures have a shorter side of `short_side`."""

    skips: bool = False
    weighs: bool = False
    short_side: int = SHORT_SIDE


# A model names the version that it was trained with, so each released one stays here. From 3 on, a pose file's main
# subject is followed, and not the largest in each frame. Skipping frames suits a segmenter but not a recogniser.
TRACKERS = {
    2: Tracking(),
    3: Tracking(),
    4: Tracking(skips=True),
    5: Tracking(skips=True, weighs=True),
    6: Tracking(skips=True, weighs=True, short_side=480),
}
FIRST_TRACKER, NEWEST_TRACKER, QUICK_TRACKER, WARY_TRACKER, LIGHT_TRACKER = TRACKERS


class Follower:
    """Gives the joints of each frame pushed, in order, and perhaps some frames late.

    Args:
        video: The file that the frames come from, by which estimates are cached; None for a live source.
        rate: Of the time grid that they are on; None for every frame.
        file: The video's pose file, if it has one.
        tracker: The estimator's version.

    Attributes:
        estimates: Whether it looks at the pictures, which must then be RGB of the tracker's `short_side`.
    """

    def __init__(self, video: Path | None, rate: float | None, file: Path | None, tracker: int) -> None:
        self._key = [file_digest(video), rate and float(rate), tracker] if video and not file else None
        self._look_up: Callable[[Frame], Floats] | None = None
        if video and file:
            self._look_up = _from_file(video, file, tracker)
        elif self._key and (entry := find_cached("poses", self._key, ".joints")):
            stored = itertools.chain(
                np.fromfile(entry, np.float32).reshape(-1, len(COCO), 3), itertools.repeat(body.nobody())
            )
            self._look_up = lambda _: next(stored)
        self.estimates = self._look_up is None
        self._tracker = PoseTracker(skips=TRACKERS[tracker].skips, weighs=TRACKERS[tracker].weighs)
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
    reader = VideoReader(video, rate=rate, short_side=TRACKERS[tracker].short_side if follower.estimates else 2)
    return np.stack([*(joints for frame in reader for joints in follower.push(frame)), *follower.finish()])


def pose_source(file: Path | None, tracker: int) -> object:
    """Identifies where poses come from, as JSON values."""
    if file is None:
        return ["blazepose", tracker]
    return [poses_digest(file), tracker]


def _from_file(video: Path, file: Path, tracker: int) -> Callable[[Frame], Floats]:
    """Checks a pose file against its video, and returns a function that finds a frame's joints by its time."""
    info = probe(video)
    everybody = read_poses(file)
    check_coverage(everybody, file, video, info)
    if len(names := everybody.individuals()) > 1:
        log.warning("%s has %d individuals, and only the largest is followed.", file, len(names))
    poses = (largest_body if tracker == FIRST_TRACKER else main_body)(everybody)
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
