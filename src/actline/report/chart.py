"""What a drawing of one video shows, whether it becomes HTML or a picture."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND
from actline.core.timeline import Segment, Timeline, Unit
from actline.metrics import whole

_MOST_TICKS = 10
_SHORT_NAME = 20
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400)


@dataclass(frozen=True)
class Lane:
    """A row of segments that don't overlap. A row that continues the one above has no name."""

    name: str
    segments: list[Segment]
    subject: str = ""


@dataclass(frozen=True)
class Chart:
    """Truth above prediction, over the whole recording.

    Attributes:
        predicted: The prediction within the extent, background included.
        truth: What people have said, if anything. A model's guesses among it are `UNLABELLED`.
        sides: Timelines to draw in place of those two, by name.
    """

    video: str
    extent: float
    unit: Unit
    predicted: list[Segment]
    truth: Timeline | None
    sides: Mapping[str, Timeline] = field(default_factory=dict)

    @classmethod
    def of(cls, predicted: Timeline, truth: Timeline | None = None) -> "Chart":
        video = predicted.video or (truth.video if truth is not None else "")
        if truth is not None and truth.unit != predicted.unit:
            raise ActlineError(
                f"{video or 'The video'} has truth in {truth.unit} and a prediction in {predicted.unit}. Pass --fps."
            )
        truth = None if truth is None else whole(truth, predicted).as_truth()
        extent = (truth.extent if truth is not None else 0) or predicted.extent
        return cls(video, extent, predicted.unit, [s for s in predicted if s.start <= extent], truth)

    @classmethod
    def of_several(cls, sides: Mapping[str, Timeline]) -> "Chart":
        first = next(iter(sides.values()))
        return cls(first.video, max(side.extent for side in sides.values()), first.unit, [], None, sides)

    @property
    def labels(self) -> set[str]:
        return {s.label for s in itertools.chain(self.predicted, self.truth or (), *self.sides.values())}

    def lanes(self) -> list[Lane]:
        """Returns the rows to draw. Tracks and overlaps get rows of their own, and background is left empty."""
        if self.sides:
            return [lane for name, side in self.sides.items() for lane in _lanes(name, list(side))]
        truth = [] if self.truth is None else _lanes("Truth", list(self.truth))
        return truth + _lanes("Predicted", self.predicted)

    def confident(self) -> list[Segment]:
        """Returns spans with the prediction's confidence: where there are several at once, the lowest."""
        scored = [s for s in self.predicted if s.confidence is not None]
        if len({(s.subject, s.track) for s in scored}) < 2 and not Timeline(scored).overlaps():
            return scored
        edges = np.unique([(s.start, s.end) for s in scored])
        lowest = np.full(len(edges) - 1, np.inf)
        for s in scored:
            within = slice(*np.searchsorted(edges, [s.start, s.end]))
            lowest[within] = np.minimum(lowest[within], s.confidence or 0)
        spans = zip(edges.tolist(), edges[1:].tolist(), lowest.tolist(), strict=False)
        return [Segment(start, end, "", confidence=least) for start, end, least in spans if least <= 1]

    def ticks(self) -> list[tuple[float, str]]:
        """Returns round times and their names."""
        least = (self.extent or 1) / _MOST_TICKS
        if self.unit == "seconds" and 0.5 < least <= _CLOCK_STEPS[-1]:
            steps: list[float] = list(_CLOCK_STEPS)
        else:
            power = 10 ** math.floor(math.log10(max(least, 1 if self.unit == "frames" else 0.01)))
            steps = [power * factor for factor in (1, 2, 5, 10)]
        step = next(step for step in steps if step >= least)
        times = [i * step for i in range(int(self.extent / step + 1e-9) + 1)]
        return [(time, format_time(time, self.unit)) for time in times]


def format_time(time: float, unit: Unit) -> str:
    """Writes seconds as a player's clock does, to a hundredth where needed, and frames as a whole number."""
    if unit == "frames":
        return f"{time:,.0f}"
    seconds, hundredths = divmod(round(time * 100), 100)
    hours, minutes = divmod(seconds // 60, 60)
    clock = f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"
    return f"{clock}.{hundredths:02}".rstrip("0") if hundredths else clock


def format_duration(time: float, unit: Unit) -> str:
    """Writes a length of time with its unit."""
    if unit == "frames":
        return f"{time:,.0f} frames"
    if time < 59.95:
        return f"{time:.1f} s"
    minutes, seconds = divmod(round(time), 60)
    return f"{minutes} min {seconds:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"


def short_names(labels: Iterable[str]) -> dict[str, str]:
    """Leaves out the first words of long labels that begin alike, so that what tells them apart comes into view."""
    words = {label: label.split(" ") for label in labels}
    names = {}
    for label, own in words.items():
        shared = max((_shared_words(own, other) for other in words.values() if other != own), default=0)
        skipped = min(shared, len(own) - 1) if len(label) > _SHORT_NAME else 0
        names[label] = "…" + " ".join(own[skipped:]) if skipped > 1 else label
    return {label: name if list(names.values()).count(name) == 1 else label for label, name in names.items()}


def _shared_words(first: Sequence[str], second: Sequence[str]) -> int:
    return sum(1 for _ in itertools.takewhile(bool, map(str.__eq__, first, second)))


def _lanes(name: str, segments: list[Segment]) -> list[Lane]:
    shown = defaultdict(list)
    for s in (s for s in segments if s.label != BACKGROUND and (s.duration or s.is_action)):
        shown[s.subject, s.track].append(s)
    lanes = []
    for (subject, track), own in sorted(shown.items()):
        first, *others = Timeline(own).lanes()
        detail = ", ".join(filter(None, (subject, track if len(shown) > 1 else "")))
        lanes.append(Lane(": ".join(filter(None, (name, detail))), first, subject))
        lanes += [Lane("", row) for row in others]
    return lanes or [Lane(name, [])]
