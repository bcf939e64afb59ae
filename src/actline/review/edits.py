"""Changing a timeline that is under review.

Each moment of a track is a person's or still the model's. The model's time is covered by segments whose source is
`MODEL_SOURCE`, which training leaves out; a gap is a person's word that nothing happens.
"""

from bisect import bisect_right
from collections import Counter

from pydantic import BaseModel, ConfigDict

from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.timeline import Segment, Timeline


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
        removed, rejected = by_source(Timeline(self.remove))
        added, restored = by_source(Timeline(self.add))
        if Counter(removed) - Counter(own) or rejected.subtract(suggested):
            raise Conflict("That segment was changed in another tab, so your last edit was not applied.")
        kept = [*(Counter(own) - Counter(removed)).elements(), *added]
        suggested = Timeline([*suggested.subtract([*rejected, *restored]), *restored])
        return timeline.having([*kept, *suggested.subtract(kept)])


def by_source(timeline: Timeline) -> tuple[Timeline, Timeline]:
    """Returns a person's segments, and the model's."""
    return timeline.where(lambda s: not s.is_guess), timeline.where(lambda s: s.is_guess)


def opened(timeline: Timeline, track: str) -> Timeline:
    """Marks all of a track as not reviewed if nobody has looked at the video, so that no gap passes as background."""
    if timeline.is_watched:
        return timeline
    _, suggested = by_source(timeline)
    return timeline.having([*suggested, *suggested.gaps(track).as_guess()])


def unreviewed(timeline: Timeline) -> Timeline:
    """Turns `UNLABELLED` time, on each track that it holds for, into time that is still the model's."""
    rest = timeline.where(lambda s: s.label != UNLABELLED)
    marks = Timeline(
        s for track in rest.tracks or timeline.tracks for s in timeline.only(track) if s.label == UNLABELLED
    )
    return rest.having([*rest, *marks.subtract(rest).changed(label=BACKGROUND).as_guess()])


def suggest(timeline: Timeline, predicted: Timeline, track: str) -> Timeline:
    """Puts a prediction into the time that nobody has reviewed. A person's segments and gaps stay as they are."""
    offers = predicted.flattened(extent=timeline.extent).changed(track=track).as_guess()
    starts = [s.start for s in offers]

    def is_stale(segment: Segment) -> bool:
        offer = offers[bisect_right(starts, segment.start) - 1]
        return (segment.label, segment.confidence) != (offer.label, offer.confidence) or segment.end > offer.end

    stale = {s for s in timeline.only(track) if s.is_guess and is_stale(s)}
    fresh = offers.subtract(timeline.having(stale).gaps(track))
    return timeline.having([*(s for s in timeline if s not in stale), *fresh])


def reviewed_share(timeline: Timeline, track: str) -> float:
    """Returns how much of a track, from 0 to 1, is a person's."""
    suggested = sum(s.duration for s in timeline.only(track) if s.is_guess)
    return max(0, 1 - suggested / (timeline.extent or 1)) if timeline.is_watched else 0
