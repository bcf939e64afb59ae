"""Counts for each video, then scores over videos; for timelines and clips alike."""

from actline.metrics.actions import ActionScores
from actline.metrics.confusion import Accuracy, Confusion
from actline.metrics.counts import Counts, count, matched, whole
from actline.metrics.scores import Comparison, Scores, score

__all__ = [
    "Accuracy",
    "ActionScores",
    "Comparison",
    "Confusion",
    "Counts",
    "Scores",
    "count",
    "matched",
    "score",
    "whole",
]
