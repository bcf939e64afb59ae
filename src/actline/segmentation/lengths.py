"""What the lengths of the training segments ask of the model: a stride, and more of what is brief and rare."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from actline.core.grid import runs
from actline.segmentation.heads import NO_LABEL, Head

Labels = Sequence[NDArray[np.int32]]

# The rows that each of these should have.
_MEDIAN_ROWS, _ACTION_ROWS, _PAUSE_ROWS, _BRIEF_ROWS, _SHORTEST_ROWS = 8, 3, 2.5, 5, 2
# Up to this many frames between two labels are how people type, and not a pause.
_SLIP_FRAMES = 3
# Unless they follow this share of an action's segments, and the same action goes on.
_HABIT = 0.25
# A few short segments ask for no finer stride than this, which would cost all the others their context.
_FINE_ENOUGH = 4


class Run(NamedTuple):
    """Frames of one label in a training video. `around` is the label on both sides of it, if they have the same."""

    video: int
    start: int
    length: int
    around: int | None


class Lengths:
    """One head's runs in the training videos, by label. Those of background are the pauses between actions."""

    def __init__(self, videos: Labels, head: Head) -> None:
        self.videos = videos
        self.classes = len(head.labels)
        self.background = background = head.background
        self.actions: dict[int, list[Run]] = defaultdict(list)
        self.pauses: list[Run] = []
        for video, frames in enumerate(videos):
            starts, ends = runs(frames)
            labels = [NO_LABEL, *frames[starts].tolist(), NO_LABEL]
            for place, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
                before, label, after = labels[place : place + 3]
                run = Run(video, start, end - start, before if before == after else None)
                if label not in (background, NO_LABEL):
                    self.actions[label].append(run)
                elif NO_LABEL not in (before, label, after):
                    self.pauses.append(run)
        self.median = _median([run for of_action in self.actions.values() for run in of_action])

    def stride(self) -> int:
        """Returns a stride at which the median action has about eight rows, and nothing that is labelled is erased."""
        limits = [self.median / _MEDIAN_ROWS]
        limits += [_median(of_action) / _ACTION_ROWS for of_action in self.actions.values()]
        limits += [_median(kind) / _PAUSE_ROWS for kind in self._meant_pauses()]
        limits += [max(_median(kind) / _BRIEF_ROWS, _FINE_ENOUGH) for kind in self.brief()]
        # What is usually long may also be short. One such segment can be a slip of the hand, but two are meant.
        for kind in [*self.actions.values(), self.pauses]:
            lengths = sorted(run.length for run in kind if run.length > _SLIP_FRAMES)
            limits += [max(length / _SHORTEST_ROWS, _FINE_ENOUGH) for length in lengths[1:2]]
        return max(1, round(min(limits)))

    def brief(self) -> list[list[Run]]:
        """Returns the kinds of run that are far shorter than the usual action."""
        kinds = [kind for kind in self.actions.values() if self._is_brief(kind)]
        return kinds + [outliers for outliers in (self.interruptions(), self._outliers(self.pauses)) if outliers]

    def interruptions(self) -> list[Run]:
        """Returns the brief runs of actions that are usually long."""
        return self._outliers([run for kind in self.actions.values() if not self._is_brief(kind) for run in kind])

    def _is_brief(self, kind: list[Run]) -> bool:
        return _median(kind) <= self.median / _ACTION_ROWS

    def _outliers(self, some: list[Run]) -> list[Run]:
        outliers = [run for run in some if 2 * _SLIP_FRAMES <= run.length <= self.median / _MEDIAN_ROWS]
        return outliers if len(outliers) > 1 else []

    def _meant_pauses(self) -> list[list[Run]]:
        kinds = []
        for label, of_action in self.actions.items():
            between_repeats = [run for run in self.pauses if run.around == label]
            if len(between_repeats) >= _HABIT * len(of_action):
                kinds.append(between_repeats)
        return kinds + [self.pauses] * (_median(self.pauses) > _SLIP_FRAMES)


def _median(some: Sequence[Run]) -> float:
    return float(np.median([run.length for run in some] or [0]))
