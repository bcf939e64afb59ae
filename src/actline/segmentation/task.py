"""Segmentation as a task for the training loop."""

import numpy as np
import torch
from torch import Tensor

from actline.segmentation.batches import WholeVideos
from actline.segmentation.excerpts import Excerpts
from actline.segmentation.losses import draw_exchange, total_loss
from actline.segmentation.network import Network
from actline.segmentation.settings import Recipe
from actline.training.device import Runtime
from actline.training.loop import Schedule, Task

_ANNEALING = Schedule(first_share=0.04, rising=0.1, falls_from=0.1, longest_gradient=1.0)


class SegmentationTask(Task):
    """Trains a network by a recipe. The last weights are kept: nothing is chosen by a score."""

    def __init__(
        self, name: str, network: Network, source: WholeVideos | Excerpts, recipe: Recipe, runtime: Runtime, epochs: int
    ) -> None:
        self.name = name
        self.networks = network.to(runtime.device).train()
        self.source = source
        self.recipe = recipe
        self.runtime = runtime
        self.epochs = epochs
        self.schedule = _ANNEALING if recipe.anneal else None
        rate, decay = recipe.learning_rate, recipe.weight_decay
        learned = [weights for weights in network.parameters() if weights.requires_grad]
        self.optimisers = [torch.optim.AdamW(learned, rate, weight_decay=decay, fused=True)]

    def batches(self, rng: np.random.Generator) -> list[list[range]]:
        parts = [self.source.parts[i] for i in rng.permutation(len(self.source.parts))]
        size = self.recipe.batch_size
        return [parts[i : i + size] for i in range(0, len(parts), size)]

    def step(self, batch: list[range], rng: np.random.Generator) -> Tensor:
        rows, labels, lengths = self.source.draw(batch, rng)
        frames = labels.shape[1]
        mask = None
        exchange = None
        if min(lengths) < frames:
            mask = self._send(torch.arange(frames) < torch.tensor(lengths)[:, None])
        if self.recipe.self_supervision:
            exchange = self._send(torch.from_numpy(draw_exchange(lengths, frames, self.recipe.eta, rng)))
        with self.runtime.autocast():
            outputs = self.networks(self._send(rows), mask, exchange)
        loss = total_loss(outputs, self._send(labels), mask, exchange, self.recipe)
        loss.backward()
        return loss

    def _send(self, tensor: Tensor) -> Tensor:
        """Copies to the device; from pinned memory on CUDA, so that a step never waits for the one before."""
        if self.runtime.device.type == "cuda":
            return tensor.pin_memory().to(self.runtime.device, non_blocking=True)
        return tensor.to(self.runtime.device)
