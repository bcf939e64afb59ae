"""The one training loop.

Every batch draws its randomness from the seed and its place in the run. So a resumed run needs no random state to
repeat an unbroken one, and N processes give the weights of one process with `batches_per_step=N`.
"""

import io
import itertools
import logging
import math
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from actline.core.errors import ActlineError
from actline.core.files import write_bytes
from actline.core.progress import progress
from actline.training.device import Runtime
from actline.training.folder import read_tensors
from actline.training.loading import Planned, in_order

log = logging.getLogger(__name__)

CHECKPOINT_EVERY_S = 20


class Schedule(NamedTuple):
    """Clips gradients, warms the learning rate up from a share of it, and lowers it along a cosine.

    Attributes:
        rising: The share of the stage in which the rate rises by its whole height.
        falls_from: The share of the stage that is done when the cosine begins.
    """

    first_share: float
    rising: float
    falls_from: float
    longest_gradient: float

    def share(self, done: float) -> float:
        falling = math.cos(math.pi / 2 * max(done - self.falls_from, 0) / (1 - self.falls_from))
        return min(self.first_share + done / self.rising, falling**2)


class Task(ABC):
    """One stage of training.

    Attributes:
        name: Names the stage in progress and its checkpoint file; unique within a run.
        epochs: How often `batches` is gone through.
        networks: Everything that the stage changes, already on the device. All that a checkpoint must hold, such as a
            best score so far, is a parameter or buffer in here.
        optimisers: Stepped by the loop after `step`.
        schedule: For all of them; None keeps their rates constant.
        loaders: Processes that `load` batches ahead. With none, each is loaded when it is needed.
    """

    name: str
    epochs: int
    networks: nn.Module
    optimisers: Sequence[torch.optim.Optimizer]
    schedule: Schedule | None
    loaders: int = 0

    @abstractmethod
    def batches(self, rng: np.random.Generator) -> Sequence[Any]:
        """Plans an epoch: a cheap description of each batch, such as indices. Every epoch has as many."""

    def load(self, batch: Any, rng: np.random.Generator) -> Any:
        """Makes what `step` takes from a batch's description. It may run in another process, and uses no GPU."""
        return batch

    @abstractmethod
    def step(self, batch: Any, rng: np.random.Generator) -> Tensor:
        """Runs a batch forwards and backwards, and returns its loss."""

    def after_epoch(self, epoch: int) -> None:  # noqa: B027
        """Runs in every process after each epoch, counted from 0; for validation."""


def fit(
    task: Task, runtime: Runtime, *, seed: int, checkpoints: Path | None = None, batches_per_step: int | None = None
) -> list[float]:
    """Trains a task, going on from its checkpoint if there is one. A finished stage is only loaded.

    Args:
        task: The stage to train.
        runtime: The device and the processes.
        seed: Fixes every batch. The caller seeds the initial weights.
        checkpoints: The run's folder of checkpoints, from `training.folder.training_run`.
        batches_per_step: Batches whose gradients are averaged for one update; by default, one for each process.

    Returns:
        The mean loss of each epoch.
    """
    path = None if checkpoints is None else checkpoints / f"{task.name}.pt"
    losses = _restore(task, path) if path and path.exists() else []
    group_size = batches_per_step or runtime.processes
    saved = time.monotonic()
    stage = zlib.crc32(task.name.encode())

    count = len(task.batches(np.random.default_rng(0)))
    groups = [range(first, min(first + group_size, count)) for first in range(0, count, group_size)]
    own = [group[runtime.rank :: runtime.processes] for group in groups]
    loaded = in_order(task.load, _planned(task, [seed, stage], len(losses), own), task.loaders)

    with progress(f"Training the {task.name}", task.epochs - len(losses)) as advance:
        for epoch in range(len(losses), task.epochs):
            total = torch.zeros((), device=runtime.device)
            for step, group in enumerate(groups):
                for batch, rng, torch_seed in itertools.islice(loaded, len(own[step])):
                    runtime.seed(torch_seed)
                    total += task.step(batch, rng).detach()
                _average_gradients(task, runtime, len(group))
                _update(task, runtime, done=(epoch * len(groups) + step) / (task.epochs * len(groups)))
                advance(1 / len(groups))
            _share_buffers(task, runtime)
            task.after_epoch(epoch)
            losses.append(_sum(total, runtime).item() / count)
            if not math.isfinite(losses[-1]):
                raise ActlineError(
                    f"The {task.name}'s loss is not finite in epoch {epoch + 1}. Lower the learning rate."
                )
            due = epoch + 1 == task.epochs or time.monotonic() - saved > CHECKPOINT_EVERY_S
            if path and due and runtime.rank == 0:
                _save(task, losses, path)
                saved = time.monotonic()
    return losses


def _planned(task: Task, key: list[int], first_epoch: int, own: Sequence[range]) -> Iterator[Planned]:
    """Yields this process's batches, for all the epochs that are left."""
    for epoch in range(first_epoch, task.epochs):
        batches = task.batches(np.random.default_rng([*key, epoch]))
        yield from ((batches[index], [*key, epoch, index + 1]) for group in own for index in group)


def _update(task: Task, runtime: Runtime, done: float) -> None:
    for optimiser in task.optimisers:
        if task.schedule:
            (group,) = optimiser.param_groups
            nn.utils.clip_grad_norm_(group["params"], task.schedule.longest_gradient, foreach=runtime.foreach)
            group["lr"] = optimiser.defaults["lr"] * task.schedule.share(done)
        optimiser.step()
        optimiser.zero_grad()


def _sum(tensor: Tensor, runtime: Runtime) -> Tensor:
    if runtime.processes == 1:
        return tensor
    from accelerate.utils import reduce

    try:
        return reduce(tensor, "sum")
    except RuntimeError as error:
        raise ActlineError(
            f"Another process of this run has stopped or cannot be reached ({str(error)[:300]}). "
            "Start all of them again with --resume."
        ) from error


def _average_gradients(task: Task, runtime: Runtime, batches: int) -> None:
    if batches == 1 and runtime.processes == 1:
        return
    parameters = [p for optimiser in task.optimisers for group in optimiser.param_groups for p in group["params"]]
    flat = [(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in parameters]
    mean = _sum(torch.cat(flat), runtime) / batches
    for parameter, gradient in zip(parameters, mean.split([len(part) for part in flat]), strict=True):
        parameter.grad = torch.empty_like(parameter).copy_(gradient.view(parameter.shape))


def _share_buffers(task: Task, runtime: Runtime) -> None:
    """Gives every process the first one's running statistics, so that they all validate the same network."""
    if runtime.processes > 1:
        from accelerate.utils import broadcast

        broadcast(list(task.networks.buffers()))


def _save(task: Task, losses: list[float], path: Path) -> None:
    optimisers = [optimiser.state_dict() for optimiser in task.optimisers]
    buffer = io.BytesIO()  # PyTorch reports a full disk as a RuntimeError; Python names the cause
    torch.save({"losses": losses, "networks": task.networks.state_dict(), "optimisers": optimisers}, buffer)
    write_bytes(path, buffer.getbuffer())


def _restore(task: Task, path: Path) -> list[float]:
    state = read_tensors(path)
    task.networks.load_state_dict(state["networks"])
    for optimiser, saved in zip(task.optimisers, state["optimisers"], strict=True):
        optimiser.load_state_dict(saved)
    log.info("Resuming the %s after epoch %d of %d.", task.name, len(state["losses"]), task.epochs)
    return state["losses"]
