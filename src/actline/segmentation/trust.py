"""How far to trust each view of a model, and the model as a whole."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from actline.core.grid import runs
from actline.segmentation.heads import NO_LABEL, FrameSpan, Head

SUREST = 1e-4
_FEW_SEGMENTS, _PRIOR_SEGMENTS = 40, 6
_LONGER = 1.5


class Trust(NamedTuple):
    """Each view's weight, and the line in log odds from a label's mean probability to its chance of being right.

    Attributes:
        accuracies: What each view scored alone on the held-out labels, in percent, if any were held out.
        held_out: The frames that were held out, what all views scored on them and, if there was one, its parent did.
        lift: What is added to each label's log probability, so that rare ones are not passed over.
        novelty: For a model of few labels, the chance that a new segment is of an action that it has never seen.
        longest: For such a model, the frames of the longest segment that each label has had; by head.
    """

    weights: Sequence[float]
    slope: float = 1
    shift: float = 0
    accuracies: Sequence[float] = ()
    held_out: Mapping[str, float] | None = None
    lift: Sequence[float] = ()
    novelty: float = 0
    longest: Sequence[Sequence[int]] = ()

    def chance(self, belief: float) -> float:
        """Never raises a belief: held-out videos are more like the training videos than new ones are."""
        if (self.slope, self.shift) == (1, 0):
            return min(belief, 1)
        bounded = min(max(belief, SUREST), 1 - SUREST)
        odds = (bounded / (1 - bounded)) ** self.slope * math.exp(self.shift)
        return min(belief, odds / (1 + odds))

    def corrected(self, span: FrameSpan) -> FrameSpan:
        """Turns a span's mean probability into its chance of being right.

        A model of few labels calls whatever it doesn't know by a name that it does. That shows as a span far longer
        than any that it has learned from.
        """
        longest = self.longest[span.head][span.label] if self.longest else 0
        plausible = min(1, _LONGER * longest / (span.end - span.start)) if longest else 1
        return span._replace(confidence=min(self.chance(span.confidence), 1 - self.novelty) * plausible)

    def knowing(self, videos: Sequence[NDArray[np.int32]], heads: Sequence[Head]) -> "Trust":
        """Notes how little the labels of some videos, `(frames, heads)`, have shown."""
        lengths: list[list[list[int]]] = [[[] for _ in head.labels] for head in heads]
        for head, column in ((head, column) for labels in videos for head, column in enumerate(labels.T)):
            for start, end in zip(*runs(column), strict=True):
                if column[start] not in (NO_LABEL, heads[head].background):
                    lengths[head][column[start]].append(int(end - start))
        counts = [len(own) for of_head in lengths for own in of_head]
        if sum(counts) >= _FEW_SEGMENTS:
            return self._replace(novelty=0, longest=())
        # Good and Turing's estimate: new kinds come about as often as kinds that were seen once.
        novelty = counts.count(1) / (sum(counts) + _PRIOR_SEGMENTS)
        return self._replace(
            novelty=round(novelty, 4), longest=[[max(own, default=0) for own in one] for one in lengths]
        )


def describe_held_out(held_out: Mapping[str, float], rate: float | None) -> str:
    amount = f"{held_out['frames'] / rate:.0f} s" if rate else f"{held_out['frames']} frames"
    change = f"went from {held_out['before']:.0f}% to" if "before" in held_out else "was"
    return f"On {amount} of labelled time that a trial run held out, accuracy {change} {held_out['accuracy']:.0f}%."
