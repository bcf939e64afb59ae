"""How far to trust each view of a model, and the model as a whole."""

import math
from collections.abc import Sequence
from typing import NamedTuple

SUREST = 1e-4


class Trust(NamedTuple):
    """Each view's weight, and the line in log odds from a label's mean probability to its chance of being right.

    Attributes:
        accuracies: What each view scored alone on the held-out videos, in percent, if any were held out.
    """

    weights: Sequence[float]
    slope: float = 1
    shift: float = 0
    accuracies: Sequence[float] = ()

    def chance(self, belief: float) -> float:
        """Never raises a belief: held-out videos are more like the training videos than new ones are."""
        if (self.slope, self.shift) == (1, 0):
            return min(belief, 1)
        bounded = min(max(belief, SUREST), 1 - SUREST)
        odds = (bounded / (1 - bounded)) ** self.slope * math.exp(self.shift)
        return min(belief, odds / (1 + odds))
