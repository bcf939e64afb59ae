"""Balanced and plain accuracy of class labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Accuracy:
    """Scores in percent.

    Attributes:
        balanced: The mean recall of the classes that occur in the truth.
        plain: The share that is right.
        confusion: `confusion[i][j]` counts how often `labels[i]` was taken for `labels[j]`.
    """

    balanced: float
    plain: float
    count: int
    recall: dict[str, float]
    labels: list[str]
    confusion: list[list[int]]


def accuracy(truth: Sequence[str], predicted: Sequence[str]) -> Accuracy:
    """Scores predictions against the truth, position by position."""
    labels = sorted({*truth, *predicted})
    place = {label: i for i, label in enumerate(labels)}
    matrix = np.zeros((len(labels), len(labels)), int)
    np.add.at(matrix, ([place[label] for label in truth], [place[label] for label in predicted]), 1)
    recall = {label: float(100 * matrix[i, i] / matrix[i].sum()) for label, i in place.items() if matrix[i].any()}
    plain = float(100 * matrix.trace() / len(truth))
    return Accuracy(sum(recall.values()) / len(recall), plain, len(truth), recall, labels, matrix.tolist())
