"""Telling time in which nothing happens from time that nobody has looked at, where the labels don't say."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from statistics import median_low

from actline.core.errors import ActlineError
from actline.core.labels import UNLABELLED
from actline.core.names import listing
from actline.core.timeline import Segment, Timeline

log = logging.getLogger(__name__)

# Labels that count frames at no known rate are judged as if it were this.
_USUAL_RATE = 15
# A stretch without labels stands out from this long, this share of its recording, and this many times other gaps.
_LEAST_S, _LEAST_SHARE, _TIMES_A_GAP = 5, 0.2, 10
# A single label is an event, and not a session of labelling, below this length.
_LONE_LABEL_S = 30
_SEVERAL, _MANY = 4, 8
# No question is asked where so few of the recordings stop early, and so much of each is labelled.
_EXCEPTIONAL, _MOSTLY = 0.1, 0.7


@dataclass(frozen=True)
class _Coverage:
    """How labels of any track, `UNLABELLED` among them, lie in a recording.

    Attributes:
        gaps: The time before each stretch of labels, starting with that before the first; some last no time.
    """

    segments: list[Segment]
    gaps: list[tuple[float, float]]
    end: float
    length: float
    second: float

    @classmethod
    def of(cls, timeline: Timeline) -> "_Coverage":
        segments = [s for s in timeline if s.duration]
        gaps = []
        end = 0.0
        for segment in segments:
            gaps.append((end, max(end, segment.start)))
            end = max(end, segment.end)
        second = _USUAL_RATE if timeline.unit == "frames" else 1
        return cls(segments, gaps, end, timeline.extent, second)

    @property
    def gap_lengths(self) -> list[float]:
        return [end - start for start, end in self.gaps]

    @property
    def labelled(self) -> float:
        return self.end - sum(self.gap_lengths)

    @property
    def is_excerpt(self) -> bool:
        """Whether many actions follow each other closely, which is somebody's session wherever it starts."""
        varied = len(self.segments) >= _MANY and len({s.label for s in self.segments}) > 1
        return varied and self.labelled >= 0.8 * (self.end - self.segments[0].start)

    @property
    def longest_pause(self) -> float:
        return max(self.gap_lengths[self.is_excerpt :], default=0)

    def stops_early(self, longest_pause_anywhere: float) -> bool:
        """Says whether busy labelling leaves far more time bare than any pause in it. Sparse events are not busy."""
        bare = self.length - self.end
        if self.is_excerpt:
            bare = max(bare, self.gap_lengths[0])
        least = max(_LEAST_S * self.second, _LEAST_SHARE * self.length, _TIMES_A_GAP * self.longest_pause)
        if not self.segments or bare < max(least, longest_pause_anywhere):
            return False
        varied = len(self.segments) >= _SEVERAL and len({s.label for s in self.segments}) > 1
        lasting = len(self.segments) > 1 or self.labelled >= _LONE_LABEL_S * self.second
        # Two events with pauses around them don't show that somebody was labelling busily.
        busy = 0.8 if len(self.segments) == 2 else 0.5
        return varied or (lasting and self.labelled >= busy * self.end)

    def passed_over(self) -> list[tuple[float, float]]:
        """Returns the time after the last label, and the gaps that are far longer than the usual one."""
        if not self.segments:
            return []
        least = max(_LEAST_S * self.second, _TIMES_A_GAP * median_low(self.gap_lengths))
        breaks = [(start, end) for start, end in self.gaps if end - start >= least]
        return breaks + [(self.end, self.length)] * (self.end < self.length)


def watched(labelled: Mapping[str, Timeline], names: Iterable[str], *, all_watched: bool) -> dict[str, Timeline]:
    """Returns what people have said of the recordings that they have looked at, by name and in order."""
    timelines = (dict.fromkeys(names, Timeline()) if all_watched else {}) | dict(labelled)
    return {name: timeline.as_truth() for name, timeline in sorted(timelines.items()) if timeline.is_watched}


def stopping_early(timelines: Mapping[str, Timeline]) -> list[str]:
    """Names the recordings whose labels plainly cover only a part. Each timeline's extent is its recording's."""
    coverages = {name: _Coverage.of(timeline) for name, timeline in timelines.items()}
    longest = max((coverage.longest_pause for coverage in coverages.values()), default=0)
    return [name for name, coverage in coverages.items() if coverage.stops_early(longest)]


def without_the_rest(timeline: Timeline) -> Timeline:
    """Marks the time that the labelling did not reach as `UNLABELLED`. Short pauses stay background."""
    marks = (Segment(start, end, UNLABELLED) for start, end in _Coverage.of(timeline).passed_over())
    return replace(timeline, segments=(*timeline, *marks))


def settle_unlabelled(timelines: Mapping[str, Timeline], unlabelled: str | None) -> dict[str, Timeline]:
    """Applies the user's `--unlabelled`, or asks for it where labels plainly stop early."""
    if unlabelled == "ignore":
        return {name: without_the_rest(timeline) for name, timeline in timelines.items()}
    if unlabelled is None and (early := stopping_early(timelines)):
        is_slight = all(_Coverage.of(timelines[name]).labelled >= _MOSTLY * timelines[name].extent for name in early)
        if is_slight and len(early) <= _EXCEPTIONAL * len(timelines):
            log.warning(
                "The labels of %s stop a little early, and the rest is left out. If nothing happens there, pass "
                "--unlabelled background.",
                listing(early, 5),
            )
            return {name: without_the_rest(own) if name in early else own for name, own in timelines.items()}
        first = timelines[early[0]]
        raise ActlineError(
            f"The labels cover only a part of {listing(early, 5)}: those of {early[0]} run from {first[0].start:g} to "
            f"{max(s.end for s in first):g} of its {first.extent:g} {first.unit}. If nobody has looked at the rest, "
            "pass --unlabelled ignore. If nothing happens there, pass --unlabelled background."
        )
    return dict(timelines)
