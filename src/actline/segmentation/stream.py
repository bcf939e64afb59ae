"""Segmenting a video while it is being filmed."""

import itertools
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from actline.core.errors import ActlineError
from actline.core.grid import Floats, to_frame, to_seconds
from actline.core.timeline import Segment
from actline.encoders.views import ViewsEncoding
from actline.formats.arrays import check_values
from actline.segmentation.bouts import Assembler
from actline.segmentation.heads import FrameSpan, Head, as_segment
from actline.segmentation.inputs import Inputs
from actline.segmentation.layers import Past
from actline.segmentation.model import Model
from actline.segmentation.tuning import Tuning, biases
from actline.video import Form, Frame


class _HeadStream:
    """Gives each of one head's rows as a piece of time, when its decoder has settled it."""

    def __init__(self, model: Model, head: int, bias: Sequence[float]) -> None:
        self._head = head
        self._bias = np.array(bias, np.float32)
        self._columns = model.columns[head]
        self._stride = model.rows.stride
        self._decoder = model.decoder(head)
        self._unsettled: deque[Floats] = deque()
        self._starts = itertools.count(0, self._stride)

    def push(self, log_probabilities: Floats) -> list[FrameSpan]:
        self._unsettled.extend(log_probabilities[:, self._columns])
        return self._settle(self._decoder.push(log_probabilities[:, self._columns] + self._bias))

    def finish(self) -> list[FrameSpan]:
        return self._settle(self._decoder.finish())

    def _settle(self, labels: list[int]) -> list[FrameSpan]:
        return [
            FrameSpan(start, start + self._stride, self._head, label, float(np.exp(self._unsettled.popleft()[label])))
            for label, start in zip(labels, self._starts, strict=False)
        ]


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

    def __init__(self, model: Model, heads: Sequence[Head], inputs: Inputs, fps: float | None, tuning: Tuning) -> None:
        if not model.recipe.causal:
            raise ActlineError("This model looks at later frames, so it cannot run live. Train one with --model live.")
        self._model = model
        self._heads = heads
        self._inputs = inputs
        self._fps = fps
        self._rate = inputs.rate or fps
        self._encoding: ViewsEncoding | None = None
        self._past = Past()
        rules = tuning.rules([label for head in heads for label in head.labels], self._rate)
        self._decoding = [_HeadStream(model, number, biases(head.labels, rules)) for number, head in enumerate(heads)]
        self._assembler = Assembler(heads, rules)
        self._waiting: list[Floats] = []
        self._last: list[Floats] = []
        self._rows = itertools.count()
        self._images = self._frames = 0
        self._finished = False

    @property
    def under_way(self) -> list[Segment]:
        """The segment that is under way in each head, as far as it is settled."""
        return self._named(self._assembler.under_way)

    @property
    def current(self) -> Segment | None:
        """The first of `under_way`."""
        return next(iter(self.under_way), None)

    def push(self, item: ArrayLike | Frame) -> list[Segment]:
        """Returns the segments that are now known to have ended.

        Args:
            item: A vector of features; a `(height, width, 3)` RGB picture, arriving at the stream's `fps`; or a
                `Frame` from a `VideoReader` with the model's rate.
        """
        if self._finished:
            raise ActlineError("This stream has finished. Start another with `segmenter.stream()`.")
        if not isinstance(item, Frame) and np.ndim(item) == 1:
            self._inputs.check_rate(self._fps, "The stream")
            return self._take([np.array(item)])
        frames = [item] if isinstance(item, Frame) else self._on_grid(np.asarray(item))
        rows = [{form: _in_form(frame, form) for form in self._inputs.live_views.forms} for frame in frames]
        return [segment for row in rows for segment in self.push_forms(row)]

    def push_forms(self, row: Mapping[Form, Frame]) -> list[Segment]:
        """Like `push`, for a row's frame in each form that the model's views want."""
        self._encoding = self._encoding or ViewsEncoding(self._inputs.live_views)
        return self._take(self._encoding.push([row]))

    def finish(self) -> list[Segment]:
        """Ends the stream, and returns the remaining segments."""
        if self._finished:
            return []
        self._finished = True
        ended = self._take(self._encoding.finish() if self._encoding else [])
        ended += self._advance(self._waiting) if self._waiting else []
        for _ in range(self._model.recipe.foresight if self._last else 0):
            ended += self._advance(self._last)
        ended += self._assembled(piece for head in self._decoding for piece in head.finish())
        return ended + self._named(self._assembler.finish())

    def _on_grid(self, image: NDArray[Any]) -> list[Frame]:
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8:
            raise ActlineError(
                f"Got {image.dtype} in the shape {image.shape}. Push one vector of features, or one uint8 RGB picture."
            )
        if self._fps is None:
            raise ActlineError("Say how many pictures come a second: `segmenter.stream(fps=30)`.")
        start, end = (to_seconds(self._images + i, self._fps) for i in (0, 1))
        self._images += 1
        rate = self._inputs.views.rate
        return [Frame(start, image)] * (to_frame(end, rate) - to_frame(start, rate))

    def _take(self, vectors: Sequence[NDArray[np.floating]]) -> list[Segment]:
        ended = []
        for vector in vectors:
            check_values(vector[None], f"Frame {self._frames} of the stream", self._inputs.width)
            self._waiting.append(vector)
            self._frames += 1
            if len(self._waiting) == self._model.rows.stride:
                ended += self._advance(self._waiting)
        return ended

    @torch.inference_mode()
    def _advance(self, row: list[Floats]) -> list[Segment]:
        frames = torch.from_numpy(np.stack(row, dtype=np.float32)).to(self._model.costs.device)
        self._last, self._waiting = row, []
        log_probabilities = self._model.of_frames(frames, self._past).cpu().numpy()
        if next(self._rows) < self._model.recipe.foresight:
            return []
        return self._assembled(piece for head in self._decoding for piece in head.push(log_probabilities))

    def _assembled(self, pieces: Iterable[FrameSpan]) -> list[Segment]:
        within = (piece._replace(end=min(piece.end, self._frames)) for piece in pieces)
        return self._named([span for piece in within for span in self._assembler.push(piece)])

    def _named(self, spans: list[FrameSpan]) -> list[Segment]:
        return [as_segment(self._model.trust.corrected(span), self._heads, self._rate) for span in spans]


def _in_form(frame: Frame, form: Form) -> Frame:
    scale = min(1, (form.short_side or np.inf) / min(frame.image.shape[:2]))
    small = cv2.resize(frame.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return Frame(frame.time_s, cv2.cvtColor(small, cv2.COLOR_RGB2GRAY) if form.grey and small.ndim == 3 else small)
