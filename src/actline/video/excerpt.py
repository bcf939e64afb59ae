"""Reading chosen runs of a video's frames, by their numbers."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from typing import Self

import av
import numpy as np

from actline.core.grid import EPSILON, Pixels
from actline.video.container import open_video, origin
from actline.video.facts import frame_edges
from actline.video.reader import Form, Frame, VideoReader

# Only these containers, and AVI whose frames are stored in order, have timestamps that can be trusted after a jump.
_SEEKABLE = {"mp4", "matroska"}
# A jump lands on a keyframe whose first followers may need the one before, so it aims this much earlier.
_RUN_UP_S = 1


class Excerpter:
    """Goes forward through a video, and jumps or starts again where it must. Use it as a context manager."""

    def __init__(self, path: Path, short_side: int | None = None) -> None:
        self.edges = frame_edges(path)
        self._path = path
        self._form = Form(short_side)
        self._reader = VideoReader(path)
        self._frames = self._from(0)
        self._following = 0
        self._can_jump = False

    def __enter__(self) -> Self:
        with open_video(self._path) as (container, stream):
            is_in_order = container.format.name == "avi" and not stream.codec_context.has_b_frames
            self._can_jump = is_in_order or not _SEEKABLE.isdisjoint(container.format.name.split(","))
        return self

    def __exit__(self, *_: object) -> None:
        self._frames.close()

    def numbers(self, start_s: float, end_s: float) -> range:
        """Returns the frames whose middles are between two times; at least the one that is on the screen then."""
        middles = (self.edges[:-1] + self.edges[1:]) / 2
        first, stop = np.searchsorted(middles, [start_s - EPSILON, end_s - EPSILON]).tolist()
        shown = int(np.searchsorted(self.edges[1:-1], start_s + EPSILON))
        return range(first, stop) or range(shown, shown + 1)

    def read(self, numbers: range) -> Iterator[Frame]:
        """Yields those frames, on a clock that starts with the first."""
        is_far = self.edges[numbers.start] - self.edges[self._following] > 3 * _RUN_UP_S
        if numbers.start < self._following or (is_far and self._can_jump):
            self._frames.close()
            self._frames = self._from(numbers.start)
        for number, picture in self._frames:
            self._following = number + 1
            if number in numbers:
                yield Frame(float(self.edges[number] - self.edges[numbers.start]), picture())
            if self._following >= numbers.stop:
                return

    def _from(self, number: int) -> Generator[tuple[int, Callable[[], Pixels]], None, None]:
        with open_video(self._path) as (container, stream):
            stream.codec_context.thread_type = "AUTO"
            if self._can_jump and self.edges[number] > _RUN_UP_S:
                container.seek(round((self.edges[number] - _RUN_UP_S + origin(container)) * av.time_base))
            for start, _, frame in self._reader.spans(container, stream):
                found = int(np.searchsorted(self.edges[1:-1], start + 1e-4))
                yield found, partial(self._reader.picture, frame, stream, self._form)
