"""DTGRM's frame exchange and its losses (equations 6 to 8)."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from actline.segmentation.heads import NO_LABEL
from actline.segmentation.network import Outputs
from actline.segmentation.settings import Recipe

_SMOOTHING_LIMIT = 16


def draw_exchange(lengths: list[int], frames: int, eta: float, rng: np.random.Generator) -> NDArray[np.int64]:
    """Returns `(videos, frames)`: for each video, an order in which disjoint pairs, η% of its frames, are swapped."""
    orders = np.tile(np.arange(frames, dtype=np.int64), (len(lengths), 1))
    for order, length in zip(orders, lengths, strict=True):
        first, second = rng.choice(length, (2, int(length // 2 * eta / 100)), replace=False)
        order[first], order[second] = second, first
    return orders


def total_loss(
    outputs: Outputs, labels: Tensor, mask: Tensor | None, exchange: Tensor | None, recipe: Recipe
) -> Tensor:
    """Equation 8, summed over the stages and averaged over the heads.

    Args:
        outputs: The network's logits.
        labels: `(videos, frames, heads)`.
        mask: `(videos, frames)`: false in padding.
        exchange: The order that the network was given, if any.
        recipe: Gives ω, λc and λe.
    """
    real = torch.ones_like(labels[..., 0], dtype=torch.bool) if mask is None else mask
    losses = []
    for logits, own in zip(outputs.classes.split(outputs.heads, -1), labels.unbind(-1), strict=True):
        ordered, *copies = _log_probabilities(logits).split(len(labels), 1)
        loss = cross_entropy(ordered, own) + recipe.omega * smoothing(ordered, real)
        for copy in copies:
            loss = loss + recipe.lambda_c * cross_entropy(copy, own) + recipe.omega * smoothing(copy, real)
        losses.append(loss)
    loss = torch.stack(losses).mean()
    if exchange is not None and outputs.exchanged is not None:
        moved = (exchange != torch.arange(labels.shape[1], device=labels.device)).long().masked_fill(~real, NO_LABEL)
        loss = loss + recipe.lambda_e * cross_entropy(_log_probabilities(outputs.exchanged), moved)
    return loss


def cross_entropy(log_probabilities: Tensor, labels: Tensor) -> Tensor:
    """The mean over labelled frames, summed over stages. Takes `(stages, videos, classes, frames)`."""
    known = labels != NO_LABEL
    chosen = log_probabilities.gather(2, labels.clamp_min(0)[:, None].expand(len(log_probabilities), -1, -1, -1))
    return -(chosen.squeeze(2) * known).sum() / known.sum().clamp_min(1)


def smoothing(log_probabilities: Tensor, real: Tensor) -> Tensor:
    """MS-TCN's truncated squared change between frames, the earlier held constant, summed over stages."""
    change = log_probabilities[..., 1:] - log_probabilities.detach()[..., :-1]
    pairs = real[:, 1:]
    return ((change * change).clamp_max(_SMOOTHING_LIMIT).mean(2) * pairs).sum() / pairs.sum().clamp_min(1)


def _log_probabilities(logits: Tensor) -> Tensor:
    """Puts frames last, because a softmax over a few classes is several times as fast across rows as along them."""
    return logits.transpose(-1, -2).to(torch.promote_types(logits.dtype, torch.float32)).contiguous().log_softmax(-2)
