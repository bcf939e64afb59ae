"""A camera or a stream to segments, as they happen."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from actline.core.errors import ActlineError
from actline.core.grid import to_frame, to_seconds
from actline.core.labels import UNLABELLED
from actline.core.timeline import MODEL_SOURCE, Segment
from actline.segmentation.segmenter import Segmenter
from actline.segmentation.stream import Stream
from actline.segmentation.tuning import Tuning
from actline.video.feed import Feed

log = logging.getLogger(__name__)


class Monitor:
    """Segments each stretch that was seen as a video of its own, and marks the time between them."""

    def __init__(self, segmenter: Segmenter, tuning: Tuning) -> None:
        self._views = segmenter.inputs.live_views
        self._rate = self._views.rate
        self._start = partial(segmenter.stream, **tuning.given())
        self._stream: Stream | None = self._start()
        self._first_row = self._next_row = 0

    def watch(self, source: str, reconnect_s: float) -> Iterator[Segment]:
        failure = None
        feed = Feed(source, rate=self._rate, forms=self._views.forms, reconnect_s=reconnect_s)
        try:
            with _stopping_at_ctrl_c(feed):
                yield from self._follow(feed)
        except ActlineError as error:
            failure = error
        yield from self._gap_until(feed.rows_until_now) if self._stream is None else self._finish()
        if failure:
            raise failure

    def _follow(self, feed: Feed) -> Iterator[Segment]:
        for seen in feed:
            if seen is None:
                yield from self._finish()
                continue
            row, frames = seen
            if self._stream is None:
                yield from self._gap_until(row)
                self._stream = self._start()
                self._first_row = row
            self._next_row = row + 1
            yield from self._shifted(self._stream.push_forms(frames))

    def _finish(self) -> list[Segment]:
        stream = self._stream
        self._stream = None
        return self._shifted(stream.finish()) if stream else []

    def _gap_until(self, row: int) -> list[Segment]:
        if row <= self._next_row:
            return []
        start = self._seconds(self._next_row)
        end = self._seconds(row)
        log.warning("The time from %.1f s to %.1f s was not seen, and is marked %s.", start, end, UNLABELLED)
        return [Segment(start, end, UNLABELLED, source=MODEL_SOURCE)]

    def _shifted(self, segments: list[Segment]) -> list[Segment]:
        def shift(time_s: float) -> float:
            return self._seconds(self._first_row + to_frame(time_s, self._rate))

        return [replace(segment, start=shift(segment.start), end=shift(segment.end)) for segment in segments]

    def _seconds(self, row: int) -> float:
        return round(to_seconds(row, self._rate), 6)


@contextmanager
def _stopping_at_ctrl_c(feed: Feed) -> Iterator[None]:
    """Ends the feed between two frames, wherever the first Ctrl-C falls. A program's own handler is left alone."""
    usual = signal.default_int_handler

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        feed.stop()

    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGINT) is usual:
        signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is stop and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, usual)
