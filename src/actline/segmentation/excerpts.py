"""Excerpts that are stretched and spoiled, so that the network learns to repair bad features.

It is the idea of DTGRM's frame exchange, applied to the errors that features really have on a new person: whole spans
that look like something else, and slow drift.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from actline.segmentation.batches import Batch
from actline.segmentation.lengths import Run
from actline.segmentation.pool import Pool
from actline.segmentation.settings import Recipe

_FEWEST_BATCHES = 10
_SHORTEST = 32
_LONGEST_BLEND = 12
_ROWS_PER_KNOT = 6
_DRIFT_BASIS = 32
# How often an excerpt should show each kind of brief segment, at least.
_RARE_IN_AN_EXCERPT = 0.25


class Excerpts:
    """Draws excerpts of one length. An epoch has about as many rows as the data, and at least ten batches."""

    def __init__(self, pool: Pool, recipe: Recipe, brief: Sequence[Sequence[Run]] = ()) -> None:
        self.pool = pool
        self.recipe = recipe
        longest = round(max(map(len, pool.videos)) / pool.density)
        self.length = min(recipe.excerpt, max(_SHORTEST, longest))
        weighted = zip(pool.videos, pool.weights, strict=True)
        parts = [v for v, weight in weighted for _ in range(math.ceil(weight * len(v) / pool.density / self.length))]
        self.parts = parts * math.ceil(_FEWEST_BATCHES * recipe.batch_size / len(parts))
        excerpts_in_data = len(pool.rows) / pool.density / self.length
        self._rare = [kind for kind in brief if len(kind) < _RARE_IN_AN_EXCERPT * excerpts_in_data]

    def draw(self, parts: list[range], rng: np.random.Generator) -> Batch:
        chosen = torch.from_numpy(np.stack([self._places(video, rng) for video in parts]))
        rows = self._blended(F.embedding(chosen, self.pool.rows), rng)
        rows += self._drift(len(parts))
        dropped = self.recipe.feature_dropout or 0
        rows *= (torch.rand(len(parts), 1, rows.shape[-1]) >= dropped) / (1 - dropped)
        return Batch(rows, self.pool.labels[chosen].long(), [self.length] * len(parts))

    def _places(self, video: range, rng: np.random.Generator) -> NDArray[np.int64]:
        """Picks an excerpt's rows at a random speed. When a video runs out, or at a random cut, another follows."""
        pieces = []
        needed = self.length
        while needed:
            step = self._step(rng)
            count = min(needed, max(1, int(len(video) / step)))
            if self.recipe.cuts:
                count = min(count, math.ceil(rng.exponential(1 / self.recipe.cuts)))
            # Drawing past both ends shows a video's first and last moments as often as the others.
            room = max(len(video) - count * step, 0)
            margin = count * step / 4
            start = min(max(rng.uniform(-margin, room + margin), 0), room) + rng.uniform(0, step)
            within = np.minimum(start + step * np.arange(count), len(video) - 1)
            pieces.append(video.start + within.astype(np.int64))
            needed -= count
            video = self.parts[rng.integers(len(self.parts))]
        places = np.concatenate(pieces)
        if self._rare and rng.random() < _RARE_IN_AN_EXCERPT * len(self._rare):
            self._plant(places, self._rare[rng.integers(len(self._rare))], rng)
        return places

    def _step(self, rng: np.random.Generator) -> float:
        """Returns how many of the pool's rows one of the network's spans, at a random speed."""
        return self.pool.density * math.exp(self.recipe.stretch * rng.uniform(-1, 1))

    def _plant(self, places: NDArray[np.int64], kind: Sequence[Run], rng: np.random.Generator) -> None:
        """Puts a brief, rare segment anywhere in an excerpt. Else it is learned by its neighbours, or as a flaw."""
        run = kind[int(rng.integers(len(kind)))]
        rows = self.pool.rows_of(run.video, run.start, run.length)
        step = self._step(rng)
        chosen = rows.start + np.arange(rng.uniform(0, min(step, len(rows))), len(rows), step).astype(int)
        chosen = chosen[: len(places) // 2]
        start = rng.integers(len(places) - len(chosen) + 1)
        places[start : start + len(chosen)] = chosen

    def _blended(self, rows: Tensor, rng: np.random.Generator) -> Tensor:
        """Mixes random spans with the features of any other training moment. Their labels stay."""
        flat = rows.flatten(0, 1)
        spans = rng.poisson((self.recipe.blend or 0) * len(flat))
        lengths = rng.integers(1, _LONGEST_BLEND + 1, spans)
        # For each blended row: which span it is of, and how far into it.
        span = np.repeat(np.arange(spans), lengths)
        within = np.arange(len(span)) - (np.cumsum(lengths) - lengths)[span]
        targets = (rng.integers(len(flat), size=spans)[span] + within) % len(flat)
        sources = rng.integers(len(self.pool.rows), size=spans)[span] + within * self.pool.density
        places, first = np.unique(targets, return_index=True)  # where spans overlap, the first wins
        others = self.pool.rows[torch.from_numpy(sources[first].astype(np.int64) % len(self.pool.rows))]
        weights = torch.from_numpy(rng.uniform(0.3, 1, spans).astype(np.float32)[span[first], None])
        flat[places] = flat[places].lerp(others, weights)
        return rows

    def _drift(self, excerpts: int) -> Tensor:
        """An offset for each feature, plus a steady and a wandering one along which the data itself varies."""
        basis = self.pool.rows[torch.randint(len(self.pool.rows), (excerpts, _DRIFT_BASIS))] / _DRIFT_BASIS**0.5
        knots = torch.randn(excerpts, _DRIFT_BASIS, self.length // _ROWS_PER_KNOT + 2)
        amounts = F.interpolate(knots, self.length, mode="linear") + torch.randn(excerpts, _DRIFT_BASIS, 1)
        offset = torch.randn(excerpts, 1, basis.shape[-1])
        return torch.baddbmm(offset, amounts.transpose(1, 2), basis).mul_(self.recipe.drift or 0)
