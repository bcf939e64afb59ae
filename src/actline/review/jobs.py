"""Slow work in the background, with progress that a page can ask for."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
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
    notices: list[str] = field(default_factory=list)
    _since: tuple[float, float] = (0, 0)  # when the current step was first heard of, and its share then
    _stop: threading.Event = field(default_factory=threading.Event)

    def status(self) -> dict[str, Any]:
        seconds = time.monotonic() - self._since[0]
        gained = (self.share or 0) - self._since[1]
        known = self.state == "running" and seconds > 2 and gained > 0
        left = round(seconds * (1 - (self.share or 0)) / gained) if known else None
        return {
            "state": self.state,
            "text": self.text,
            "share": self.share,
            "seconds_left": left,
            "notices": self.notices,
        }

    def cancel(self) -> None:
        """Stops the work when it next reports progress."""
        self._stop.set()

    def run(self, work: Callable[[], Any], ending: Callable[["Job"], object]) -> None:
        """Does the work. `ending` hears how it ended before anybody else can."""
        try:
            with listening(self._report), noticing(self.notices):
                self.result = work()
            ended = Job("done", self.result if isinstance(self.result, str) else "")
        except _Cancelled:
            ended = Job("cancelled", "It was cancelled, and nothing has changed.")
        except (ActlineError, OSError) as error:
            ended = Job("failed", str(error))
        except Exception as error:  # the page must not wait for ever
            log.exception("%s failed.", self.text)
            ended = Job("failed", f"{type(error).__name__}: {error}")
        with suppress(OSError):
            ending(replace(ended, notices=self.notices))
        self.text = ended.text
        self.share = None
        self.state = ended.state

    def _report(self, description: str, done: float, total: float | None) -> None:
        if self._stop.is_set():
            raise _Cancelled
        share = min(done / total, 1) if total else None
        if description != self.text or (share or 0) < (self.share or 0):
            self._since = time.monotonic(), share or 0
        self.text = description
        self.share = share


@contextmanager
def noticing(notices: list[str]) -> Iterator[None]:
    """Adds this thread's warnings to a list, so that the page can show them."""
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread and record.getMessage() not in notices:
                notices.append(record.getMessage())

    logging.getLogger("actline").addHandler(collector := Collector(logging.WARNING))
    try:
        yield
    finally:
        logging.getLogger("actline").removeHandler(collector)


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

    def ask(
        self, key: Hashable, text: str, work: Callable[[], Any], wait_s: float = 0, ending: Callable[[Job], object] = id
    ) -> Job:
        """Returns the job with this key. If there is none and there is room, starts it and waits a little for it."""
        with self._lock:
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            if key in self._jobs or len(self._threads) >= self._at_once:
                return self._jobs.get(key) or Job(text="Waiting for another video")
            job = self._jobs[key] = Job("running", text)
            thread = threading.Thread(target=job.run, args=(work, ending), daemon=True)
            self._threads.append(thread)
            thread.start()
        thread.join(wait_s)
        return job

    def find(self, key: Hashable) -> Job | None:
        return self._jobs.get(key)

    def forget(self) -> None:
        """Lets finished jobs be done again."""
        with self._lock:
            self._jobs = {key: job for key, job in self._jobs.items() if job.state == "running"}

    def close(self) -> None:
        """Cancels everything, and gives it time to remove its unfinished files."""
        with self._lock:
            self._at_once = 0
        for job in list(self._jobs.values()):
            job.cancel()
        for thread in self._threads:
            thread.join(_PATIENCE_S)
