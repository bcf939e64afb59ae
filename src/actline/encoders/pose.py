"""Features from a person's joints: their places on the body, and how fast they move."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from actline.core.errors import ActlineError
from actline.core.grid import Floats
from actline.encoders.base import Encoder, Encoding, FeatureRow
from actline.formats.poses import read_poses
from actline.formats.poses.finding import find_poses
from actline.pose import body
from actline.pose.following import FIRST_TRACKER, TRACKERS, Follower, pose_source
from actline.pose.tracker import LOOKAHEAD
from actline.video import Frame

# In body heights a second. Anything faster is a cut, or the estimator's mistake.
_FASTEST = 4


class PoseEncoder(Encoder):
    """Uses a video's file in a `poses` folder if there is one, and the built-in estimator otherwise."""

    name = "pose"
    rate = 12
    lookahead = LOOKAHEAD
    estimates_poses = True

    def __init__(self, tracker: int) -> None:
        self._tracker = tracker
        self.short_side = TRACKERS[tracker].short_side
        self.identity = f"pose@1.{tracker}"

    def start(self, rate: float, video: Path | None = None) -> Encoding:
        file = video and find_poses(video)
        if file and self._tracker > FIRST_TRACKER and not read_poses(file).is_human:
            raise ActlineError(
                f"{file} has another skeleton than the model's, which is a person's. Train a model on such files."
            )
        return self._encoding(rate, Follower(video, rate, file, self._tracker))

    def _encoding(self, rate: float, follower: Follower) -> Encoding:
        return _PoseEncoding(rate, follower)

    def side_input(self, video: Path) -> Any:
        return pose_source(find_poses(video), self._tracker)


class _PoseEncoding(Encoding):
    def __init__(self, rate: float, follower: Follower) -> None:
        self._rate = rate
        self._follower = follower
        self._before: Floats | None = None
        self._height = 0.0

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        return [self.describe(joints) for frame in frames for joints in self._follower.push(frame)]

    def finish(self) -> Sequence[FeatureRow]:
        return [self.describe(joints) for joints in self._follower.finish()]

    def describe(self, joints: Floats) -> FeatureRow:
        """Returns six numbers a joint: place, velocity, speed and confidence. Lengths are in body heights."""
        before = joints if self._before is None else self._before
        self._before = joints
        if not body.present(joints):
            return np.zeros(6 * len(joints), np.float32)
        height = float(body.height(joints))
        self._height += (height - self._height) * (min(2 / self._rate, 1) if self._height else 1)
        points = joints[:, :2]
        found = joints[:, 2:] > 0
        places = (points - points[found[:, 0]].mean(0)) / self._height * found
        velocity = (points - before[:, :2]) * self._rate / self._height * (found & (before[:, 2:] > 0))
        velocity = velocity.clip(-_FASTEST, _FASTEST)
        speed = np.sqrt(np.linalg.norm(velocity, axis=1, keepdims=True))
        return np.hstack([places, velocity, speed, joints[:, 2:]], dtype=np.float32).ravel()
