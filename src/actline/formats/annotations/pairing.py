"""Making segments of the marks at which states start and stop."""

import logging
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from actline.core.errors import ActlineError
from actline.core.names import spelling_key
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
            self._refuse_a_stray_stop(event)
            log.warning(
                "%s: '%s' stops here, but its start is not in the file. It is left out.", event.origin, event.label
            )
        else:
            self.running[key] = event, row

    def _refuse_a_stray_stop(self, stop: Segment) -> None:
        """Only a state's first mark can be a stop because the export begins within it."""
        earlier = [*self.segments, *(start for start, _ in self.running.values())]
        for other in (
            s for s in earlier if (s.subject, spelling_key(s.label)) == (stop.subject, spelling_key(stop.label))
        ):
            if dict(other.notes).get("modifiers") == dict(stop.notes).get("modifiers"):
                raise ActlineError(
                    f"{stop.origin}: '{stop.label}' stops without a start. Add it, or check the spelling."
                )

    def leave_out_the_running(self) -> None:
        """An export of a time interval may cut states off."""
        for start, _ in self.running.values():
            log.warning(
                "%s: '%s' starts here, but its stop is not in the file. It is left out.", start.origin, start.label
            )
