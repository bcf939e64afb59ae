"""A sample of the features that a model has learned from, which it rehearses when it goes on learning."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray
from torch import Tensor

from actline.core.cache import file_digest
from actline.core.files import write_bytes
from actline.core.grid import Floats, runs
from actline.segmentation.heads import NO_LABEL
from actline.segmentation.losses import total_loss
from actline.segmentation.model import Branch, Model
from actline.segmentation.pool import Example, labelled_stretches
from actline.segmentation.settings import Recipe
from actline.training.card import MEMORY

_MOST_NUMBERS, _MOST_ROWS = 4_000_000, 20_000
_STEPS_IN_A_DEVIATION = 25
# A segment is kept with this many rows around each of its ends, and without the middle of a long one.
_AROUND = 6
_DREAM_ROWS, _DREAM_STEPS, _DREAM_SEGMENT = 1000, 30, 8
_FAINTEST = 0.35


@dataclass(frozen=True)
class Memory:
    """Rows in the order in which they were recorded.

    Attributes:
        rows: `(rows, features)`, standardised and rounded to a byte.
        labels: `(rows, heads)`.
        places: `(rows, 2)`: the `Example.mark` of each row's recording, and its middle frame there.
        seen: `(stretches, 3)`: the mark, the start and the end of all that was learned from, kept or not.
        scaling: `(2, features)`: the mean and the deviation that the rows were standardised by.
    """

    rows: NDArray[np.int8]
    labels: NDArray[np.int32]
    places: NDArray[np.int64]
    seen: NDArray[np.int64]
    scaling: Floats

    @classmethod
    def of(cls, examples: Sequence[Example], stride: int, earlier: "Memory | None" = None) -> "Memory":
        """Keeps segments of each label in turn until it is full, from the examples and from an earlier memory."""
        parts = [_rows_of(example, stride) for example in examples]
        known = [(example.mark, *ends) for example in examples for ends in labelled_stretches(example.labels, 0)]
        seen = np.array(known, np.int64).reshape(-1, 3)
        labels = np.concatenate([own for own, _ in parts] + ([earlier.labels] if earlier else []))
        places = np.concatenate([own for _, own in parts] + ([earlier.places] if earlier else []))
        width = examples[0].load().shape[1]
        kept = _choose(labels, min(_MOST_NUMBERS // width, _MOST_ROWS))
        *of_examples, of_earlier = np.split(kept, np.cumsum([len(own) for own, _ in parts]))
        values = [
            _means(example, np.flatnonzero(own), stride) for example, own in zip(examples, of_examples, strict=True)
        ]
        rows = np.concatenate(values + ([earlier.values()[of_earlier]] if earlier else []))
        return cls._rounded(rows, labels[kept], places[kept], np.concatenate([seen, earlier.seen]) if earlier else seen)

    @classmethod
    def dreamt_by(cls, model: Model) -> "Memory":
        """For a model that was stored without one: noise, bent until the model takes it for each of its labels."""
        rng = np.random.default_rng(0)
        count = _DREAM_ROWS // _DREAM_SEGMENT
        labels = np.stack([rng.integers(size, size=count) for size in model.network.heads], 1).repeat(_DREAM_SEGMENT, 0)
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)
            rows = np.hstack([_dream(branch, torch.from_numpy(labels)) for branch in model.branches])
        return cls._rounded(rows, labels, np.zeros((len(rows), 2), np.int64), np.zeros((0, 3), np.int64))

    @classmethod
    def _rounded(cls, values: Floats, labels: Floats, places: Floats, seen: Floats) -> "Memory":
        scaling = np.stack([values.mean(0), values.std(0)], dtype=np.float32)
        steps = (values - scaling[0]) / np.maximum(scaling[1], 1e-12) * _STEPS_IN_A_DEVIATION
        return cls(
            steps.round().clip(-127, 127).astype(np.int8),
            labels.astype(np.int32),
            places,
            np.unique(seen, axis=0),
            scaling,
        )

    def values(self) -> Floats:
        return self.rows * (self.scaling[1] / _STEPS_IN_A_DEVIATION) + self.scaling[0]

    def apart_from(self, examples: Sequence[Example]) -> "Memory":
        """Forgets the moments that the examples label anew, since their labels may have been corrected."""
        kept = np.ones(len(self.rows), bool)
        for example in examples:
            own = np.flatnonzero((self.places[:, 0] == example.mark) & (self.places[:, 1] < len(example.labels)))
            kept[own] &= (example.labels[self.places[own, 1]] == NO_LABEL).all(1)
        return replace(self, rows=self.rows[kept], labels=self.labels[kept], places=self.places[kept])

    def has_seen(self, example: Example) -> NDArray[np.bool_]:
        """Says of each frame whether it was learned from."""
        is_seen = np.zeros(len(example.labels), bool)
        for _, start, end in self.seen[self.seen[:, 0] == example.mark].tolist():
            is_seen[start:end] = True
        return is_seen

    def as_example(self, stride: int) -> Example:
        return Example(partial(np.repeat, self.values(), stride, 0), self.labels.repeat(stride, 0))

    def save(self, folder: Path) -> None:
        write_bytes(folder / MEMORY, safetensors.numpy.save(vars(self)))

    @classmethod
    def load(cls, folder: Path, digest: str | None) -> "Memory | None":
        """Returns None unless the file is the one that the model's card names."""
        path = folder / MEMORY
        return cls(**safetensors.numpy.load_file(path)) if path.is_file() and file_digest(path) == digest else None


