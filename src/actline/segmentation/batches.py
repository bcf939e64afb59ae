"""Batches of whole videos, as published."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from actline.segmentation.heads import NO_LABEL
from actline.segmentation.pool import Pool

LONGEST = 12_000
"""Rows of a video that are trained on at once. A longer video is cut into equal parts, which bounds memory."""


class Batch(NamedTuple):
    """`(videos, rows, features)`, `(videos, rows, heads)`, and each video's number of rows before padding."""

    rows: Tensor
    labels: Tensor
    lengths: list[int]


class WholeVideos:
    """Every video once an epoch, unchanged."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.parts = [part for video in pool.videos for part in _cut(video, LONGEST)]

    def draw(self, parts: list[range], rng: np.random.Generator) -> Batch:
        spans = [slice(part.start, part.stop) for part in parts]
        return _pad([self.pool.rows[span] for span in spans], [self.pool.labels[span] for span in spans])


def _cut(video: range, longest: int) -> list[range]:
    edges = np.linspace(video.start, video.stop, math.ceil(len(video) / longest) + 1).astype(int).tolist()
    return [range(*ends) for ends in itertools.pairwise(edges)]


def _pad(rows: list[Tensor], labels: list[Tensor]) -> Batch:
    padded = pad_sequence(labels, batch_first=True, padding_value=NO_LABEL).long()
    return Batch(rows[0][None] if len(rows) == 1 else pad_sequence(rows, True), padded, [len(x) for x in rows])
