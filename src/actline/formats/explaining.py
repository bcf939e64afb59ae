"""Telling how files were read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from actline.formats.tables.reading import Table

_readings: ContextVar[list[dict[str, Any]] | None] = ContextVar("readings", default=None)


@contextmanager
def explaining() -> Iterator[list[dict[str, Any]]]:
    """Yields a list that gets an entry for each annotation file that is read."""
    readings: list[dict[str, Any]] = []
    token = _readings.set(readings)
    try:
        yield readings
    finally:
        _readings.reset(token)


def begin_explaining(file: str) -> None:
    if (readings := _readings.get()) is not None:
        readings.append({"file": file})


def explain(**facts: Any) -> None:
    """Adds to the entry of the file that is being read."""
    if readings := _readings.get():
        readings[-1].update(facts)


def explain_columns(table: Table, used: Iterable[str]) -> None:
    """Says which header was taken for what."""
    roles = {name: table.headers[name] for name in used if name in table.headers}
    explain(columns=roles, other_columns=[header for name, header in table.headers.items() if name not in roles])
