"""From frames of features to the rows that a network sees."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

_NUMBERS_AT_ONCE = 2**24


class RowMaker(nn.Module):
    """Makes one row of every `stride` frames: the first, as published, or their standardised mean."""

    mean: Tensor
    scale: Tensor

    def __init__(self, *, features: int, stride: int, standardise: bool) -> None:
        super().__init__()
        self.stride = stride
        self.standardise = standardise
        self.span = stride if standardise else 1
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))

    def forward(self, frames: Tensor, step: int | None = None) -> Tensor:
        """Takes `(frames, features)`, and returns a row for every `step` frames; by default, for every stride."""
        step = step or self.stride
        if self.span == 1:
            rows = frames[::step].clone() if self.standardise else frames[::step]
        else:
            starts = torch.arange(0, frames.shape[0], step, device=frames.device)
            window = starts[:, None] + torch.arange(self.span, device=frames.device)
            rows = F.embedding_bag(window.clamp_max(frames.shape[0] - 1), frames, mode="mean")
        return rows.sub_(self.mean).mul_(self.scale) if self.standardise else rows

    def of(self, values: NDArray[np.floating], step: int | None = None) -> Iterator[Tensor]:
        """Yields the rows of an array, which may be a long memory map, a piece at a time."""
        step = step or self.stride
        piece = max(1, _NUMBERS_AT_ONCE // (values.shape[1] * step))
        for start in range(0, len(values), piece * step):
            frames = as_tensor(values[start : start + (piece - 1) * step + self.span])
            yield self(frames.to(self.mean.device), step)[:piece]

    def measure(self, videos: Iterable[NDArray[np.floating]]) -> None:
        """Takes each feature's mean and standard deviation from the training videos."""
        count = 0
        sums = torch.zeros(2, len(self.mean), dtype=torch.float64)
        for values in videos:
            for piece in np.array_split(values, values.size // _NUMBERS_AT_ONCE + 1):
                frames = as_tensor(piece).double()
                count = count + len(frames)
                sums = sums + torch.stack([frames.sum(0), frames.square().sum(0)])
        mean, square = sums / count
        spread = (square - mean.square()).clamp_min(0).sqrt()
        self.mean.copy_(mean)
        # A feature that never varied in training has taught nothing, and must not shout when it does vary.
        self.scale.copy_(torch.where(spread > 1e-6 * square.sqrt(), 1 / spread, 0))


def as_tensor(values: NDArray[np.floating]) -> Tensor:
    """Views an array as float32, copying only if it must. The result is not to be written to."""
    with warnings.catch_warnings(action="ignore"):  # PyTorch warns of any read-only array
        return torch.from_numpy(np.ascontiguousarray(values, dtype=np.float32))
