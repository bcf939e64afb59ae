"""Segmenting a video while it is being filmed."""

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from actline.encoders.base import Encoding
from actline.errors import ActlineError
from actline.formats.arrays import check_values
from actline.segmentation.layers import Past
from actline.timeline import Segment, to_frame, to_seconds
from actline.video import Frame

if TYPE_CHECKING:
    from actline.segmentation.segmenter import Segmenter


class Stream:
    """Takes frames or features one at a time, at constant cost, and gives each segment when it has ended.

    What it has given never changes, and equals what `Segmenter.predict` gives for the whole video.

    Example:
        stream = actline.load("model").stream(fps=30)
        for image in camera:
            for segment in stream.push(image):
                print(segment)
        last = stream.finish()
    """

    def __init__(self, segmenter: "Segmenter", fps: float | None = None) -> None:
        if not segmenter.settings.causal:
            raise ActlineError("This model looks at later frames, so it cannot run live. Train one with --model live.")
        self._segmenter, self._model, self._fps = segmenter, segmenter.model, fps
        self._rate = segmenter.rate or fps
        self._encoding: Encoding | None = None
        self._decoder, self._past = self._model.decoder(), Past()
        self._waiting: list[NDArray[np.floating]] = []
        self._unsettled: deque[NDArray[np.float32]] = deque()
        self._images = self._frames = self._rows = self._start = 0
        self._label, self._belief, self._finished = -1, 0.0, False

    @property
    def current(self) -> Segment | None:
        """The segment that is under way, as far as it is settled."""
        if self._rows == self._start:
            return None
        stride, belief = self._model.rows.stride, min(self._belief / (self._rows - self._start), 1)
        end = min(self._rows * stride, self._frames)
        return self._segmenter.segment(self._start * stride, end, self._label, belief, rate=self._rate)

    def push(self, item: ArrayLike | Frame) -> list[Segment]:
        """Returns the segments that are now known to have ended.

        Args:
            item: A vector of features; a `(height, width, 3)` RGB picture, arriving at the stream's `fps`; or a
                `Frame` from a `VideoReader` with the model's rate and its encoder's size and colour.
        """
        if self._finished:
            raise ActlineError("This stream has finished. Start another with `segmenter.stream()`.")
        if not isinstance(item, Frame) and np.ndim(item) == 1:
            self._segmenter.check_rate(self._fps, "The stream")
            return self._take([np.array(item)])
        frames = [item] if isinstance(item, Frame) else self._on_grid(np.asarray(item))
        self._encoding = self._encoding or self._segmenter.encoder.start(self._rate or self._segmenter.encoder.rate)
        return self._take(self._encoding.push(frames) if frames else [])

    def finish(self) -> list[Segment]:
        """Ends the stream, and returns the remaining segments."""
        if self._finished:
            return []
        self._finished = True
        ended = self._take(self._encoding.finish() if self._encoding else [])
        ended += self._advance() if self._waiting else []
        ended += self._settle(self._decoder.finish())
        return ended + ([self.current] if self.current else [])

    def _on_grid(self, image: NDArray[Any]) -> list[Frame]:
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8:
            raise ActlineError(
                f"Got {image.dtype} in the shape {image.shape}. Push one vector of features, or one uint8 RGB picture."
            )
        encoder = self._segmenter.encoder
        if self._fps is None:
            raise ActlineError("Say how many pictures come a second: `segmenter.stream(fps=30)`.")
        start, end = (to_seconds(self._images + i, self._fps) for i in (0, 1))
        self._images += 1
        repeats = to_frame(end, self._rate or encoder.rate) - to_frame(start, self._rate or encoder.rate)
        scale = min(1, (encoder.short_side or np.inf) / min(image.shape[:2]))
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return [Frame(start, np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY) if encoder.grey else small))] * repeats

    def _take(self, vectors: Sequence[NDArray[np.floating]]) -> list[Segment]:
        ended = []
        for vector in vectors:
            check_values(vector[None], f"Frame {self._frames} of the stream", self._segmenter.width)
            self._waiting.append(vector)
            self._frames += 1
            if len(self._waiting) == self._model.rows.stride:
                ended += self._advance()
        return ended

    @torch.inference_mode()
    def _advance(self) -> list[Segment]:
        (row,) = self._model.rows.of(np.stack(self._waiting))
        self._waiting = []
        log_probabilities = self._model(row, self._past).cpu().numpy()
        self._unsettled.extend(log_probabilities)
        return self._settle(self._decoder.push(log_probabilities))

    def _settle(self, labels: list[int]) -> list[Segment]:
        ended = []
        for label in labels:
            if label != self._label:
                ended += [self.current] if self.current else []
                self._label, self._start, self._belief = label, self._rows, 0.0
            self._belief += float(np.exp(self._unsettled.popleft()[label]))
            self._rows += 1
        return ended
