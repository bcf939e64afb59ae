"""Features from a person's joints: their places on the body, and how fast they move."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from actline.encoders.base import Encoder, Encoding, Rows
from actline.formats.poses import find_poses
from actline.modalities import body, tracker
from actline.modalities.body import Floats
from actline.modalities.footage import pose_source
from actline.modalities.track import load_poses
from actline.video import Frame, VideoReader

# In body heights a second. Anything faster is a cut, or the estimator's mistake.
_FASTEST = 4


class PoseEncoder(Encoder):
    """Uses a video's file in a `poses` folder if there is one, and the built-in estimator otherwise."""

    name, identity = "pose", f"pose@1.{tracker.VERSION}"
    rate, short_side, lookahead = 12, tracker.SHORT_SIDE, tracker.LOOKAHEAD

    def start(self, rate: float) -> "_PoseEncoding":
        return _PoseEncoding(rate)

    def side_input(self, video: Path) -> Any:
        return pose_source(find_poses(video))

    def encode(self, reader: VideoReader) -> Iterator[Rows]:
        video, rate = Path(reader.source), reader.rate or self.rate
        if poses := find_poses(video):
            yield from map(self.start(rate).describe, load_poses(reader, poses))
        else:
            yield from super().encode(reader)


class _PoseEncoding(Encoding):
    def __init__(self, rate: float) -> None:
        self._rate, self._tracker = rate, tracker.PoseTracker()
        self._before: Floats | None = None
        self._height = 0.0

    def push(self, frames: Sequence[Frame]) -> Sequence[Rows]:
        return [self.describe(joints) for frame in frames for joints in self._tracker.push(frame.image)]

    def finish(self) -> Sequence[Rows]:
        return [self.describe(joints) for joints in self._tracker.finish()]

    def describe(self, joints: Floats) -> Rows:
        """Returns six numbers a joint: place, velocity, speed and confidence. Lengths are in body heights."""
        before, self._before = joints if self._before is None else self._before, joints
        if not body.present(joints):
            return np.zeros(6 * len(joints), np.float32)
        height = float(body.height(joints))
        self._height += (height - self._height) * (min(2 / self._rate, 1) if self._height else 1)
        points, found = joints[:, :2], joints[:, 2:] > 0
        places = (points - points[found[:, 0]].mean(0)) / self._height * found
        velocity = (points - before[:, :2]) * self._rate / self._height * (found & (before[:, 2:] > 0))
        velocity = velocity.clip(-_FASTEST, _FASTEST)
        speed = np.sqrt(np.linalg.norm(velocity, axis=1, keepdims=True))
        return np.hstack([places, velocity, speed, joints[:, 2:]], dtype=np.float32).ravel()
