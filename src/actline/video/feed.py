"""A camera or a stream that may stall, break off and come back."""

import itertools
import logging
import queue
import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from actline.core.errors import ActlineError
from actline.video.container import BrokenOff, public_name
from actline.video.reader import Form, Frame, VideoReader

log = logging.getLogger(__name__)

# A picture that has been on the screen for longer shows the past, and not a person who keeps still.
_STALE_S = 2
_RETRY_S, _POLL_S = 1, 0.2
_WAITING_FRAMES = 64

Seen = tuple[int, dict[Form, Frame]]


class Feed:
    """Yields each row of a time grid that was seen, as its number and its frame, and None when sight is lost.

    Rows count from the first frame. Across a lost connection they count by the computer's clock. A thread does the
    reading, so that Ctrl-C never waits for the network.

    Args:
        source: A camera's number, `video=NAME` on Windows, a stream's address, or a file.
        rate: Rows a second.
        forms: As for `VideoReader.in_forms`.
        reconnect_s: How long to try for a source that has gone. With 0, one that closes in good order has just ended.

    Raises:
        ActlineError: If the source cannot be opened at first, or does not come back in time.
    """

    def __init__(self, source: str, *, rate: float, forms: Collection[Form], reconnect_s: float) -> None:
        address, device = _camera(source)
        self._reader = VideoReader(address, rate=rate, live=True, container_format=device)
        self._name = public_name(source)
        self._rate = rate
        self._reconnect_s = reconnect_s
        # A stretch that was seen may begin on any row, so every row has every form.
        self._forms = {form: form._replace(every=1) for form in forms}
        self._is_file = Path(source).is_file()
        self._stopped = threading.Event()
        self._rows = 0
        self._lost = False
        self._last_arrival = time.monotonic()

    @property
    def rows_until_now(self) -> int:
        """The rows that have been seen or missed so far."""
        return self._rows + round((time.monotonic() - self._last_arrival) * self._rate)

    def __iter__(self) -> Iterator[Seen | None]:
        waiting: queue.Queue[Seen | Exception | None] = queue.Queue(_WAITING_FRAMES)
        threading.Thread(target=self._fill, args=(waiting,), daemon=True).start()
        try:
            while not self._stopped.is_set():
                try:
                    item = waiting.get(timeout=_POLL_S)  # on Windows, a wait without a timeout doesn't see Ctrl-C
                except queue.Empty:
                    continue
                if isinstance(item, StopIteration):
                    return
                if isinstance(item, Exception):
                    raise item
                yield item
        finally:
            self.stop()

    def stop(self) -> None:
        self._stopped.set()

    def _fill(self, waiting: "queue.Queue[Seen | Exception | None]") -> None:
        def put(item: Seen | Exception | None) -> bool:
            while not self._stopped.is_set():
                with suppress(queue.Full):
                    waiting.put(item, timeout=_POLL_S)
                    return True
            return False

        try:
            all(map(put, itertools.chain(self._connections(), [StopIteration()])))
        except Exception as error:
            put(error)

    def _connections(self) -> Iterator[Seen | None]:
        lost_at = 0.0
        while not self._stopped.is_set():
            try:
                yield from self._connection()
                if self._reader.has_end or not self._reconnect_s:
                    return
                reason = "it closed the connection"
            except ActlineError as error:
                if not self._rows and not isinstance(error, BrokenOff):
                    raise
                reason = str(error)
            if self._reader.has_end:
                raise ActlineError(f"{self._name} broke off at {self._rows / self._rate:.1f} s ({reason}).")
            if not self._lost:
                self._lost = True
                lost_at = time.monotonic()
                log.warning("Lost %s at %.1f s (%s). Reconnecting.", self._name, self._rows / self._rate, reason)
                yield None
            if time.monotonic() - lost_at >= self._reconnect_s:
                raise ActlineError(
                    f"{self._name} did not come back within {self._reconnect_s:g} s, so monitoring has stopped. "
                    "Check the source, or wait longer with --reconnect SECONDS."
                )
            self._stopped.wait(_RETRY_S)

    def _connection(self) -> Iterator[Seen | None]:
        first_row = 0
        for row, frames in enumerate(self._reader.in_forms(set(self._forms.values()))):
            if row == 0 and self._rows:
                first_row = max(self.rows_until_now, self._rows + 1)
            self._lost = False
            self._rows = first_row + row + 1
            self._last_arrival = time.monotonic()
            is_stale = not self._is_file and row / self._rate - next(iter(frames.values())).time_s > _STALE_S
            yield (
                None
                if is_stale
                else (first_row + row, {form: frames[every_row] for form, every_row in self._forms.items()})
            )


def _camera(source: str) -> tuple[str, str | None]:
    """Returns FFmpeg's address and input device for a camera; anything else is an address already."""
    if source.startswith("video="):
        return source, "dshow"
    if not source.isdigit() and not source.startswith("/dev/video"):
        return source, None
    if sys.platform == "win32":
        raise ActlineError('On Windows, give a camera by its name, such as "video=Integrated Camera".')
    if sys.platform == "darwin":
        return source, "avfoundation"
    return f"/dev/video{source.removeprefix('/dev/video')}", "v4l2"
