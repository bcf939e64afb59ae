"""From timelines to what a network learns: its heads, and each frame's label in each."""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from actline.core.errors import ActlineError
from actline.core.exclusion import exclusive_sets
from actline.core.grid import to_frame
from actline.core.labels import BACKGROUND
from actline.core.names import listing
from actline.core.timeline import Timeline
from actline.segmentation.heads import EACH, NO_LABEL, Head

log = logging.getLogger(__name__)


def find_heads(
    truths: Sequence[Timeline], listed: Sequence[str] = (), fps: float | None = None, *, individuals: bool = False
) -> list[Head]:
    """Returns a head for each set of labels that exclude each other.

    Args:
        listed: The classes of a model with one head, in order. Any more that are used follow.
        fps: The recordings' frame rate, by which overlaps are told from slips.
        individuals: Whether subjects are the individuals of pose files, who share their heads.
    """
    truths = [truth.as_truth() for truth in truths]
    subjects = sorted({s.subject for truth in truths for s in truth if s.is_action})
    if not subjects:
        raise ActlineError("The training videos show no action. Label some, or check --track.")
    owners = {name: EACH if individuals and name else name for name in subjects}
    heads = []
    for owner in dict.fromkeys(owners.values()):
        own = [name for name in subjects if owners[name] == owner]
        theirs = [truth.having(s for s in truth if s.subject in own) for truth in truths]
        for track, labels in exclusive_sets(theirs, fps):
            head = Head(labels, track, owner)
            heads.append(head._replace(labels=sorted(labels + [BACKGROUND] * is_ever_quiet(head, truths))))
    if len(heads) == 1:
        return [heads[0]._replace(labels=[*listed, *(label for label in heads[0].labels if label not in listed)])]
    return heads


def is_ever_quiet(head: Head, truths: Sequence[Timeline]) -> bool:
    """Says whether there is watched time in which none of a head's actions happens."""
    named = {subject for truth in truths for subject in truth.subjects if subject}
    subjects = named if head.subject == EACH else [head.subject]
    lanes = (truth.lane(name, head.track, head.labels).flattened() for truth in truths for name in subjects)
    return any(s.label == BACKGROUND for lane in lanes for s in lane)


def frame_labels(
    truth: Timeline, frames: int, heads: Sequence[Head], rate: float, individual: str | None = ""
) -> NDArray[np.int32]:
    """Returns `(frames, heads)`, as far as both the labels and the frames of features go.

    Args:
        individual: Whose labels the heads for `EACH` get. With None, theirs are unknown.
    """
    labels = np.full((min(frames, max(1, to_frame(truth.extent, rate))), len(heads)), NO_LABEL, np.int32)
    for column, head in zip(labels.T, heads, strict=True):
        if head.subject == EACH and individual is None:
            continue
        lane = truth.as_truth().lane(
            (individual or "") if head.subject == EACH else head.subject, head.track, head.labels
        )
        for segment in (s for s in lane.flattened() if s.label in head.labels):
            column[to_frame(segment.start, rate) : to_frame(segment.end, rate)] = head.labels.index(segment.label)
    return labels


def name_the_lost(truths: Sequence[Timeline], rate: float) -> None:
    """Tells of the segments that no frame of features shows."""
    lost = [
        f"{s.origin} ('{s.label}')"
        for truth in truths
        for s in truth
        if s.is_known and s.origin and to_frame(s.start, rate) == to_frame(s.end, rate)
    ]
    if lost:
        log.warning("%d segments fall between two frames of features: %s. Raise --rate.", len(lost), listing(lost, 5))
