"""Segments, and the timelines that they make."""

import itertools
import math
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from actline.core.errors import ActlineError, require
from actline.core.grid import EPSILON, runs, to_frame, to_seconds
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.notebook import timeline_html

MODEL_SOURCE = "model"

Unit = Literal["seconds", "frames", "clips"]
OverlapRule = Literal["later", "shorter", "combine"]


@dataclass(frozen=True, slots=True)
class Segment:
    """A labelled span that excludes its end. One with `start == end` is a point event.

    Attributes:
        start: Seconds, or a frame number in a timeline whose unit is frames.
        end: In the same unit.
        label: The action.
        track: The lane of labels that it is on, such as posture or hands; "" where there is only one.
        confidence: A model's belief in the segment, from 0 to 1.
        source: `MODEL_SOURCE` for a prediction that nobody has accepted, else "".
        origin: Where it was read, such as "labels.csv:12", for messages. Not compared.
        subject: Who acts; "" where that is not said.
        notes: Whatever else its file says of it, as pairs of a column and its text. Not compared.
    """

    start: float
    end: float
    label: str
    track: str = ""
    confidence: float | None = None
    source: str = ""
    origin: str = field(default="", compare=False, repr=False)
    subject: str = ""
    notes: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        if not 0 <= self.start <= self.end <= sys.float_info.max:
            start, end = (math.inf if abs(time) > sys.float_info.max else time for time in (self.start, self.end))
            where = f"{self.origin}: " if self.origin else ""
            raise ActlineError(
                f"{where}'{self.label}' runs from {start:g} to {end:g}. "
                "Give a start of 0 or more, and an end that is not before it."
            )

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def is_guess(self) -> bool:
        """Whether it is a model's, and nobody has accepted it."""
        return self.source == MODEL_SOURCE

    @property
    def is_known(self) -> bool:
        """Whether a person has said what happens in it, if only that nothing does."""
        return not self.is_guess and self.label != UNLABELLED

    @property
    def is_action(self) -> bool:
        return self.label not in (BACKGROUND, UNLABELLED)


NOT_LOOKED_AT = Segment(0, 0, UNLABELLED)
"""Keeps a timeline that has no other segment from saying that nothing happens."""


