"""The settings that the default recipe reads off the training labels."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from actline.core.grid import runs
from actline.segmentation.heads import NO_LABEL
from actline.segmentation.lengths import Labels, Lengths
from actline.segmentation.settings import Recipe

# What to use where actions come in any order, and where they follow a routine.
_CUTS, _BLEND = (0.05, 0.002), (0.01, 0.045)
_ROUTINE_NATS = 0.3
# What to use where an action has few segments, and where it has plenty.
_DRIFT, _FEATURE_DROPOUT = (0.45, 0.1), (0.25, 0.1)
_SEGMENTS_OF_AN_ACTION = 100, 180
_WIDE_VIEW = 500


def adapted(recipe: Recipe, heads: Sequence[Lengths]) -> Recipe:
    """Fills in the stride and the augmentation that the recipe leaves open.

    Where actions follow a routine, context can repair bad features, so features are spoiled heavily and the order is
    kept. Where they don't, the order is noise that a network would memorise, so it is cut up. Plenty of labels
    need little of either, and are learned worse with it.
    """
    information = fmean(order_information(head.videos, head.classes, head.background) for head in heads)
    routine = float(np.clip(information / _ROUTINE_NATS, 0, 1))
    # Blending teaches that a brief look of another action is a flaw, which such labels contradict.
    is_interrupted = any(head.interruptions() for head in heads)
    kinds = [len(kind) for head in heads for kind in head.actions.values()]
    plenty = float(np.interp(fmean(kinds or [0]), _SEGMENTS_OF_AN_ACTION, (0, 1)))
    found = {
        "stride": min(head.stride() for head in heads),
        "cuts": _between(_CUTS, max(routine, plenty)),
        "blend": 0 if is_interrupted else _between(_BLEND, routine),
        "drift": _between(_DRIFT, plenty),
        "feature_dropout": _between(_FEATURE_DROPOUT, plenty),
    }
    return recipe.changed(**{key: value for key, value in found.items() if getattr(recipe, key) is None})


def _between(ends: tuple[float, float], share: float) -> float:
    return round(float(np.interp(share, (0, 1), ends)), 4)


def for_view(recipe: Recipe, features: int) -> Recipe:
    """Drops more of a wide view, in which a network could else learn the training videos by heart."""
    if features < _WIDE_VIEW:
        return recipe
    shares = {"dropout": recipe.dropout, "feature_dropout": recipe.feature_dropout or 0}
    return recipe.changed(**{name: share + (1 - share) * recipe.wide_dropout for name, share in shares.items()})


def order_information(videos: Labels, classes: int, background: int) -> float:
    """Returns how much an action tells about the next different one, in nats, judging each change by all the others."""
    counts = np.zeros((classes, classes))
    for labels in videos:
        actions = labels[(labels != background) & (labels != NO_LABEL)]
        order = actions[runs(actions)[0]]
        np.add.at(counts, (order[:-1], order[1:]), 1)
    common = (counts.sum(0) + 0.5) * (1 - np.eye(classes))
    common /= np.maximum(common.sum(1, keepdims=True), 0.5)
    before, after = np.nonzero(counts)
    seen, chance = counts[before, after], common[before, after]
    knowing = (seen - 1 + 3 * chance) / (counts.sum(1)[before] - 1 + 3)
    return float((seen * np.log(knowing / chance)).sum() / max(seen.sum(), 1))
