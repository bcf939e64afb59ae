"""The RGB and flow pictures of each frame, cut to a box, as they are cached."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from actline.core.grid import Floats, Pixels
from actline.pose import body
from actline.pose.cut import cut, square
from actline.recognition.modalities.framing import Framing
from actline.video import Frame

NO_FLOW = 128
# The paper's flow is computed on frames of this height.
_FRAME_FLOW_SIDE = 368
_BOX_HEIGHTS = 2.0
# Flow around a person is at full brightness from this speed, in boxes a second.
_FULL_SPEED = 1.0


class Moment(NamedTuple):
    """One frame's share of a window.

    Attributes:
        joints: `(joints, 3)`.
        box: The centre and the shorter side of the part of the frame that the pictures show.
        pictures: "rgb" is `(height, width, 3)`. "flow" is `(height, 2 * width)`: the two components, side by side.
    """

    joints: Floats
    box: Floats
    pictures: dict[str, Pixels]


class Boxes:
    """Gives the box of each frame in turn: around the person, or where they last were, or else the whole frame."""

    def __init__(self, crop: str) -> None:
        self._follow = crop == "person"
        self._box = np.zeros(3, np.float32)

    def next(self, joints: Floats, width: int, height: int) -> Floats:
        if self._follow and body.present(joints):
            # A body that seems to shrink at once is foreshortened, so the box shrinks slowly.
            side = max(_BOX_HEIGHTS * float(body.height(joints)), 0.9 * self._box[2])
            self._box = np.array([*body.centre(joints), side], np.float32)
        whole = np.array([width / 2, height / 2, min(width, height)], np.float32) / min(width, height)
        return self._box if self._box[2] else whole


class Cutter:
    """Gives the `Moment` of each frame pushed, one frame late, because flow leads to the next frame."""

    def __init__(self, framing: Framing, names: Sequence[str]) -> None:
        self._view = framing
        self._names = names
        self._boxes = Boxes(framing.crop)
        self._waiting: tuple[Frame, Floats] | None = None
        self._flow: Pixels | None = None

    def push(self, frame: Frame, joints: Floats) -> list[Moment]:
        waiting = self._waiting
        self._waiting = (frame, joints)
        return [] if waiting is None else [self._moment(*waiting, frame)]

    def finish(self) -> list[Moment]:
        return [] if self._waiting is None else self.push(*self._waiting)

    def _moment(self, frame: Frame, joints: Floats, following: Frame) -> Moment:
        box = self._boxes.next(joints, frame.image.shape[1], frame.image.shape[0])
        pictures = {}
        rgb = self._cut(frame.image, box) if self._names else frame.image
        if "rgb" in self._names:
            pictures["rgb"] = rgb
        if "flow" in self._names:
            # The last frame, and one that is repeated to fill the time grid, keep the flow before them.
            if (gap := following.time_s - frame.time_s) > 0 and following.image.shape == frame.image.shape:
                if self._view.crop == "person":
                    vectors = _person_flow(rgb, self._cut(following.image, box), gap)
                else:
                    vectors = _frame_flow(frame.image, following.image, rgb.shape[1::-1])
                self._flow = (np.hstack(cv2.split(vectors)) * 127 + NO_FLOW + 0.5).astype(np.uint8)
            still = np.full((rgb.shape[0], 2 * rgb.shape[1]), NO_FLOW, np.uint8)
            pictures["flow"] = still if self._flow is None else self._flow
        return Moment(joints, box, pictures)

    def _cut(self, image: Pixels, box: Floats) -> Pixels:
        if self._view.crop == "person":
            return cut(image, square(*(box * min(image.shape[:2])).tolist()), self._view.stored_side)
        return _shrink(image, self._view.stored_side)


def _person_flow(before: Pixels, after: Pixels, gap_s: float) -> Floats:
    """Flow against the background, on a fixed scale: a person at rest is dark, whatever the camera does."""
    flow = _farneback(before, after, max(5, len(before) // 9))
    flow = (flow - np.median(flow[::4, ::4], (0, 1))) / np.float32(len(before) * gap_s * _FULL_SPEED)
    length = np.maximum(np.hypot(flow[..., :1], flow[..., 1:]), 1e-6)
    return flow * (np.sqrt(np.minimum(length, 1)) / length)


def _frame_flow(before: Pixels, after: Pixels, size: tuple[int, ...]) -> Floats:
    """The paper's flow, whose lengths are scaled to the full range in each frame."""
    side = min(_FRAME_FLOW_SIDE, *before.shape[:2])
    flow = _farneback(_shrink(before, side), _shrink(after, side), 15)
    length = np.maximum(np.hypot(flow[..., :1], flow[..., 1:]), 1e-6)
    flow *= (length - length.min()) / max(np.ptp(length), 1e-3) / length
    return np.asarray(cv2.resize(flow, size, interpolation=cv2.INTER_AREA), np.float32)


def _farneback(before: Pixels, after: Pixels, window: int) -> Floats:
    first, second = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (before, after))
    flow = np.zeros((*first.shape, 2), np.float32)
    return np.asarray(cv2.calcOpticalFlowFarneback(first, second, flow, 0.5, 3, window, 3, 5, 1.2, 0), np.float32)


def _shrink(image: Pixels, short_side: int) -> Pixels:
    scale = short_side / min(image.shape[:2])
    size = round(image.shape[1] * scale), round(image.shape[0] * scale)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
