"""How often and for how long each action happens."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from actline.core.timeline import Segment, Timeline
from actline.formats.tables.writing import table_bytes
from actline.metrics.summary import summarise_timelines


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
    """Returns `predict`'s brief table, with a row for each video and action."""
    table = summarise_timelines(timelines).table
    kept: list[str] = [name for name in ("video", "label", "track", "subject", "count") if name in table.columns]
    kept += [name for name in table.columns if name.startswith(("total_", "mean_"))]
    used = {label for timeline in timelines for label in timeline.labels}
    return table_bytes(kept, ([row[name] for name in kept] for row in table.records() if row["label"] in used), suffix)
