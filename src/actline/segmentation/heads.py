"""Heads: sets of labels that exclude each other. Each has its own softmax and its own decoder."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from actline.core.grid import to_seconds
from actline.core.labels import BACKGROUND
from actline.core.timeline import MODEL_SOURCE, Segment

NO_LABEL = -1
"""Stands for a head's label in padding, and wherever the truth is unknown."""
EACH = "*"
"""The subject of a head that speaks of each individual in turn."""


class Head(NamedTuple):
    """Labels of which one holds at a time, the track that they are on, and whom they are about.

    Attributes:
        subject: "" for the recording as a whole, `EACH`, or a role such as "child".
    """

    labels: Sequence[str]
    track: str = ""
    subject: str = ""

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


def as_segment(span: FrameSpan, heads: Sequence[Head], rate: float | None, subject: str = "") -> Segment:
    """Names a span of frames, in seconds if there is a rate. `subject` is the individual that it is about, if any."""
    start, end = (frame if rate is None else round(to_seconds(frame, rate), 6) for frame in (span.start, span.end))
    head = heads[span.head]
    who = subject if head.subject in ("", EACH) else "/".join(filter(None, (subject, head.subject)))
    return Segment(start, end, head.labels[span.label], head.track, round(span.confidence, 4), MODEL_SOURCE, "", who)
