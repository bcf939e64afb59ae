"""From each row's label probabilities to segments."""

from collections import deque
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from actline.core.grid import Floats, runs
from actline.segmentation.heads import NO_LABEL


def switch_costs(labels: Iterable[NDArray[np.int32]], classes: int) -> Floats:
    """Returns the cost of going from each label (row) to each other (column): more, the rarer it was in training."""
    counts = count_switches(labels, classes, 0.1)
    stay = np.eye(classes, dtype=bool)
    shares = counts / np.maximum((counts * ~stay).sum(1, keepdims=True), 0.1)
    return np.where(stay, 0, 0.5 - 0.5 * np.log(shares)).astype(np.float32)


def count_switches(labels: Iterable[NDArray[np.int32]], classes: int, least: float = 0) -> Floats:
    counts = np.full((classes, classes), least, float)
    for frames in labels:
        order = frames[runs(frames)[0]]
        known = (order[:-1] != NO_LABEL) & (order[1:] != NO_LABEL)
        np.add.at(counts, (order[:-1][known], order[1:][known]), 1)
    return counts


class Viterbi:
    """Finds the cheapest sequence of labels, a row at a time.

    Args:
        costs: From `switch_costs`.
        lag: Settles each row this many rows later, for good, which takes constant time and memory. By default, nothing
            is settled before `finish`.
    """

    def __init__(self, costs: Floats, lag: int | None = None) -> None:
        self._into = np.ascontiguousarray(-costs.T)
        self._lag = lag
        self._labels = np.arange(len(costs))
        self._score: Floats | None = None
        self._came_from: deque[NDArray[np.intp]] = deque()

    def push(self, log_probabilities: Floats) -> list[int]:
        """Takes `(rows, classes)`, and returns the labels of the rows that are now settled."""
        settled = []
        for row in log_probabilities:
            if self._score is None:
                came_from = self._labels
                score = row.astype(np.float64)
            else:
                options = self._into + self._score
                came_from = options.argmax(1)
                score = options[self._labels, came_from] + row
            self._score = score
            self._came_from.append(came_from)
            if self._lag is not None and len(self._came_from) > self._lag:
                self._came_from.popleft()
                oldest = self._labels
                for step in reversed(self._came_from):
                    oldest = step[oldest]
                settled.append(int(oldest[score.argmax()]))
                score[oldest != settled[-1]] = -np.inf
        return settled

    def finish(self) -> list[int]:
        """Returns the labels of the remaining rows."""
        label = 0 if self._score is None else int(self._score.argmax())
        labels = []
        while self._came_from:
            labels.append(label)
            label = int(self._came_from.pop()[label])
        return labels[::-1]


def boundaries(log_probabilities: Floats, labels: NDArray[np.intp], starts: NDArray[np.intp]) -> NDArray[np.float64]:
    """Places each change of label, in rows, where the two labels' probabilities cross between the rows' middles."""
    old = labels[starts - 1]
    new = labels[starts]
    before = np.maximum(log_probabilities[starts - 1, old] - log_probabilities[starts - 1, new], 0) + 1e-6
    after = np.maximum(log_probabilities[starts, new] - log_probabilities[starts, old], 0) + 1e-6
    return starts - 0.5 + before / (before + after)
