"""Finding a model's `Trust` on training videos that a trial run did not see."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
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
# Rare labels are lifted only on the evidence of many segments, and for a gain of some points.
_LIFTS, _SEGMENTS_FOR_A_LIFT, _CLEAR_POINTS = (0.3, 0.5, 0.7), 300, 2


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
        return trial_on_ends(examples, share, lambda example: np.zeros(len(example.labels), bool))
    is_held = hold_out(groups, share)
    learned = [example for example, out in zip(examples, is_held, strict=True) if not out]
    count = len({group for group, out in zip(groups, is_held, strict=True) if not out})
    return Trial(learned, list(itertools.compress(examples, is_held)), count)


def trial_on_ends(examples: Sequence[Example], share: float, is_seen: Callable[[Example], NDArray[np.bool_]]) -> Trial:
    """Keeps back the end of each example's labelled time, of that which has not been learned from before."""
    learned, held = [], []
    for example in examples:
        is_new = (example.labels != NO_LABEL).any(1) & ~is_seen(example)
        is_late = (is_new & (np.cumsum(is_new) > (1 - share) * np.sum(is_new)))[:, None]
        learned.append(replace(example, labels=np.where(is_late, NO_LABEL, example.labels)))
        held += [replace(example, labels=np.where(is_late, example.labels, NO_LABEL))] * bool(is_late.any())
    can_learn = any((example.labels != NO_LABEL).any() for example in learned)
    return Trial(learned, held if can_learn else [], 1)


def accuracy_on(trial: Trial, model: Model, beliefs: Sequence[Floats], numbers: Sequence[Sequence[int]] = ()) -> float:
    """Returns the percentage of the held-out labels that a model decodes from its log probabilities on each video.

    Args:
        numbers: For each head of a parent, the number that each of its labels has in the trial.
    """
    right = 0
    for example, own in zip(trial.held, beliefs, strict=True):
        for start, end, head, label, _ in (
            s for n in range(len(model.columns)) for s in model.spans(own, len(example.labels), n)
        ):
            right += int((example.labels[start:end, head] == (numbers[head][label] if numbers else label)).sum())
    return round(100 * right / sum(int((example.labels != NO_LABEL).sum()) for example in trial.held), 1)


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
    lifts = [
        _choose_lift(np.tensordot(weights, own, 1), truth, seen)
        for (own, truth), seen in zip(heads, learned.T, strict=True)
    ]
    if any(lift.any() for lift in lifts):
        model.trust = model.trust._replace(lift=np.concatenate(lifts).round(3).tolist())
    outcomes = []
    for labels, *own in zip(held, *beliefs, strict=True):
        fused = model.fuse(own).numpy()
        for span in (span for head in range(len(heads)) for span in model.spans(fused, len(labels), head)):
            truth = labels[span.start : span.end, span.head]
            if known := (truth != NO_LABEL).sum():
                outcomes.append((span.confidence, (truth == span.label).sum() / known, known))
    slope, shift = _fit_line(*np.transpose(outcomes))
    model.trust = model.trust._replace(slope=slope, shift=shift)


def _choose_lift(beliefs: Floats, truth: Floats, learned: Floats) -> Floats:
    """Takes out a share of how common each label was in training, if that clearly helps on the held-out rows."""
    counts = np.bincount(learned[learned != NO_LABEL], minlength=beliefs.shape[1])
    rarity = np.where(counts > 0, np.log((counts.max() + 1) / (counts + 1)), 0)

    def merit(share: float) -> float:
        taken = (beliefs + share * rarity).argmax(1)
        hits = np.bincount(truth[taken == truth], minlength=len(counts))
        sizes = np.bincount(truth, minlength=len(counts)) + np.bincount(taken, minlength=len(counts))
        return 100 * (np.mean(2 * hits[sizes > 0] / sizes[sizes > 0]) + hits.sum() / len(truth) / 2)

    if len(runs(truth)[0]) < _SEGMENTS_FOR_A_LIFT:
        return 0 * rarity
    best = max(_LIFTS, key=merit)
    return best * rarity if merit(best) > merit(0) + _CLEAR_POINTS else 0 * rarity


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
