"""Which labels exclude each other. Such a set is learned by one head, and scored as one sequence."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from actline.core.timeline import Segment, Timeline

# An overlap of up to two frames is a slip of the hand. Where frames are short or unknown, so is one of this long.
_SLIP_FRAMES, _SLIP_S = 2.5, 0.15


class LabelSet(NamedTuple):
    """Actions on one track, of which one holds at a time."""

    track: str
    labels: list[str]


def exclusive_sets(timelines: Iterable[Timeline], fps: float | None = None) -> list[LabelSet]:
    """Parts each track's actions into as few sets as keep those apart that overlap by more than a slip.

    An action that fits several sets joins the one whose actions it most often follows or precedes.
    """
    tracks = _relations(timelines, fps)
    return [LabelSet(track, labels) for track in sorted(tracks) for labels in tracks[track].sets()]


def overlapping_labels(timelines: Iterable[Timeline], fps: float | None = None) -> set[tuple[str, str, str]]:
    """Returns a track and two of its labels, either way round, for each pair that overlaps by more than a slip."""
    tracks = _relations(timelines, fps).items()
    return {(track, one, other) for track, own in tracks for one, others in own.overlapping.items() for other in others}


def _relations(timelines: Iterable[Timeline], fps: float | None) -> dict[str, "_Relations"]:
    tracks: dict[str, _Relations] = defaultdict(_Relations)
    for timeline in timelines:
        slip = _SLIP_FRAMES if timeline.unit == "frames" else max(_SLIP_S, _SLIP_FRAMES / (fps or math.inf))
        lanes = defaultdict(list)
        for segment in (s for s in timeline if s.is_action):
            lanes[segment.subject, segment.track].append(segment)
        for (_, track), segments in lanes.items():
            tracks[track].add(segments, slip)
    return tracks


class _Relations:
    def __init__(self) -> None:
        self._time: dict[str, float] = defaultdict(float)
        self.overlapping: dict[str, set[str]] = defaultdict(set)
        self._touching: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, segments: Sequence[Segment], slip: float) -> None:
        """Takes one subject's segments in time order."""
        ends: dict[str, float] = {}
        for segment in segments:
            label = segment.label
            self._time[label] += segment.duration
            ends = {other: end for other, end in ends.items() if end >= segment.start - slip}
            for other, end in ends.items():
                if other != label and min(end, segment.end) - segment.start > slip:
                    self.overlapping[label].add(other)
                    self.overlapping[other].add(label)
                elif end <= segment.start + slip:
                    self._touching[label][other] += 1
                    self._touching[other][label] += 1
            ends[label] = max(segment.end, ends.get(label, 0))

    def sets(self) -> list[list[str]]:
        sets: list[list[str]] = []
        for label in sorted(self._time, key=lambda label: (-len(self.overlapping[label]), -self._time[label], label)):
            fitting = [labels for labels in sets if self.overlapping[label].isdisjoint(labels)]
            if fitting:
                max(fitting, key=lambda labels: (self._touches(label, labels), self._time_of(labels))).append(label)
            else:
                sets.append([label])
        return [sorted(labels) for labels in sorted(sets, key=self._time_of, reverse=True)]

    def _touches(self, label: str, labels: Sequence[str]) -> int:
        return sum(self._touching[label][other] for other in labels)

    def _time_of(self, labels: Sequence[str]) -> float:
        return sum(self._time[label] for label in labels)
