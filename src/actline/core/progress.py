"""Progress with time left, on standard error.

Notices go through `logging`: `warning` for what was done to the user's data, `info` for what is going on.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import TypeVar

from rich.console import Console

T = TypeVar("T")
Listener = Callable[[str, float, float | None], None]
Advance = Callable[[float], None]

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_LOG_EVERY_S = 15


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Sends this thread's progress to `listener(description, done, total)` instead of the terminal."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Advance]:
    """Yields a function to call with each amount of work done: a bar on a terminal, a line now and then in a log."""
    listener = _listener.get()
    if listener is None and console.is_terminal:
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
        # Rich stacks a bar that starts inside another beneath it.
        with Progress(*columns, TimeRemainingColumn(), console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(description, total=total)
            yield lambda amount: bar.advance(task, amount)
        return

    report = listener or _log_lines()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done
        done += amount
        report(description, done, total)

    yield advance


def with_progress(items: Iterable[T], description: str, total: float | None) -> Iterator[T]:
    """Yields the items, showing how many are done."""
    with progress(description, total) as advance:
        for item in items:
            yield item
            advance(1)


def _log_lines() -> Listener:
    started = printed = time.monotonic()
    shown = 0.0

    def report(description: str, done: float, total: float | None) -> None:
        nonlocal printed, shown
        now = time.monotonic()
        if now - printed >= _LOG_EVERY_S and total and done > shown:
            printed, shown = now, done
            left = timedelta(seconds=round((now - started) * max(total - done, 0) / done))
            console.print(f"{description}: {min(done / total, 1):.0%}, {left} left")

    return report
