"""What a drawing of one video shows, whether it becomes HTML or a picture."""

import itertools
import math
from dataclasses import dataclass

from actline.core.errors import ActlineError
from actline.core.timeline import BACKGROUND, Segment, Timeline, Unit
from actline.metrics import whole

_MOST_TICKS = 10
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400)


@dataclass(frozen=True)
class Lane:
    """A row of segments that don't overlap. A row that continues the one above has no name."""

    name: str
    segments: list[Segment]


@dataclass(frozen=True)
class Chart:
    """Truth above prediction, over the whole recording.

    Attributes:
        predicted: The prediction within the extent, background included.
        truth: What people have said, if anything. A model's guesses among it are `UNLABELLED`.
    """

    video: str
    extent: float
    unit: Unit
    predicted: list[Segment]
    truth: Timeline | None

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

    @property
    def labels(self) -> set[str]:
        return {s.label for s in itertools.chain(self.predicted, self.truth or ())}

    def lanes(self) -> list[Lane]:
        """Returns the rows to draw. Tracks and overlaps get rows of their own, and background is left empty."""
        truth = [] if self.truth is None else _lanes("Truth", list(self.truth))
        return truth + _lanes("Predicted", self.predicted)

    def confident(self) -> list[Segment]:
        """Returns the predicted segments that have a confidence."""
        return [s for s in self.predicted if s.confidence is not None]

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


def _lanes(name: str, segments: list[Segment]) -> list[Lane]:
    shown = Timeline(s for s in segments if s.label != BACKGROUND and (s.duration or s.is_action)).subjects_as_tracks()
    lanes = []
    for track in shown.tracks:
        first, *others = Timeline(s for s in shown if s.track == track).lanes()
        lanes.append(Lane(f"{name}: {track}" if track and len(shown.tracks) > 1 else name, first))
        lanes += [Lane("", row) for row in others]
    return lanes or [Lane(name, [])]
