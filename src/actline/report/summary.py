"""How often and for how long each action happens."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from actline.core.errors import ActlineError
from actline.core.timeline import Segment, Timeline
from actline.formats.tables.writing import table_bytes


@dataclass
class Spent:
    """A label's segments, and their time in their timeline's unit."""

    segments: int = 0
    time: float = 0


def time_spent(segments: Iterable[Segment]) -> dict[str, Spent]:
    """Returns the totals by label, in order. Any other label gives zeros."""
    spent: dict[str, Spent] = defaultdict(Spent)
    for segment in sorted(segments, key=lambda segment: segment.label):
        spent[segment.label].segments += 1
        spent[segment.label].time += segment.duration
    return spent


def summary_table(timelines: Sequence[Timeline], suffix: str) -> bytes:
    """Returns a table with a row for each video and action. An action that a video lacks gets a count of 0."""
    if len(units := {timeline.unit for timeline in timelines}) > 1:
        raise ActlineError("The summary would mix seconds and frames. Pass --fps.")
    unit = "frames" if "frames" in units else "s"
    actions = sorted({(s.label, s.track) for timeline in timelines for s in timeline})
    tracks = {track for _, track in actions}
    rows = []
    for timeline in timelines:
        spent = {track: time_spent(timeline.only(track)) for track in tracks}
        for label, track in actions:
            own = spent[track][label]
            mean = round(own.time / own.segments, 3) if own.segments else None
            rows.append([timeline.video, label, *[track] * any(tracks), own.segments, round(own.time, 3), mean])
    header = ["video", "label", *["track"] * any(tracks), "count", f"total_{unit}", f"mean_{unit}"]
    return table_bytes(header, rows, suffix)
