"""Changing a timeline that is under review.

Each moment of a track is a person's or still the model's. The model's time is covered by segments whose source is
`MODEL_SOURCE`, which training leaves out; a gap is a person's word that nothing happens.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pydantic import BaseModel, ConfigDict

from actline.errors import ActlineError
from actline.timeline import BACKGROUND, MODEL_SOURCE, UNLABELLED, Segment, Timeline


class Conflict(ActlineError):
    """An edit was made on segments that have changed since."""


class Edit(BaseModel):
    """Segments to take out and put in. Edits of different segments don't conflict, whichever tab they come from.

    Attributes:
        repeated: The page sent this before and got no answer, so it may have been applied.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    remove: list[Segment] = []
    add: list[Segment] = []
    repeated: bool = False

    def apply(self, timeline: Timeline) -> Timeline:
        """Returns the edited timeline.

        The model's segments are removed by the time that they cover, so that an edit holds when new predictions
        arrive while it is on its way.
        """
        if not all(s.label.strip() and 0 <= (s.confidence or 0) <= 1 for s in self.add):
            raise ActlineError("A segment needs a label, and a confidence from 0 to 1 or none.")
        if self.repeated and set(timeline) & {*self.add, *self.remove} == set(self.add):
            return timeline
        own, suggested = by_source(timeline)
        (removed, rejected), (added, restored) = by_source(self.remove), by_source(self.add)
        if Counter(removed) - Counter(own) or _without(rejected, suggested):
            raise Conflict("That segment was changed in another tab, so your last edit was not applied.")
        own = [*(Counter(own) - Counter(removed)).elements(), *added]
        suggested = _without(suggested, rejected + restored) + restored
        return replace(timeline, segments=(*own, *_without(suggested, own)))


def by_source(segments: Iterable[Segment]) -> tuple[list[Segment], list[Segment]]:
    """Returns a person's segments, and the model's."""
    listed = list(segments)
    return [s for s in listed if s.source != MODEL_SOURCE], [s for s in listed if s.source == MODEL_SOURCE]


def opened(timeline: Timeline, track: str) -> Timeline:
    """Marks all of a track as not reviewed if nobody has looked at the video, so that no gap passes as background."""
    if timeline.is_watched:
        return timeline
    timeline = timeline.where(lambda s: s.is_guess)
    gaps = _without([_unknown(timeline, track)], timeline)
    return replace(timeline, segments=(*timeline, *gaps))


def unreviewed(timeline: Timeline) -> Timeline:
    """Turns `UNLABELLED` time, on each track that it holds for, into time that is still the model's."""
    rest = timeline.where(lambda s: s.label != UNLABELLED)
    lanes = (timeline.only(track) for track in rest.tracks or timeline.tracks)
    marks = [replace(s, label=BACKGROUND, source=MODEL_SOURCE) for lane in lanes for s in lane if s.label == UNLABELLED]
    return replace(rest, segments=(*rest, *_without(marks, rest)))


def suggest(timeline: Timeline, predicted: Timeline, track: str) -> Timeline:
    """Puts a prediction into the time that nobody has reviewed. A person's segments and gaps stay as they are."""
    offers = [replace(s, track=track, source=MODEL_SOURCE) for s in predicted.flattened(extent=timeline.extent)]
    starts = [s.start for s in offers]

    def is_stale(segment: Segment) -> bool:
        offer = offers[bisect_right(starts, segment.start) - 1]
        return (segment.label, segment.confidence) != (offer.label, offer.confidence) or segment.end > offer.end

    stale = set(filter(is_stale, by_source(timeline.only(track))[1]))
    fresh = _without(offers, _without([_unknown(timeline, track)], stale))
    return replace(timeline, segments=(*(s for s in timeline if s not in stale), *fresh))


def reviewed_share(timeline: Timeline, track: str) -> float:
    """Returns how much of a track, from 0 to 1, is a person's."""
    suggested = sum(s.duration for s in timeline.only(track) if s.is_guess)
    return max(0, 1 - suggested / (timeline.extent or 1)) if timeline.is_watched else 0


def _unknown(timeline: Timeline, track: str) -> Segment:
    return Segment(0, timeline.extent, BACKGROUND, track, source=MODEL_SOURCE)


def _without(segments: Sequence[Segment], cuts: Iterable[Segment]) -> list[Segment]:
    """Returns the parts of segments that no cut on the same track covers."""
    # Each track's covered time, as rising edges: start, end, start, end...
    tracks: dict[str, list[float]] = defaultdict(list)
    for cut in sorted((cut for cut in cuts if cut.duration), key=lambda cut: cut.start):
        edges = tracks[cut.track]
        if edges and cut.start <= edges[-1]:
            edges[-1] = max(edges[-1], cut.end)
        else:
            edges += [cut.start, cut.end]
    parts = []
    for segment in segments:
        edges = tracks[segment.track]
        first, last = bisect_right(edges, segment.start), bisect_right(edges, segment.end)
        if first == last and first % 2 == 0:
            parts.append(segment)
            continue
        times = [segment.start, *edges[first:last], segment.end][first % 2 :]
        parts += [replace(segment, start=a, end=b) for a, b in zip(times[::2], times[1::2], strict=False) if a < b]
    return parts
