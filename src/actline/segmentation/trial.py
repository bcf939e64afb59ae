"""Finding a model's `Trust` on training videos that a trial run did not see."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax, logit, softmax
from torch import Tensor

from actline.core.grid import Floats, runs
from actline.segmentation.heads import NO_LABEL
from actline.segmentation.model import Model
from actline.segmentation.trust import SUREST, Trust

# Neighbouring rows tell much the same, so a segment counts as one observation, up to this many.
_MOST_OBSERVATIONS = 60
# The spread of the prior on each fitted number. Without evidence, views count alike and confidence is as it was.
_PRIOR_SPREAD = 0.7


def hold_out(groups: Sequence[str], share: float) -> list[bool]:
    """Says which videos a trial keeps back: whole groups if there are several, and at least one but never all."""
    names = groups if len(set(groups)) > 1 else [f"{number:09}" for number in range(len(groups))]
    distinct = sorted(set(names))
    count = min(max(1, round(share * len(distinct))), len(distinct) - 1) if share else 0
    held = {distinct[int((place + 0.5) * len(distinct) / count)] for place in range(count)}
    return [name in held for name in names]


def judge(model: Model, beliefs: Sequence[Sequence[Tensor]], held: Sequence[Floats], learned: Sequence[Floats]) -> None:
    """Sets a model's trust.

    Args:
        model: The finished model.
        beliefs: For each view, its trial's log probabilities on each held-out video.
        held: Those videos' labels, `(frames, heads)`.
        learned: The labels of the videos that the trial learned from.
    """
    stride = model.rows.stride
    middles = [labels[np.minimum(np.arange(0, len(labels), stride) + stride // 2, len(labels) - 1)] for labels in held]
    stacked = np.stack([torch.cat(list(own)).numpy() for own in beliefs])
    heads, segments = [], 0
    for columns, truth, seen in zip(model.columns, np.concatenate(middles).T, np.concatenate(learned).T, strict=True):
        fair = np.isin(truth, np.unique(seen)) & (truth != NO_LABEL)  # no view can know a label that it never saw
        heads.append((stacked[:, fair, columns], truth[fair]))
        segments += len(runs(truth[fair])[0])
    if not segments:
        return
    right = np.concatenate([own.argmax(-1) == truth for own, truth in heads], 1)
    model.trust = Trust(_fit_weights(heads, segments), accuracies=(100 * right.mean(1)).round(1).tolist())
    outcomes = []
    for labels, *own in zip(held, *beliefs, strict=True):
        for span in model.spans(model.fuse(own).numpy(), len(labels)):
            truth = labels[span.start : span.end, span.head]
            if known := (truth != NO_LABEL).sum():
                outcomes.append((span.confidence, (truth == span.label).sum() / known, known))
    slope, shift = _fit_line(*np.transpose(outcomes))
    model.trust = model.trust._replace(slope=slope, shift=shift)


def _fit_weights(heads: Sequence[tuple[Floats, Floats]], segments: int) -> list[float]:
    """Returns the weights under which the views' geometric mean best explains the true labels.

    Args:
        heads: For each head, the log probabilities, `(views, rows, labels)`, and the true label of each row.
        segments: How many true segments the rows make.
    """
    rows = sum(len(truth) for _, truth in heads)

    def cost(numbers: Floats) -> float:
        weights = np.exp(numbers[0]) * softmax(numbers[1:])
        fused = ((log_softmax(np.tensordot(weights, beliefs, 1), -1), truth) for beliefs, truth in heads)
        surprise = -sum(joint[np.arange(len(truth)), truth].sum() for joint, truth in fused) / rows
        return min(segments, _MOST_OBSERVATIONS) * surprise + _prior(numbers[1:])

    return softmax(minimize(cost, np.zeros(1 + len(heads[0][0]))).x[1:]).round(4).tolist()


def _fit_line(beliefs: Floats, shares_right: Floats, lengths: Floats) -> tuple[float, float]:
    """Returns the slope and the shift, from predicted segments' beliefs, shares that are right, and lengths."""
    odds = logit(np.clip(beliefs, SUREST, 1 - SUREST))

    def cost(numbers: Floats) -> float:
        corrected = np.exp(numbers[0]) * odds + numbers[1]
        surprise = -shares_right * log_expit(corrected) - (1 - shares_right) * log_expit(-corrected)
        return min(len(beliefs), _MOST_OBSERVATIONS) * np.average(surprise, weights=lengths) + _prior(numbers)

    log_slope, shift = minimize(cost, np.zeros(2)).x
    return round(float(np.exp(log_slope)), 4), round(float(shift), 4)


def _prior(numbers: Floats) -> float:
    return float(np.square(numbers / _PRIOR_SPREAD).sum() / 2)
