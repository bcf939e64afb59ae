"""Slow work in the background, with progress that a page can ask for."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

from actline.core.errors import ActlineError
from actline.core.progress import listening

log = logging.getLogger(__name__)

_PATIENCE_S = 10


class _Cancelled(BaseException):
    """Not an `Exception`, so that work which goes on past failures stops all the same."""


@dataclass
class Job:
    """A piece of work. `text` says what it is doing or how it ended; `share` is how far its current step is."""

    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    text: str = ""
    share: float | None = None
    result: Any = None
    _since: tuple[float, float] = (0, 0)  # when the current step was first heard of, and its share then
    _stop: threading.Event = field(default_factory=threading.Event)

    def status(self) -> dict[str, Any]:
        seconds = time.monotonic() - self._since[0]
        gained = (self.share or 0) - self._since[1]
        known = self.state == "running" and seconds > 2 and gained > 0
        left = round(seconds * (1 - (self.share or 0)) / gained) if known else None
        return {"state": self.state, "text": self.text, "share": self.share, "seconds_left": left}

    def cancel(self) -> None:
        """Stops the work when it next reports progress."""
        self._stop.set()

    def run(self, work: Callable[[], Any]) -> None:
        try:
            with listening(self._report):
                self.result = work()
            self.text = self.result if isinstance(self.result, str) else ""
            self.state = "done"
        except _Cancelled:
            self.state = "cancelled"
        except (ActlineError, OSError) as error:
            self.text = str(error)
            self.state = "failed"
        except Exception as error:  # the page must not wait for ever
            log.exception("%s failed.", self.text)
            self.text = f"{type(error).__name__}: {error}"
            self.state = "failed"

    def _report(self, description: str, done: float, total: float | None) -> None:
        if self._stop.is_set():
            raise _Cancelled
        share = min(done / total, 1) if total else None
        if description != self.text or (share or 0) < (self.share or 0):
            self._since = time.monotonic(), share or 0
        self.text = description
        self.share = share


class Jobs:
    """Runs each job once, a few at a time.

    Nothing is queued. A page asks again and again for what it is waiting for, so work on a video that was only
    passed through never starts.
    """

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._jobs: dict[Hashable, Job] = {}
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()

    def ask(self, key: Hashable, text: str, work: Callable[[], Any], wait_s: float = 0) -> Job:
        """Returns the job with this key. If there is none and there is room, starts it and waits a little for it."""
        with self._lock:
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            if key in self._jobs or len(self._threads) >= self._at_once:
                return self._jobs.get(key) or Job(text="Waiting for another video")
            job = self._jobs[key] = Job("running", text)
            thread = threading.Thread(target=job.run, args=(work,), daemon=True)
            self._threads.append(thread)
            thread.start()
        thread.join(wait_s)
        return job

    def close(self) -> None:
        """Cancels everything, and gives it time to remove its unfinished files."""
        with self._lock:
            self._at_once = 0
        for job in self._jobs.values():
            job.cancel()
        for thread in self._threads:
            thread.join(_PATIENCE_S)
