"""Features from a trained recogniser: which action the window around each frame looks most like."""

from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from actline.core.cache import file_digest, key_digest
from actline.core.errors import ActlineError
from actline.core.grid import Floats
from actline.encoders.base import Encoder, Encoding, FeatureRow
from actline.pose import body, tracker
from actline.pose.following import Follower
from actline.recognition.modalities.framing import Framing
from actline.recognition.modalities.pictures import Cutter, Moment
from actline.recognition.modalities.window import Window
from actline.recognition.recogniser import Recogniser
from actline.training.card import WEIGHTS, video_mark
from actline.video import Frame

_VERSION = 1
# For a recogniser that was trained on every frame, whatever the rate.
_USUAL_RATE = 30
_EVERY = 2
_SHARPNESS = 2
# Movement is measured this long before and after a frame, and is full from this many body heights.
_REACH_S, _LIVELY = 0.35, 0.15


class RecogniserEncoder(Encoder):
    """Poses are always estimated, so that a segmenter meets the estimator's mistakes in synthetic video too."""

    def __init__(self, folder: Path, device: str = "auto") -> None:
        self.recogniser = Recogniser.load(folder, device)
        self.folder = folder
        self.name = folder.name
        settings = self.recogniser.settings
        seen = [settings.model_dump(mode="json", include=set(Framing.model_fields)), file_digest(folder / WEIGHTS)]
        self.identity = f"recogniser@{_VERSION}.{self.recogniser.tracker}.{key_digest(seen)[:16]}"
        self.rate = settings.rate or _USUAL_RATE
        self.short_side = tracker.SHORT_SIDE
        self.estimates_poses = settings.needs_poses
        self.has_fixed_rate = settings.rate is not None
        self.lookahead = tracker.LOOKAHEAD + settings.frames // 2 + 1

    def has_learned_from(self, video: Path) -> bool:
        return video_mark(video) in self.recogniser.videos

    def start(self, rate: float, video: Path | None = None) -> Encoding:
        if self.recogniser.settings.rate not in (None, rate):
            raise ActlineError(f"The recogniser was trained on {self.rate:g} frames a second. Leave out --rate.")
        return _Recognising(self.recogniser, rate, video)


class _Recognising(Encoding):
    def __init__(self, recogniser: Recogniser, rate: float, video: Path | None) -> None:
        self._recogniser = recogniser
        self._rate = rate
        settings = recogniser.settings
        self._follower = Follower(video, rate, None, recogniser.tracker) if settings.needs_poses else None
        self._cutter = Cutter(settings, settings.pictures)
        self._rows = 0
        self._frames: deque[Frame] = deque()
        self._moments: deque[Moment | None] = deque([None] * (settings.frames // 2), settings.frames)
        self._scores = np.zeros(0, np.float32)

    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        self._frames.extend(frames)
        if self._follower is None:
            return self._slide(self._cut(body.nobody() for _ in frames))
        return self._slide(self._cut(joints for frame in frames for joints in self._follower.push(frame)))

    def finish(self) -> Sequence[FeatureRow]:
        last = self._cut(self._follower.finish() if self._follower else []) + self._cutter.finish()
        return self._slide([*last, *[None] * ((self._recogniser.settings.frames - 1) // 2)])

    def _cut(self, poses: Iterable[Floats]) -> list[Moment]:
        return [moment for joints in poses for moment in self._cutter.push(self._frames.popleft(), joints)]

    def _slide(self, moments: Iterable[Moment | None]) -> list[FeatureRow]:
        rows = []
        for moment in moments:
            self._moments.append(moment)
            if len(self._moments) == self._moments.maxlen:
                window = Window.of(self._moments)
                if self._rows % _EVERY == 0:
                    self._scores = self._recogniser.logits([window])[0]
                rows.append(describe(self._scores, window, self._rate))
                self._rows += 1
        return rows


def describe(logits: Floats, window: Window, rate: float) -> FeatureRow:
    """Returns a row of features for the middle frame of a window.

    A recogniser is far surer on the synthetic video that it learned from than on real video. A segmenter that saw its
    confidence would take every doubt for a pause. So it gets standardised scores, which say which actions are the
    likeliest but not how sure that is; and, to find pauses by, how much the person moves.
    """
    odds = np.exp(_SHARPNESS * (logits - logits.max()) / max(logits.std(), 1e-6))
    middle = len(window.joints) // 2
    reach = max(round(_REACH_S * rate), 1)
    seen = float(body.present(window.joints[middle]))
    movement, step = _movement(window.joints[max(middle - reach, 0) : middle + reach + 1])
    shares = odds / odds.sum()
    return np.concatenate([shares, shares * movement, [movement, step, seen]], dtype=np.float32)


def _movement(joints: Floats) -> tuple[float, float]:
    """Returns, each from 0 to 1, how far the liveliest joints range, and whether the middle frame follows a cut."""
    middle = len(joints) // 2
    pair = joints[middle - 1 : middle + 1]
    joints = joints[body.present(joints)]
    if len(joints) < 2:
        return 0, 0
    height = float(np.median(body.height(joints)))
    found = joints[..., 2] > 0
    low, high = body.bounds(joints.swapaxes(0, 1)[found.any(0)])
    ranges = np.sort(np.hypot(*(high - low).T) * np.median(joints[..., 2], 0)[found.any(0)])
    step = np.hypot(*np.subtract(*body.centre(pair))) if body.present(pair).all() else 0
    return min(float(ranges[-3:].mean()) / height / _LIVELY, 1), float(np.clip(step / height / 0.3 - 1, 0, 1))
