"""The time grid: the only place where seconds become frames.

On a grid of `rate` rows a second, row `i` spans `[i / rate, (i + 1) / rate)` and stands for its centre: it shows the
picture, and takes the label, of that moment.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Pixels = NDArray[np.uint8]

EPSILON = 1e-6
"""Times closer than this are the same time."""


def to_frame(time_s: float, rate: float) -> int:
    """Returns the first row whose centre is at or after a time; for a duration, the number of rows in it."""
    # The margin keeps a time that is exactly a row's centre from going either way by rounding error.
    return math.ceil(time_s * rate - 0.5 - EPSILON)


def to_seconds(frame: float, rate: float) -> float:
    """Returns the time at which a row starts."""
    return frame / rate


def runs(values: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Returns the starts and the (excluded) ends of the runs of equal values."""
    edges = np.flatnonzero(values[1:] != values[:-1]) + 1
    if len(values) == 0:
        return edges, edges
    return np.append(0, edges), np.append(edges, len(values))


@dataclass(frozen=True)
class Features:
    """One row of numbers for each step of a time grid.

    Attributes:
        values: `(frames, features)`; may be a memory map.
        rate: Rows a second, where known.
        duration: The video's length in seconds, where known.
        encoder: The identity of the encoder that made them, where known.
        subjects: Where each has features of its own, their names. The columns of `values` are theirs in turn.
        skeleton: The points that they were made of, if they come from a pose file.
    """

    values: NDArray[np.floating]
    rate: float | None = None
    duration: float | None = None
    encoder: str | None = None
    subjects: Sequence[str] = ()
    skeleton: Mapping[str, Any] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def by_subject(self) -> dict[str, NDArray[np.floating]]:
        """Returns `(frames, features)` for each subject; under the name "" if there are not several."""
        if len(self.subjects) < 2:
            return {"": self.values}
        return dict(zip(self.subjects, np.split(self.values, len(self.subjects), 1), strict=True))
