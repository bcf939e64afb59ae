"""Telling what became of each segment of a file, so that only the edits are written into it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from actline.core.timeline import Segment, Timeline

_FARTHEST_MOVE_S = 5

EditsOf = Callable[[str], Timeline | None]
"""Returns the present labels of the video that a file names, or None if they are as they were."""


class Changes(NamedTuple):
    """What the old segment in each place has become, or None if it is gone; and the segments that are new."""

    altered: dict[int, Segment | None]
    added: list[Segment]


def changes_between(old: Sequence[Segment], new: Iterable[Segment]) -> Changes:
    """A segment that is not there as it was has become the new one of its lane that is most like it."""
    waiting = defaultdict(list)
    for segment in new:
        waiting[_key(segment)].append(segment)
    gone = [place for place, segment in enumerate(old) if not (waiting[_key(segment)] and waiting[_key(segment)].pop())]
    fresh = [segment for own in waiting.values() for segment in own]
    pairs = ((_likeness(old[place], segment), place, number) for place in gone for number, segment in enumerate(fresh))
    altered: dict[int, Segment | None] = dict.fromkeys(gone)
    taken = set()
    for _, place, number in sorted((pair for pair in pairs if pair[0] > 0), reverse=True):
        if altered[place] is None and number not in taken:
            altered[place] = fresh[number]
            taken.add(number)
    return Changes(altered, [segment for number, segment in enumerate(fresh) if number not in taken])


def _key(segment: Segment) -> tuple[object, ...]:
    return round(segment.start, 3), round(segment.end, 3), segment.label, segment.track, segment.subject


def _likeness(old: Segment, new: Segment) -> float:
    if (old.track, old.subject) != (new.track, new.subject):
        return 0
    shared = min(old.end, new.end) - max(old.start, new.start)
    whole = max(old.end, new.end) - min(old.start, new.start)
    overlap = shared / whole if shared > 0 else float(_key(old)[:2] == _key(new)[:2])
    if old.label != new.label:
        return overlap if overlap > 0.5 else 0
    if overlap:
        return 1 + overlap
    has_moved = bool(old.duration) == bool(new.duration) and -shared < _FARTHEST_MOVE_S
    return 1 / (2 - shared) if has_moved else 0
