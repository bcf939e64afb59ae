"""Changing a timeline that is under review.

Time that nobody has reviewed is covered by segments whose source is `MODEL_SOURCE`, which training leaves out. A gap is
a person's word that nothing happens.
"""

import uuid
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, Field

from actline.core.errors import ActlineError
from actline.core.grid import EPSILON
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.timeline import MODEL_SOURCE, Segment, Timeline
from actline.report.chart import format_time


class Conflict(ActlineError):
    """An edit was made on segments that have changed since."""


class Edit(BaseModel):
    """Segments to take out and put in. Edits of different segments don't conflict, whichever tab they come from.

    Attributes:
        id: Tells an edit that is sent again from a new one.
        reverses: The id of the edit that this undoes, or of the undoing that it redoes.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    id: str = Field(default_factory=lambda: uuid.uuid4().hex, max_length=64)
    reverses: str | None = None
    remove: list[Segment] = []
    add: list[Segment] = []

    def apply(self, timeline: Timeline) -> Timeline:
        """Returns the edited timeline.

        Where the model's segments have changed meanwhile, by a new prediction or in another tab, only the time that
        the edit takes from the model, or gives back to it, changes hands.
        """
        if not all(s.label.strip() and 0 <= (s.confidence or 0) <= 1 for s in self.add):
            raise ActlineError("A segment needs a label, and a confidence from 0 to 1 or none.")
        own, suggested = by_source(timeline)
        removed, rejected = by_source(Timeline(self.remove))
        added, restored = by_source(Timeline(self.add))
        if gone := Counter(removed) - Counter(own):
            raise _conflict(next(iter(gone)))
        kept = list((Counter(own) - Counter(removed)).elements())
        kept += [s for s in added if s not in kept]
        if not Counter(rejected) - Counter(suggested):
            return timeline.having([*kept, *(Counter(suggested) - Counter(rejected)).elements(), *restored])
        taken = rejected.subtract(restored)
        if lost := taken.subtract(suggested).where(lambda s: s.duration > EPSILON):
            raise _conflict(lost[0])
        return timeline.having([*kept, *suggested.subtract(taken), *restored.subtract([*rejected, *suggested])])


def _conflict(segment: Segment) -> Conflict:
    time = format_time(segment.start, "seconds")
    return Conflict(f"The labels at {time} were changed in another tab, so your edit there was not applied.")


def by_source(timeline: Timeline) -> tuple[Timeline, Timeline]:
    """Returns a person's segments, and the model's."""
    return timeline.where(lambda s: not s.is_guess), timeline.where(lambda s: s.is_guess)


def is_unknown(segment: Segment) -> bool:
    """Says whether it only marks time that neither a person nor a model has seen."""
    return segment.is_guess and segment.label == BACKGROUND and segment.confidence is None


def opened(timeline: Timeline, tracks: Iterable[str]) -> Timeline:
    """Marks each track as not reviewed if nobody has looked at the video, so that no gap passes as background."""
    if timeline.is_watched:
        return timeline
    _, suggested = by_source(timeline)
    gaps = (gap for track in suggested.tracks or tracks for gap in suggested.gaps(track).as_guess())
    return timeline.having([*suggested, *gaps])


def unreviewed(timeline: Timeline) -> Timeline:
    """Turns `UNLABELLED` time, on each track that it holds for, into time that is still the model's."""
    rest = timeline.where(lambda s: s.label != UNLABELLED)
    marks = Timeline(
        s for track in rest.tracks or timeline.tracks for s in timeline.only(track) if s.label == UNLABELLED
    )
    return rest.having([*rest, *marks.subtract(rest).changed(label=BACKGROUND).as_guess()])


def suggest(timeline: Timeline, predicted: Timeline, heads: Sequence[Collection[str]] = ()) -> Timeline:
    """Puts a prediction into the time that nobody has reviewed. A person's segments and gaps stay as they are.

    Args:
        predicted: On the timeline's lanes. One that the timeline lacks is new, and not reviewed.
        heads: The model's sets of labels that exclude each other. None is offered beside a person's of its set.
    """
    own, suggested = by_source(timeline)
    offers = replace(predicted.as_guess(), duration=timeline.extent)
    if not own:  # nothing has been decided, not even which lanes there are
        untouched = suggested.where(lambda s: s.track not in offers.tracks and not is_unknown(s))
        suggested = suggested.having([*(s for s in suggested if s.track in offers.tracks), *untouched])
    new = [track for track in offers.tracks if track not in timeline.tracks and (not own or len(offers.tracks) > 1)]
    suggested = suggested.having(
        [*suggested, *(Segment(0, timeline.extent, BACKGROUND, track, None, MODEL_SOURCE) for track in new)]
    )
    # A suggestion that still holds is kept, and so is the place where somebody split it.
    offered = defaultdict(list)
    for offer in offers:
        offered[offer.track, offer.label, offer.confidence].append(offer)
    stale = {
        s
        for s in suggested
        if s.track in offers.tracks
        and not any(o.start <= s.start and s.end <= o.end for o in offered[s.track, s.label, s.confidence])
    }
    kept = suggested.where(lambda s: s not in stale)
    fresh: list[Segment] = []
    for label in offers.labels:
        rivals = {label, BACKGROUND}.union(*(head for head in heads if label in head and label != BACKGROUND))
        decided = (s for s in (*own, *kept) if s.label in rivals)
        fresh += offers.where(lambda s: s.label == label).within(stale).subtract(decided)  # noqa: B023
    # Where the model says nothing, as of a person who is away, the time stays open.
    open_time = Timeline(replace(s, label=BACKGROUND, confidence=None) for s in stale).subtract(offers)
    return timeline.having([*own, *kept, *fresh, *open_time])


def reviewed_share(timeline: Timeline) -> float:
    """Returns how much of its lanes' time, from 0 to 1, is a person's."""
    everything = timeline.having(Segment(0, timeline.extent, "", track) for track in timeline.tracks)
    reviewed = sum(s.duration for s in everything.subtract(by_source(timeline)[1]))
    if not everything or not timeline.extent:
        return float(timeline.is_watched)
    return min(1, reviewed / (len(everything) * timeline.extent))
