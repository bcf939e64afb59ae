"""From timelines to what a network learns: its heads, and each frame's label in each."""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from actline.core.errors import ActlineError
from actline.core.grid import to_frame
from actline.core.names import listing
from actline.core.timeline import BACKGROUND, Timeline
from actline.segmentation.heads import NO_LABEL, Head

log = logging.getLogger(__name__)


def find_heads(truths: Sequence[Timeline], listed: Sequence[str] = ()) -> list[Head]:
    """Returns a head for each track of flattened timelines: with the `listed` classes, and any more that they use."""
    known = {(s.track, s.label) for truth in truths for s in truth if s.is_known}
    if {label for _, label in known} <= {BACKGROUND}:
        raise ActlineError("The training videos show no action. Label some, or check --track.")
    heads = []
    for track in sorted({track for track, _ in known}):
        used = sorted(label for own, label in known if own == track and label not in listed)
        heads.append(Head([*listed, *used], track))
    return heads


def frame_labels(
    truths: Sequence[Timeline], frames: Sequence[int], heads: Sequence[Head], rate: float
) -> list[NDArray[np.int32]]:
    """Returns `(frames, heads)` for each video, as far as both its labels and its frames of features go."""
    places = {
        (head.track, x): (place, number) for place, head in enumerate(heads) for number, x in enumerate(head.labels)
    }
    videos, lost = [], []
    for truth, count in zip(truths, frames, strict=True):
        labels = np.full((min(count, max(1, to_frame(truth.extent, rate))), len(heads)), NO_LABEL, np.int32)
        for segment in (s for s in truth if s.is_known):
            place, number = places[segment.track, segment.label]
            rows = labels[to_frame(segment.start, rate) : to_frame(segment.end, rate), place]
            rows[:] = number
            if len(rows) == 0 and segment.origin:
                lost.append(f"{segment.origin} ('{segment.label}')")
        videos.append(labels)
    if lost:
        log.warning("%d segments fall between two frames of features: %s. Raise --rate.", len(lost), listing(lost, 5))
    if all((labels == NO_LABEL).all() for labels in videos):
        raise ActlineError("No frame of the training videos has a label. Label some, or raise --rate.")
    return videos
