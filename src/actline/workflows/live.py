"""A camera or a stream to segments, as they happen."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from actline.errors import ActlineError
from actline.files import PathLike, refuse_existing
from actline.formats.writing import writer_for
from actline.segmentation.segmenter import Segmenter
from actline.segmentation.stream import Stream
from actline.timeline import MODEL_SOURCE, UNLABELLED, Segment, Timeline, to_frame, to_seconds
from actline.video.feed import Feed
from actline.workflows.options import PredictOptions
from actline.workflows.predict import write_timeline

log = logging.getLogger(__name__)


def predict_live(model: PathLike, source: PathLike, out: PathLike | None = None, **settings: Any) -> Iterator[Segment]:
    """Yields each segment when it has ended, until a file ends or Ctrl-C is pressed.

    A source that stalls or breaks off is opened again. The time in between is a segment labelled `unlabelled`.

    Args:
        model: The folder of a causal model.
        source: A camera's number, `video=NAME` on Windows, a stream's address, or a file.
        out: A folder in which to keep the timeline so far, under a file's name or as `live`.
        **settings: `device`, `format`, `fps`, `overwrite` and `reconnect`, as for `actline predict`.

    Raises:
        ActlineError: After the last segment, if the source does not come back.
    """
    options = PredictOptions.of(settings)
    if unusable := sorted(set(options.given()) - {"device", "format", "fps", "overwrite", "reconnect"}):
        raise ActlineError(f"--live cannot be used with {', '.join(unusable)}. Predict a recording for that.")
    segmenter = Segmenter.load(model, device=options.device)
    name = Path(source).stem if Path(source).is_file() else "live"
    path = None if out is None else Path(out, name + writer_for(out, options.format).suffix)
    if path:
        refuse_existing(path, overwrite=options.overwrite)
    kept: list[Segment] = []
    for segment in _Monitor(segmenter).watch(str(source), options.reconnect):
        if path:
            kept.append(segment)
            fps = options.fps or segmenter.rate
            write_timeline(Timeline(kept, name), path, options.format, fps, overwrite=True)
        yield segment


class _Monitor:
    """Segments each stretch that was seen as a video of its own, and marks the time between them."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter, self._encoder = segmenter, segmenter.encoder
        self._rate = segmenter.rate or self._encoder.rate
        self._stream: Stream | None = segmenter.stream()
        self._first_row = self._next_row = 0

    def watch(self, source: str, reconnect_s: float) -> Iterator[Segment]:
        encoder, failure = self._encoder, None
        feed = Feed(source, rate=self._rate, short_side=encoder.short_side, grey=encoder.grey, reconnect_s=reconnect_s)
        try:
            for seen in feed:
                if seen is None:
                    yield from self._finish()
                    continue
                row, frame = seen
                if self._stream is None:
                    yield from self._gap_until(row)
                    self._stream, self._first_row = self._segmenter.stream(), row
                self._next_row = row + 1
                yield from self._shifted(self._stream.push(frame))
        except KeyboardInterrupt:
            pass
        except ActlineError as error:
            failure = error
        yield from self._gap_until(feed.rows_until_now) if self._stream is None else self._finish()
        if failure:
            raise failure

    def _finish(self) -> list[Segment]:
        stream, self._stream = self._stream, None
        return self._shifted(stream.finish()) if stream else []

    def _gap_until(self, row: int) -> list[Segment]:
        if row <= self._next_row:
            return []
        start, end = self._seconds(self._next_row), self._seconds(row)
        log.warning("The time from %.1f s to %.1f s was not seen, and is marked %s.", start, end, UNLABELLED)
        return [Segment(start, end, UNLABELLED, source=MODEL_SOURCE)]

    def _shifted(self, segments: list[Segment]) -> list[Segment]:
        def shift(time_s: float) -> float:
            return self._seconds(self._first_row + to_frame(time_s, self._rate))

        return [replace(segment, start=shift(segment.start), end=shift(segment.end)) for segment in segments]

    def _seconds(self, row: int) -> float:
        return round(to_seconds(row, self._rate), 6)
