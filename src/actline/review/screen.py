"""What the page shows of a recording: a file that the browser plays or, until there is one, a picture at a time."""

import threading
from collections.abc import Hashable
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from actline.core.errors import ActlineError
from actline.core.grid import Floats
from actline.review.jobs import Job, Jobs
from actline.review.media import frame_times, playable
from actline.review.recordings import Recordings
from actline.video.excerpt import Excerpter

_STILL_SIDE = 540


class Screen:
    def __init__(self, recordings: Recordings) -> None:
        self._recordings = recordings
        self._copies = Jobs(at_once=3)
        self._lock = threading.Lock()
        self._open: tuple[Hashable, Excerpter] | None = None
        self._stack = ExitStack()

    def close(self) -> None:
        self._copies.close()
        with self._lock:
            self._stack.close()

    def copy(self, name: str, *, convert: bool) -> Job:
        """Has a playable file made. A pose file needs none."""

        def prepare() -> Path | None:
            self._recordings.duration(name)
            return (
                None
                if self._recordings.are_poses
                else playable(self._recordings.files[name], convert=convert).absolute()
            )

        return self._copies.ask((self._recordings.version(name), convert), "Reading the video", prepare, wait_s=0.5)

    def times(self, name: str) -> Floats:
        """Returns the time at which each frame appears."""
        if self._recordings.are_poses:
            fps = self._recordings.fps or 1
            return (np.arange(round(self._recordings.duration(name) * fps)) / fps).round(6)
        return frame_times(self._recordings.files[name])

    def still(self, name: str, time_s: float) -> bytes:
        """Returns the frame that is on the screen at a time, as JPEG."""
        with self._lock:
            version = self._recordings.version(name)
            if self._open is None or self._open[0] != version:
                self._stack.close()
                self._open = version, self._stack.enter_context(Excerpter(self._recordings.files[name], _STILL_SIDE))
            frames = list(self._open[1].read(self._open[1].numbers(time_s, time_s)))
        if not frames:
            raise ActlineError(f"{name} has no frame there.")
        return cv2.imencode(".jpg", cv2.cvtColor(frames[0].image, cv2.COLOR_RGB2BGR))[1].tobytes()
