"""Loading batches in other processes, so that a GPU need not wait for them."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cv2
import joblib
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from actline.training.device import Runtime

Planned = tuple[Any, list[int]]
"""A batch's description, and the key of its randomness."""
Loaded = tuple[Any, np.random.Generator, int]
"""The batch, its generator as loading has left it, and a seed for PyTorch."""
Load = Callable[[Any, np.random.Generator], Any]

_MOST_LOADERS = 16


def spare_cores(runtime: Runtime) -> int:
    """Returns how many loaders a process should have. On a CPU, training itself needs the cores."""
    if runtime.device.type != "cuda" or sys.platform != "linux":  # elsewhere, a loader would run the user's script anew
        return 0
    return min(max(joblib.cpu_count() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 1, 0), _MOST_LOADERS)


def in_order(load: Load, plan: Iterable[Planned], loaders: int) -> Iterator[Loaded]:
    """Yields the same batches, however many processes load them."""
    batches = _Batches(load)
    if not loaders:
        return map(batches.__getitem__, plan)
    options: dict[str, Any] = {"multiprocessing_context": "fork", "pin_memory": torch.cuda.is_initialized()}
    return iter(
        DataLoader(batches, None, sampler=plan, num_workers=loaders, collate_fn=tuple, worker_init_fn=_alone, **options)
    )


class _Batches(Dataset[Loaded]):
    def __init__(self, load: Load) -> None:
        self._load = load

    def __getitem__(self, planned: Planned) -> Loaded:
        batch, key = planned
        rng = np.random.default_rng(key)
        seed = int(rng.integers(2**63))
        return self._load(batch, rng), rng, seed


def _alone(_: int) -> None:
    cv2.setNumThreads(0)
