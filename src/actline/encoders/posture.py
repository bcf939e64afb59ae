"""Features for telling postures and their changes in any room, from one person's joints."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from actline.core.grid import Floats
from actline.core.poses import COCO
from actline.encoders.base import Encoding, FeatureRow
from actline.encoders.pose import PoseEncoder
from actline.pose import body
from actline.pose.following import Follower
from actline.video import Frame

# The left and the right joint of a pair are not told apart, since estimators swap them.
_PAIRS = np.arange(3, len(COCO)).reshape(-1, 2)
_EARS, _SHOULDERS, _ELBOWS, _WRISTS, _HIPS, _KNEES, _ANKLES = range(len(_PAIRS))
# Bones from pair to pair, and their shares of a standing person's height.
_FROM, _TO = [_HIPS, _HIPS, _KNEES, _SHOULDERS, _SHOULDERS], [_SHOULDERS, _KNEES, _ANKLES, _ELBOWS, _EARS]
_SHARES = np.array([0.29, 0.24, 0.235, 0.17, 0.17])
_SIZE_MEMORY_S, _LOOKS_BACK_S, _LONGEST_UNSEEN_S = 0.7, (0.5, 1.5), 10
# In body heights, and those a second. Anything more is a cut, or the estimator's mistake.
_FARTHEST, _FASTEST = 1.5, 3
_SMALLEST = 0.05
_SURE, _NEAR = 0.6, 0.5
_OF_A_POSE, _OF_MOVEMENT = 70, 38


class PostureEncoder(PoseEncoder):
    """Like `pose`, but it knows the picture's edges, looks back, and remembers a person whom it has lost."""

    name = "posture"

    def __init__(self, version: str, tracker: int) -> None:
        super().__init__(tracker)
        self.identity = f"posture@{version}"

    def _encoding(self, rate: float, follower: Follower) -> Encoding:
        return _PostureEncoding(Describer(rate), follower)


class _PostureEncoding(Encoding):
    def __init__(self, describer: "Describer", follower: Follower) -> None:
        self._describer = describer
        self._follower = follower
        self._extent = np.ones(2)

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        for frame in frames[:1]:
            self._extent = np.array(frame.image.shape[1::-1]) / min(frame.image.shape[:2])
        found = (joints for frame in frames for joints in self._follower.push(frame))
        return [self._describer.describe(joints, self._extent) for joints in found]

    def finish(self) -> Sequence[FeatureRow]:
        return [self._describer.describe(joints, self._extent) for joints in self._follower.finish()]


class Describer:
    """Turns one frame's joints after another into rows. Lengths are in the person's own height."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._size = 0.0
        self._pose = np.zeros(_OF_A_POSE)
        self._unseen = 0
        # For each recent frame, as last seen: the middle and the spread of each pair, and the size.
        self._past: deque[tuple[Floats, Floats, float]] = deque(maxlen=round(max(_LOOKS_BACK_S) * rate) + 1)

    def describe(self, joints: Floats, extent: Floats) -> FeatureRow:
        """Takes joints, and the picture's width and height, in units of its shorter side."""
        if self._is_somebody(joints):
            before = self._past[-1] if self._past else None
            self._past.append(self._measure(joints[_PAIRS], extent))
            movement = self._movement(before or self._past[-1])
            self._unseen = 0
        else:
            self._past.extend(list(self._past)[-1:])
            movement = np.zeros(_OF_MOVEMENT)
            self._unseen += 1
        absence = [self._unseen > 0, np.sqrt(min(self._unseen / self._rate / _LONGEST_UNSEEN_S, 1))]
        return np.concatenate([self._pose, movement, absence], dtype=np.float32)

    def _is_somebody(self, joints: Floats) -> bool:
        """A doubtful pose counts only where the person last was. Elsewhere it is mostly a pattern on the furniture."""
        if not body.present(joints) or not self._past:
            return bool(joints[:, 2].max() >= _SURE)
        middles, _, size = self._past[-1]
        distance = np.linalg.norm(body.centre(joints) - (middles.min(0) + middles.max(0)) / 2)
        return bool(joints[:, 2].max() >= _SURE or distance < _NEAR * size)

    def _measure(self, pairs: Floats, extent: Floats) -> tuple[Floats, Floats, float]:
        points, confidence = pairs[..., :2], pairs[..., 2]
        is_found = confidence > 0
        is_inside = np.asarray(is_found & ((points > 0) & (points < extent)).all(-1))
        has_pair = is_found.sum(1, keepdims=True) > 0
        usual = points[is_found].mean(0) if is_found.any() else extent / 2
        middles = np.where(
            has_pair, (points * is_found[..., None]).sum(1) / np.maximum(is_found.sum(1), 1)[:, None], usual
        )
        spreads = np.abs(points[:, 0] - points[:, 1]) * is_found.all(1, keepdims=True)
        lengths = np.linalg.norm(points[_TO] - points[_FROM], axis=-1) * (is_found[_TO] & is_found[_FROM])
        # The longest bones are the least foreshortened, and those outside the picture are guesses.
        sizes = (lengths * np.where(is_inside[_TO] & is_inside[_FROM], 1, 0.8)).max(1) / _SHARES
        size = max(np.sort([*sizes, np.linalg.norm(spreads[_SHOULDERS]) / 0.21])[-2:].mean(), _SMALLEST)
        self._size += (size - self._size) * (min(1 / (_SIZE_MEMORY_S * self._rate), 1) if self._size else 1)
        bones = (middles[_TO] - middles[_FROM]) * (has_pair[_TO] & has_pair[_FROM])
        shape = [
            (middles - middles[[_SHOULDERS, _HIPS]].mean(0)) * has_pair,
            spreads,
            np.sort(lengths),
            np.ptp(middles, axis=0),
        ]
        place = [*middles[[_SHOULDERS, _HIPS, _ANKLES], 1] / extent[1], abs(2 * middles[_HIPS, 0] / extent[0] - 1)]
        parts = [
            *((part.ravel() / self._size).clip(-_FARTHEST, _FARTHEST) for part in shape),
            (bones / (np.linalg.norm(bones, axis=1, keepdims=True) + 0.03 * self._size)).ravel(),
            is_inside.mean(1),
            (is_inside * confidence).mean(1),
            np.clip(place, -0.5, 1.5),
            [np.log(self._size), np.log(size / self._size)],
        ]
        self._pose = np.concatenate(parts)
        return middles, spreads, self._size

    def _movement(self, before: tuple[Floats, Floats, float]) -> Floats:
        middles, spreads, size = self._past[-1]
        per_second = self._rate / (self._unseen + 1) / size
        velocity = ((middles - before[0]) * per_second).clip(-_FASTEST, _FASTEST)
        swing = np.minimum(np.linalg.norm(spreads - before[1], axis=1) * per_second, _FASTEST)
        parts = [velocity.ravel(), np.sqrt(np.linalg.norm(velocity, axis=1)), np.sqrt(swing)]
        for seconds in _LOOKS_BACK_S:
            earlier, _, earlier_size = self._past[-min(round(seconds * self._rate) + 1, len(self._past))]
            moved = (middles - earlier)[[_SHOULDERS, _HIPS]].ravel() / size
            parts.append(np.clip([*moved, np.log(size / earlier_size)], -_FARTHEST, _FARTHEST))
        return np.concatenate(parts)
