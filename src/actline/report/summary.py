"""How often and for how long each action happens in each video."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from actline.errors import ActlineError
from actline.files import PathLike, refuse_existing, would_change, write_bytes
from actline.formats.table import table_bytes
from actline.timeline import Timeline


class ActionSummary(NamedTuple):
    """One action on one track, in its timeline's unit."""

    label: str
    track: str
    segments: int
    total: float
    mean: float


def summarise(timeline: Timeline) -> list[ActionSummary]:
    """Returns the number, total and mean duration of each action's segments, by label."""
    durations = defaultdict(list)
    for segment in timeline:
        durations[segment.label, segment.track].append(segment.duration)
    return [ActionSummary(*key, len(d), sum(d), sum(d) / len(d)) for key, d in sorted(durations.items())]


def write_summary(path: PathLike, timelines: Sequence[Timeline], *, overwrite: bool = True) -> None:
    """Writes a row for each video and action, as CSV, TSV or xlsx. An action that a video lacks gets a count of 0."""
    if len(units := {timeline.unit for timeline in timelines}) > 1:
        raise ActlineError(f"{path} would mix seconds and frames. Pass --fps.")
    unit = "frames" if "frames" in units else "s"
    actions = sorted({(s.label, s.track) for timeline in timelines for s in timeline})
    tracked = any(track for _, track in actions)
    rows = []
    for timeline in timelines:
        found = {(a.label, a.track): [a.segments, round(a.total, 3), round(a.mean, 3)] for a in summarise(timeline)}
        rows += [[timeline.video, *key[: 1 + tracked], *found.get(key, [0, 0, None])] for key in actions]
    header = ["video", "label", *["track"] * tracked, "count", f"total_{unit}", f"mean_{unit}"]
    content = table_bytes(header, rows, Path(path).suffix.lower())
    if would_change(Path(path), content):
        refuse_existing(path, overwrite=overwrite)
    write_bytes(path, content)
