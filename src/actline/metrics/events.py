"""One action's time and events in the truth and in a prediction: what was found, missed and falsely raised."""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from actline.core.grid import EPSILON
from actline.core.timeline import Segment

DEFAULT_TOLERANCE_S = 1.0


class Mistake(NamedTuple):
    """A true event that was missed, or a predicted one that is a false alarm."""

    kind: Literal["missed", "false alarm"]
    video: str
    segment: Segment


@dataclass
class ActionCounts:
    """What some videos add to an action's scores. Times are in the timelines' unit.

    Attributes:
        watched: The time in which it could have happened, over all subjects.
        shared: The time in which both sides have it.
        found: True events that a predicted one meets.
        onset_errors: For each of those, how much later the first such prediction starts.
    """

    watched: float = 0
    true: float = 0
    predicted: float = 0
    shared: float = 0
    found: int = 0
    onset_errors: list[float] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)

    def add(self, other: "ActionCounts") -> None:
        self.watched += other.watched
        self.true += other.true
        self.predicted += other.predicted
        self.shared += other.shared
        self.found += other.found
        self.onset_errors += other.onset_errors
        self.mistakes += other.mistakes


def count_action(
    true: Sequence[Segment], predicted: Sequence[Segment], video: str, watched: float, tolerance: float
) -> ActionCounts:
    """Takes one action's events of one subject, in time order; on each side, no two overlap.

    Two spans meet if they overlap at all. A point meets whatever is within the tolerance, but only one other point.
    """
    counts = ActionCounts(watched, sum(s.duration for s in true), sum(s.duration for s in predicted))
    starts = [s.start for s in predicted]
    ends = list(itertools.accumulate((s.end for s in predicted), max))
    used: set[int] = set()
    for event in true:
        near = range(
            bisect_left(ends, event.start - tolerance - EPSILON), bisect_right(starts, event.end + tolerance + EPSILON)
        )
        met = [place for place in near if _meet(event, predicted[place], tolerance)]
        if not event.duration:
            spans = [place for place in met if predicted[place].duration]
            met = spans or [place for place in met if place not in used][:1]
        used.update(met)
        counts.shared += sum(max(intersection(event, predicted[place]), 0) for place in met)
        if met:
            counts.found += 1
            counts.onset_errors.append(starts[met[0]] - event.start)
        else:
            counts.mistakes.append(Mistake("missed", video, event))
    counts.mistakes += [Mistake("false alarm", video, s) for place, s in enumerate(predicted) if place not in used]
    return counts


def intersection(a: Segment, b: Segment) -> float:
    """Returns the time that two segments share; below 0, how far apart they are."""
    return min(a.end, b.end) - max(a.start, b.start)


def _meet(a: Segment, b: Segment, tolerance: float) -> bool:
    return intersection(a, b) > (EPSILON if a.duration and b.duration else -tolerance - EPSILON)
