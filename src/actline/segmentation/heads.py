"""Heads: sets of labels that exclude each other. Each has its own softmax and its own decoder."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from actline.core.grid import to_seconds
from actline.core.timeline import BACKGROUND, MODEL_SOURCE, Segment

NO_LABEL = -1
"""Stands for a head's label in padding, and wherever the truth is unknown."""


class Head(NamedTuple):
    """Labels of which one holds at a time, and the track that they are on."""

    labels: Sequence[str]
    track: str = ""

    @property
    def background(self) -> int:
        return self.labels.index(BACKGROUND) if BACKGROUND in self.labels else NO_LABEL


class FrameSpan(NamedTuple):
    """A segment as a network knows it: in frames, and with its label as a number within its head."""

    start: int
    end: int
    head: int
    label: int
    confidence: float


def columns(sizes: Sequence[int]) -> list[slice]:
    """Returns where each head's labels are among the network's outputs."""
    return [slice(*ends) for ends in itertools.pairwise([0, *itertools.accumulate(sizes)])]


def as_segment(span: FrameSpan, heads: Sequence[Head], rate: float | None) -> Segment:
    """Names a span of frames, in seconds if there is a rate."""
    start, end = (frame if rate is None else round(to_seconds(frame, rate), 6) for frame in (span.start, span.end))
    head = heads[span.head]
    return Segment(start, end, head.labels[span.label], head.track, round(span.confidence, 4), MODEL_SOURCE)
