"""The segments of many timelines as arrays, in which every moment of every lane is accounted for.

A lane is one subject's track in one video.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from actline.core.grid import EPSILON, Floats, runs
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.timeline import MODEL_SOURCE, Timeline


class VideoLane(NamedTuple):
    timeline: Timeline
    subject: str
    track: str


@dataclass(frozen=True)
class Bouts:
    """One entry of each array for each bout. `lane` and `label` are numbers."""

    lane: NDArray[np.intp]
    label: NDArray[np.intp]
    is_guess: NDArray[np.bool_]
    start: Floats
    end: Floats

    def __getitem__(self, chosen: Any) -> "Bouts":
        return Bouts(*(values[chosen] for values in vars(self).values()))

    def __add__(self, other: "Bouts") -> "Bouts":
        return Bouts(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def merged(self, key: NDArray[np.intp], touching: bool) -> "Bouts":
        """Joins the bouts of each key that overlap or, if asked, touch. They come in order of key and time."""
        if not len(key):
            return self
        order = np.lexsort((self.end, self.start, key))
        bouts = self[order]
        firsts, stops = runs(key[order])
        # With each key's times laid after those of the one before, one running maximum serves all.
        lengths = np.maximum.reduceat(bouts.end, firsts) + 1
        shift = np.repeat(np.cumsum(lengths) - lengths, stops - firsts)
        reach = np.maximum.accumulate(bouts.end + shift)[:-1] - shift[1:]
        is_apart = bouts.start[1:] > reach + (EPSILON if touching else -EPSILON)
        starts = np.flatnonzero(np.append(True, is_apart))
        return replace(bouts[starts], end=np.maximum.reduceat(bouts.end, starts))


def lay_out(timelines: Sequence[Timeline]) -> tuple[list[VideoLane], list[str], Bouts]:
    """Returns the lanes, the labels, and bouts in which gaps are filled and overlaps of one action are joined."""
    kinds = [{(s.subject, s.track) for s in timeline if s.is_action} for timeline in timelines]
    tracks = {
        is_named: sorted({track for own in kinds for who, track in own if bool(who) == is_named})
        for is_named in (False, True)
    }
    labels = {BACKGROUND: 0, UNLABELLED: 1}
    lanes: list[VideoLane] = []
    columns: list[list[Any]] = [[], [], [], [], []]
    gap_kinds = []
    for timeline in timelines:
        subjects = sorted({"", *timeline.subjects})
        keys = [(who, track) for who in subjects for track in tracks[bool(who)]] or [("", "")]
        numbers = {key: len(lanes) + place for place, key in enumerate(keys)}
        lanes += [VideoLane(timeline, *key) for key in keys]
        gap_kinds += [_gap_kind(timeline)] * len(keys)
        kept = [
            s
            for s in timeline
            if s.is_action or (s.label == BACKGROUND and s.is_guess and (s.subject, s.track) in numbers)
        ]
        for mark in (s for s in timeline if s.label == UNLABELLED):
            kept += [
                replace(mark, subject=who, track=track, source="")
                for who, track in keys
                if mark.subject in (who, "") and mark.track in (track, "")
            ]
        columns[0] += [numbers[s.subject, s.track] for s in kept]
        columns[1] += [labels.setdefault(s.label, len(labels)) for s in kept]
        columns[2] += [s.source == MODEL_SOURCE for s in kept]
        columns[3] += [s.start for s in kept]
        columns[4] += [s.end for s in kept]
    bouts = Bouts(
        *(np.array(values, kind) for values, kind in zip(columns, (int, int, bool, float, float), strict=True))
    )
    extents = {id(timeline): timeline.extent for timeline in timelines}
    bouts += _gaps(bouts, np.array([extents[id(lane.timeline)] for lane in lanes], float), np.array(gap_kinds))
    key = (bouts.lane * len(labels) + bouts.label) * 2 + bouts.is_guess
    is_action = bouts.label > labels[UNLABELLED]
    return (
        lanes,
        list(labels),
        bouts[is_action].merged(key[is_action], False) + bouts[~is_action].merged(key[~is_action], True),
    )


def _gap_kind(timeline: Timeline) -> tuple[int, bool]:
    """Returns the number of the label that a timeline's gaps have, and whether they are a model's."""
    if timeline.is_watched:
        return 0, False
    # A model gives a person whom it follows a label wherever they are in sight.
    has_absences = any(s.subject and s.confidence is not None for s in timeline)
    return (0, True) if any(s.is_guess for s in timeline) and not has_absences else (1, False)


def _gaps(bouts: Bouts, extents: Floats, kinds: NDArray[np.intp]) -> Bouts:
    lanes = np.arange(len(extents))
    marks = [Bouts(lanes, lanes, lanes < 0, times, times) for times in (np.zeros_like(extents), extents)]
    covered = bouts[bouts.end > bouts.start] + marks[0] + marks[1]
    covered = covered.merged(covered.lane, True)
    has_next = covered.lane[1:] == covered.lane[:-1]
    lane = covered.lane[1:][has_next]
    return Bouts(lane, kinds[lane, 0], kinds[lane, 1] > 0, covered.end[:-1][has_next], covered.start[1:][has_next])
