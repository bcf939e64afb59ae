"""The settings that the default recipe reads off the training labels."""

import numpy as np

from actline.segmentation.lengths import Labels, Lengths
from actline.segmentation.losses import UNLABELLED
from actline.segmentation.settings import Recipe
from actline.timeline import runs

# What to use where actions come in any order, and where they follow a routine.
_CUTS, _BLEND = (0.05, 0.002), (0.01, 0.045)
_ROUTINE_NATS = 0.3


def adapted(recipe: Recipe, videos: Labels, classes: int, background: int) -> Recipe:
    """Fills in the stride and the augmentation that the recipe leaves open.

    Where actions follow a routine, context can repair bad features, so features are spoiled heavily and the order is
    kept. Where they don't, the order is noise that a network would memorise, so it is cut up.
    """
    routine = float(np.clip(order_information(videos, classes, background) / _ROUTINE_NATS, 0, 1))
    lengths = Lengths(videos, background)
    found = {
        "stride": lengths.stride(),
        "cuts": round(float(np.interp(routine, (0, 1), _CUTS)), 4),
        # Blending teaches that a brief look of another action is a flaw, which such labels contradict.
        "blend": 0 if lengths.interruptions() else round(float(np.interp(routine, (0, 1), _BLEND)), 4),
    }
    return Recipe.of(recipe.model_dump(), {key: value for key, value in found.items() if getattr(recipe, key) is None})


def order_information(videos: Labels, classes: int, background: int) -> float:
    """Returns how much an action tells about the next different one, in nats, judging each change by all the others."""
    counts = np.zeros((classes, classes))
    for labels in videos:
        actions = labels[(labels != background) & (labels != UNLABELLED)]
        order = actions[runs(actions)[0]]
        np.add.at(counts, (order[:-1], order[1:]), 1)
    common = (counts.sum(0) + 0.5) * (1 - np.eye(classes))
    common /= np.maximum(common.sum(1, keepdims=True), 0.5)
    before, after = np.nonzero(counts)
    seen, chance = counts[before, after], common[before, after]
    knowing = (seen - 1 + 3 * chance) / (counts.sum(1)[before] - 1 + 3)
    return float((seen * np.log(knowing / chance)).sum() / max(seen.sum(), 1))
