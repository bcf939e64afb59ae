"""Finding a model's `Trust` on training videos that a trial run did not see."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax, logit
from torch import Tensor

from actline.core.grid import Floats, runs
from actline.segmentation.heads import NO_LABEL
from actline.segmentation.model import Model
from actline.segmentation.pool import Example
from actline.segmentation.trust import SUREST, Trust

# Neighbouring rows tell much the same, so a segment counts as one observation, up to this many.
_MOST_OBSERVATIONS = 60
# A trial that learns from fewer groups is too unlike the model to be believed in full.
_ENOUGH_GROUPS = 4
# The spread of the prior on each fitted number. Without evidence, weights and confidence are as they were.
_PRIOR_SPREAD = 0.7
# An optional view counts only if it makes the held-out labels so many nats likelier.
_CLEAR_GAIN = 3


class Trial(NamedTuple):
    """What a trial run learns from, what it is judged on, and how many groups the former are."""

    learned: list[Example]
    held: list[Example]
    groups: int


class ViewPrior(NamedTuple):
    """A view's share before any evidence, and whether it is used only where that clearly helps."""

    share: float = 1
    is_optional: bool = False


def plan_trial(examples: Sequence[Example], share: float) -> Trial:
    """Keeps back whole groups if there are several, else recordings, else the end of the labelled time."""
    groups = [example.group for example in examples]
    if len(set(groups)) < 2:
        groups = [example.recording or f"{number:09}" for number, example in enumerate(examples)]
    if share and len(set(groups)) < 2:
        is_known = (examples[0].labels != NO_LABEL).any(1, keepdims=True)
        is_late = is_known.cumsum(0) > (1 - share) * is_known.sum()
        learned = [replace(e, labels=np.where(is_late, NO_LABEL, e.labels)) for e in examples]
        return Trial(learned, [replace(e, labels=np.where(is_late, e.labels, NO_LABEL)) for e in examples], 1)
    is_held = hold_out(groups, share)
    learned = [example for example, out in zip(examples, is_held, strict=True) if not out]
    count = len({group for group, out in zip(groups, is_held, strict=True) if not out})
    return Trial(learned, list(itertools.compress(examples, is_held)), count)


def hold_out(groups: Sequence[str], share: float) -> list[bool]:
    """Says which videos are of the groups that are kept back: at least one group, but never all."""
    distinct = sorted(set(groups))
    count = min(max(1, round(share * len(distinct))), len(distinct) - 1) if share else 0
    held = {distinct[int((place + 0.5) * len(distinct) / count)] for place in range(count)}
    return [name in held for name in groups]


def untried_weights(priors: Sequence[ViewPrior]) -> list[float]:
    shares = np.array([prior.share * (not prior.is_optional) for prior in priors])
    return (shares / shares.sum()).tolist()


def judge(model: Model, beliefs: Sequence[Sequence[Tensor]], trial: Trial, priors: Sequence[ViewPrior]) -> None:
    """Sets a finished model's trust, from each view's trial's log probabilities on each held-out video."""
    stride = model.rows.stride
    held = [example.labels for example in trial.held]
    learned = np.concatenate([example.labels for example in trial.learned])
    middles = [labels[np.minimum(np.arange(0, len(labels), stride) + stride // 2, len(labels) - 1)] for labels in held]
    stacked = np.stack([torch.cat(list(own)).numpy() for own in beliefs])
    heads, segments = [], 0
    for columns, truth, seen in zip(model.columns, np.concatenate(middles).T, learned.T, strict=True):
        fair = np.isin(truth, np.unique(seen)) & (truth != NO_LABEL)  # no view can know a label that it never saw
        heads.append((stacked[:, fair, columns], truth[fair]))
        segments += len(runs(truth[fair])[0])
    if not segments:
        return
    right = np.concatenate([own.argmax(-1) == truth for own, truth in heads], 1)
    observations = min(segments, _MOST_OBSERVATIONS) * min(trial.groups / _ENOUGH_GROUPS, 1) ** 2
    weights = _choose_weights(heads, observations, priors)
    model.trust = Trust(weights, accuracies=(100 * right.mean(1)).round(1).tolist())
    outcomes = []
    for labels, *own in zip(held, *beliefs, strict=True):
        fused = model.fuse(own).numpy()
        for span in (span for head in range(len(heads)) for span in model.spans(fused, len(labels), head)):
            truth = labels[span.start : span.end, span.head]
            if known := (truth != NO_LABEL).sum():
                outcomes.append((span.confidence, (truth == span.label).sum() / known, known))
    slope, shift = _fit_line(*np.transpose(outcomes))
    model.trust = model.trust._replace(slope=slope, shift=shift)


def _choose_weights(
    heads: Sequence[tuple[Floats, Floats]], observations: float, priors: Sequence[ViewPrior]
) -> list[float]:
    cost, weights = _fit_weights(heads, observations, np.array([prior.share for prior in priors]))
    if any(prior.is_optional for prior in priors):
        plain_cost, plain_weights = _fit_weights(heads, observations, np.array(untried_weights(priors)))
        return weights if cost < plain_cost - _CLEAR_GAIN else plain_weights
    return weights


def _fit_weights(
    heads: Sequence[tuple[Floats, Floats]], observations: float, shares: Floats
) -> tuple[float, list[float]]:
    """Returns the weights under which the views' geometric mean best explains the true labels, after their cost.

    Args:
        heads: For each head, the log probabilities, `(views, rows, labels)`, and the true label of each row.
        observations: How many independent ones the rows are worth.
        shares: The weights that are expected.
    """
    rows = sum(len(truth) for _, truth in heads)

    def weights_of(numbers: Floats) -> Floats:
        return shares * np.exp(numbers) / (shares @ np.exp(numbers))

    def cost(numbers: Floats) -> float:
        weights = np.exp(numbers[0]) * weights_of(numbers[1:])
        fused = ((log_softmax(np.tensordot(weights, beliefs, 1), -1), truth) for beliefs, truth in heads)
        surprise = -sum(joint[np.arange(len(truth)), truth].sum() for joint, truth in fused) / rows
        return observations * surprise + _prior(numbers[1:])

    best = minimize(cost, np.zeros(1 + len(shares)), bounds=[(-5, 5)] * (1 + len(shares)))
    return float(best.fun), weights_of(best.x[1:]).round(4).tolist()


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
