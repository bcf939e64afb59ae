"""The settings that the default recipe reads off the training labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from actline.segmentation.losses import UNLABELLED
from actline.segmentation.settings import Recipe
from actline.timeline import BACKGROUND, runs

Labels = Sequence[NDArray[np.int32]]

# What to use where actions come in any order, and where they follow a routine.
_CUTS, _BLEND = (0.05, 0.002), (0.01, 0.045)
_ROUTINE_NATS = 0.3


def adapted(recipe: Recipe, videos: Labels, classes: Sequence[str]) -> Recipe:
    """Fills in the stride and the augmentation that the recipe leaves open.

    Where actions follow a routine, context can repair bad features, so features are spoiled heavily and the order is
    kept. Where they don't, the order is noise that a network would memorise, so it is cut up.
    """
    background = classes.index(BACKGROUND) if BACKGROUND in classes else UNLABELLED
    routine = float(np.clip(order_information(videos, len(classes), background) / _ROUTINE_NATS, 0, 1))
    found = {
        "stride": choose_stride(videos, background),
        "cuts": round(float(np.interp(routine, (0, 1), _CUTS)), 4),
        "blend": round(float(np.interp(routine, (0, 1), _BLEND)), 4),
    }
    return Recipe.of(recipe.model_dump(), {key: value for key, value in found.items() if getattr(recipe, key) is None})


def choose_stride(videos: Labels, background: int) -> int:
    """Returns a stride at which the median action has about eight rows, and each label's median at least three."""
    spans = [(labels, *runs(labels)) for labels in videos]
    label = np.concatenate([labels[starts] for labels, starts, _ in spans])
    length = np.concatenate([ends - starts for _, starts, ends in spans])
    actions = sorted(set(label.tolist()) - {UNLABELLED, background})
    if not actions:
        return 1
    # A label with only a segment or two may be a slip of the hand, and must not set the pace for all.
    shortest = min((np.median(x) for action in actions if len(x := length[label == action]) >= 3), default=np.inf)
    return max(1, round(float(min(np.median(length[np.isin(label, actions)]) / 8, shortest / 3))))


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