def _rows_of(example: Example, stride: int) -> tuple[Floats, Floats]:
    middles = np.minimum(np.arange(0, len(example.labels), stride) + stride // 2, len(example.labels) - 1)
    return example.labels[middles], np.column_stack([np.full(len(middles), example.mark), middles])


def _means(example: Example, rows: NDArray[np.intp], stride: int) -> Floats:
    values = example.load()
    frames = np.minimum(rows[:, None] * stride + np.arange(stride), len(values) - 1)
    return np.array([values[own].mean(0, dtype=np.float32) for own in frames], np.float32).reshape(-1, values.shape[1])


def _choose(labels: NDArray[np.int32], most: int) -> NDArray[np.bool_]:
    rng = np.random.default_rng(0)
    kinds = defaultdict(list)
    for head, column in enumerate(labels.T):
        for start, end in zip(*runs(column), strict=True):
            if column[start] != NO_LABEL:
                kinds[head, column[start]].append((start, end))
    kept = np.zeros(len(labels), bool)
    count = 0
    for turn in itertools.zip_longest(*(rng.permutation(own).tolist() for own in kinds.values())):
        if count >= most:
            break
        for start, end in filter(None, turn):
            for part in (
                kept[max(start - 2, 0) : min(start + _AROUND, end)],
                kept[max(end - _AROUND, start) : end + 2],
            ):
                count += int((~part).sum())
                part[:] = True
    return kept


def _dream(branch: Branch, labels: Tensor) -> Floats:
    """Returns one view's features, in their own units."""
    network = copy.deepcopy(branch.network).cpu().eval().requires_grad_(False)
    shape = len(labels) // _DREAM_SEGMENT, len(branch.rows.mean)
    rows = (0.5 * torch.randn(shape)).requires_grad_()
    optimiser = torch.optim.Adam([rows], 0.06)
    for _ in range(_DREAM_STEPS):
        outputs = network((rows.repeat_interleave(_DREAM_SEGMENT, 0) + torch.randn(len(labels), shape[1]))[None])
        optimiser.zero_grad()
        total_loss(outputs, labels[None], None, None, Recipe()).backward()
        optimiser.step()
    # Real examples are often fainter than these. Were none of these faint, all that is would be taken for a new label.
    faded = rows.detach() * torch.empty(len(rows), 1).uniform_(_FAINTEST, 1)
    found = faded.repeat_interleave(_DREAM_SEGMENT, 0) + 0.5 * torch.randn(len(labels), shape[1])
    scale = branch.rows.scale.cpu()
    return (torch.where(scale > 0, found / scale, 0) + branch.rows.mean.cpu()).numpy()
