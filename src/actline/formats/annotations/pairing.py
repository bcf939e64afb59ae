"""Making segments of the marks at which states start and stop."""

import logging
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from actline.core.errors import ActlineError
from actline.core.timeline import Segment

log = logging.getLogger(__name__)


@dataclass
class Pairing:
    """Takes one recording's events in time order.

    Attributes:
        rows: For each segment, the places of its events in the file.
        running: The start of each state that has not stopped, with its place.
    """

    segments: list[Segment] = field(default_factory=list, kw_only=True)
    rows: list[tuple[int, ...]] = field(default_factory=list, kw_only=True)
    running: dict[Hashable, tuple[Segment, int]] = field(default_factory=dict, kw_only=True)

    def add(self, segment: Segment, *rows: int) -> None:
        self.segments.append(segment)
        self.rows.append(rows)

    def mark(self, event: Segment, modifiers: str, row: int, status: str = "") -> None:
        """Starts or stops a state. Without a `status`, START or STOP, marks take turns."""
        key = event.subject, event.label, modifiers
        if key in self.running and status == "START":
            raise ActlineError(f"{event.origin}: '{event.label}' starts again before it has stopped. Add its stop.")
        if key in self.running:
            start, first_row = self.running.pop(key)
            self.add(replace(start, end=event.start), first_row, row)
        elif status == "STOP":
            log.warning(
                "%s: '%s' stops here, but its start is not in the file. It is left out.", event.origin, event.label
            )
        else:
            self.running[key] = event, row

    def leave_out_the_running(self) -> None:
        """An export of a time interval may cut states off."""
        for start, _ in self.running.values():
            log.warning(
                "%s: '%s' starts here, but its stop is not in the file. It is left out.", start.origin, start.label
            )