@dataclass(frozen=True, init=False)
class Timeline(Sequence[Segment]):
    """The segments of one video, in time order. They may overlap; time without a segment is background.

    Attributes:
        video: The video's name as the source gave it; "" if it gave none.
        duration: The video's length, where known.
        unit: "frames" where the source had frame numbers and no rate; "clips" where a label is for a whole video.
        groups: Facts about the whole video, such as `{"subject": "S1"}`.
    """

    segments: tuple[Segment, ...]
    video: str
    duration: float | None
    unit: Unit
    groups: Mapping[str, str]

    def __init__(
        self,
        segments: Iterable[Segment] = (),
        video: str = "",
        duration: float | None = None,
        unit: Unit = "seconds",
        groups: Mapping[str, str] | None = None,
    ) -> None:
        ordered = tuple(sorted(segments, key=lambda s: (s.start, s.end, s.subject, s.track, s.label)))
        vars(self).update(segments=ordered, video=video, duration=duration, unit=unit, groups=dict(groups or {}))

    def __getitem__(self, index: Any) -> Any:
        return self.segments[index]

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    def __len__(self) -> int:
        return len(self.segments)

    @property
    def extent(self) -> float:
        """The video's length where known, else the end of the last segment."""
        return self.duration if self.duration is not None else max((s.end for s in self), default=0)

    @property
    def labels(self) -> list[str]:
        return sorted({s.label for s in self})

    @property
    def tracks(self) -> list[str]:
        return sorted({s.track for s in self})

    @property
    def subjects(self) -> list[str]:
        return sorted({s.subject for s in self})

    @property
    def is_watched(self) -> bool:
        """Whether a person has looked at the video. A timeline without segments says that nothing happens in it."""
        return not self.segments or any(s.is_known for s in self)

    @property
    def origin(self) -> str:
        """Where its first segment was read."""
        return self.segments[0].origin if self.segments else ""

    def having(self, segments: Iterable[Segment]) -> "Timeline":
        """Returns the same video with other segments."""
        return Timeline(segments, self.video, self.duration, self.unit, self.groups)

    def changed(self, **fields: Any) -> "Timeline":
        """Gives every segment these values, as in `changed(track="hands")`."""
        is_so = all(getattr(s, name) == value for name, value in fields.items() for s in self)
        return self if is_so else self.having(replace(s, **fields) for s in self)

    def where(self, keep: Callable[[Segment], object]) -> "Timeline":
        """Returns the segments that pass a test."""
        return self.having(filter(keep, self))

    def only(self, track: str) -> "Timeline":
        """Returns the segments of one track. Time that is `UNLABELLED` on no track in particular is so on all."""
        if all(s.track == track for s in self):
            return self
        shared = (replace(s, track=track) for s in self if track and not s.track and s.label == UNLABELLED)
        own = self.having([*(s for s in self if s.track == track), *shared])
        return own if own or self.is_watched else self.having([replace(NOT_LOOKED_AT, track=track)])

    def lane(self, subject: str, track: str, labels: Container[str]) -> "Timeline":
        """Returns some of one subject's actions on a track, with the time there that is background or not looked at."""

        def belongs(s: Segment) -> bool:
            if s.label == UNLABELLED:
                return s.subject in (subject, "") and s.track in (track, "")
            return s.subject == subject and s.track == track and (s.label in labels or s.label == BACKGROUND)

        return self.where(belongs)

    def as_truth(self) -> "Timeline":
        """Returns what people have said: time that only a model has labelled becomes `UNLABELLED`."""
        if not any(s.is_guess for s in self):
            return self
        return self.having(replace(s, label=UNLABELLED, confidence=None, source="") if s.is_guess else s for s in self)

    def as_guess(self) -> "Timeline":
        """Marks every segment as a model's."""
        return self.changed(source=MODEL_SOURCE)

    def subjects_as_tracks(self) -> "Timeline":
        """Names each track after its subject too, as `subject/track`, for whatever knows only tracks."""
        if not any(s.subject for s in self):
            return self
        return self.having(replace(s, track="/".join(filter(None, (s.subject, s.track))), subject="") for s in self)

    def crop(self, start: float, end: float) -> "Timeline":
        """Returns the parts of the segments that lie between two times, which stay on the video's clock."""
        inside = (s for s in self if s.start < end and (s.end > start or s.start == start))
        return self.having(replace(s, start=max(s.start, start), end=min(s.end, end)) for s in inside)

    def subtract(self, cuts: Iterable[Segment]) -> "Timeline":
        """Returns the parts of the segments that no cut of the same subject and track covers."""
        # Each track's covered time, as rising edges: start, end, start, end...
        covered: dict[tuple[str, str], list[float]] = defaultdict(list)
        for cut in sorted((cut for cut in cuts if cut.duration), key=lambda cut: cut.start):
            edges = covered[cut.subject, cut.track]
            if edges and cut.start <= edges[-1]:
                edges[-1] = max(edges[-1], cut.end)
            else:
                edges += [cut.start, cut.end]
        parts = []
        for segment in self:
            edges = covered[segment.subject, segment.track]
            first, last = bisect_right(edges, segment.start), bisect_right(edges, segment.end)
            if first == last and first % 2 == 0:
                parts.append(segment)
                continue
            times = [segment.start, *edges[first:last], segment.end][first % 2 :]
            parts += [replace(segment, start=a, end=b) for a, b in zip(times[::2], times[1::2], strict=False) if a < b]
        return self.having(parts)

    def within(self, spans: Iterable[Segment]) -> "Timeline":
        """Returns the parts of the segments that spans of the same subject and track cover."""
        spans = list(spans)
        outside = self.having(
            Segment(0, self.extent, "", track, subject=who) for who, track in {(s.subject, s.track) for s in self}
        )
        return self.subtract(outside.subtract(spans))

    def gaps(self, track: str = "") -> "Timeline":
        """Returns the time of the extent that no segment on a track covers, as background."""
        return self.having([Segment(0, self.extent, BACKGROUND, track)] if self.extent else []).subtract(self)

    def lanes(self) -> list[list[Segment]]:
        """Lays the segments out in as few lanes as hold them without overlap."""
        lanes: list[list[Segment]] = []
        for segment in self:
            lane = next((lane for lane in lanes if lane[-1].end <= segment.start + EPSILON), None)
            if lane is None:
                lanes.append([segment])
            else:
                lane.append(segment)
        return lanes

    def in_seconds(self, rate: float) -> "Timeline":
        """Converts frame numbers that count at `rate`. A timeline in seconds is returned as it is."""
        if self.unit == "seconds":
            return self
        segments = (replace(s, start=to_seconds(s.start, rate), end=to_seconds(s.end, rate)) for s in self)
        duration = None if self.duration is None else to_seconds(self.duration, rate)
        return Timeline(segments, self.video, duration, "seconds", self.groups)

    def overlaps(self) -> list[tuple[Segment, Segment]]:
        """Pairs each segment that starts inside an earlier one of another label with that one, on whichever tracks."""
        pairs: list[tuple[Segment, Segment]] = []
        running: dict[str, Segment] = {}
        for segment in (s for s in self if s.duration > 0 and s.label != UNLABELLED):
            running = {label: s for label, s in running.items() if s.end > segment.start + EPSILON}
            pairs += [(s, segment) for s in running.values() if s.label != segment.label]
            running[segment.label] = max(segment, running.get(segment.label, segment), key=lambda s: s.end)
        return pairs

    def flattened(self, rule: OverlapRule = "later", extent: float | None = None) -> "Timeline":
        """Returns spans that tile the extent: gaps become background, points go, and equal neighbours are joined.

        Args:
            rule: Which label overlapping time takes: that of the segment that starts later, that of the shorter
                one, or all of them joined by "+".
            extent: Cuts or pads the result to this length.
        """
        extent = self.extent if extent is None else extent
        cuts = sorted({0, extent, *(time for s in self for time in (s.start, s.end) if time < extent)})
        waiting = list(reversed(self.segments))
        active: list[Segment] = []
        spans: list[Segment] = []
        for start, end in itertools.pairwise(cuts):
            while waiting and waiting[-1].start <= start:
                active.append(waiting.pop())
            active = [s for s in active if s.end > start]
            winner = _winner(active, rule)
            if spans and (
                end - start < EPSILON or (spans[-1].label, spans[-1].source) == (winner.label, winner.source)
            ):
                spans[-1] = replace(spans[-1], end=end)
            else:
                spans.append(Segment(start, end, winner.label, "", winner.confidence, winner.source, winner.origin))
        return Timeline(spans, self.video, extent, self.unit, self.groups)

    def one_at_a_time(self, rule: OverlapRule) -> "Timeline":
        """Flattens each subject's segments, of whichever tracks."""
        subjects = sorted({s.subject for s in self if s.is_action}) or [""]
        untracked = self.changed(track="")
        lanes = {name: untracked.lane(name, "", self.labels).flattened(rule, self.extent) for name in subjects}
        spans = (span for name, lane in lanes.items() for span in lane.changed(subject=name))
        return replace(self, segments=tuple(spans), duration=self.extent)

    def to_frames(self, rate: float | None = None, count: int | None = None) -> NDArray[np.object_]:
        """Returns one label a row, with gaps as background. Where segments overlap, the later start wins.

        Args:
            rate: Rows a second. A timeline in frames needs none.
            count: The number of rows; by default, enough for the extent.
        """
        if self.unit == "frames":
            rate = 1
        if rate is None:
            raise ActlineError("Times in seconds need a frame rate to become frames. Pass --fps.")
        labels = np.full(to_frame(self.extent, rate) if count is None else count, BACKGROUND, dtype=object)
        for segment in self.flattened():
            labels[to_frame(segment.start, rate) : to_frame(segment.end, rate)] = segment.label
        return labels

    def to_pandas(self) -> Any:
        """Returns a table with a row for each segment."""
        return to_pandas([self])

    def _repr_html_(self) -> str:
        shown = self.subjects_as_tracks()
        tracks = {
            track: [[(s.start, s.end, s.label) for s in lane] for lane in shown.only(track).lanes()]
            for track in shown.tracks
        }
        return timeline_html(f"{self.video} (0 to {self.extent:g} {self.unit})", self.extent, tracks)

    @classmethod
    def from_frames(
        cls, labels: Sequence[str] | NDArray[Any], rate: float | None = None, video: str = ""
    ) -> "Timeline":
        """Makes a segment of each run of labels, background too: in seconds, or in frames without a rate."""
        values = np.asarray(labels, dtype=object)
        segments = (Segment(int(a), int(b), str(values[a])) for a, b in zip(*runs(values), strict=True))
        timeline = cls(segments, video, len(values), "frames")
        return timeline if rate is None else timeline.in_seconds(rate)


def to_pandas(timelines: Iterable[Timeline]) -> Any:
    """Returns one pandas table of some timelines, with a row for each segment and a column for each group."""
    names = ["start", "end", "label", "track", "subject", "confidence", "source"]
    rows = [
        {"video": t.video, **{name: getattr(s, name) for name in names}} | dict(t.groups) for t in timelines for s in t
    ]
    return require("pandas", "notebook").DataFrame(rows or {name: [] for name in ["video", *names]})


def _winner(active: list[Segment], rule: OverlapRule) -> Segment:
    """Chooses among simultaneous segments. A person's label beats a model's, and an action beats background."""
    if len(active) <= 1:
        return active[0] if active else Segment(0, 0, BACKGROUND)
    active = [s for s in active if s.is_known] or active
    active = [s for s in active if s.is_action] or active
    if rule == "combine":
        return replace(active[0], label="+".join(sorted({s.label for s in active})))
    return min(active, key=lambda s: (s.duration, -s.start) if rule == "shorter" else (-s.start, s.duration))
