"""The training data, as one table of rows on disk, so that memory doesn't grow with it."""

import itertools
import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from actline.core.files import naming_a_full_disk
from actline.core.grid import runs
from actline.segmentation.heads import NO_LABEL
from actline.segmentation.rows import RowMaker


@dataclass(frozen=True)
class Example:
    """A training video.

    Attributes:
        load: Returns its `(frames, features)` array, or a memory map of it.
        labels: `(frames, heads)`: each label's number in its head, or `NO_LABEL`.
        group: What it shares with other videos that must be held out with it, such as the person.
        recording: Is the same for the individuals of one recording, each of whom is an example.
        mark: Identifies its features.
        weight: How much more often than others of its length it is drawn.
    """

    load: Callable[[], NDArray[np.floating]]
    labels: NDArray[np.int32]
    group: str = ""
    recording: str = ""
    mark: int = 0
    weight: float = 1

    def only(self, view: slice) -> "Example":
        """Returns the same with only some of its features."""
        return replace(self, load=lambda: self.load()[:, view])

    def labelled_parts(self, context: int) -> list["Example"]:
        """Leaves out the long stretches that nobody has labelled, but for so many frames at their ends."""

        def part(start: int, end: int) -> Example:
            return replace(self, load=lambda: self.load()[start:end], labels=self.labels[start:end])

        return [part(*ends) for ends in labelled_stretches(self.labels, context)]


def labelled_stretches(labels: NDArray[np.int32], context: int) -> list[tuple[int, int]]:
    """Returns the starts and ends of the frames that are within `context` of one with a label."""
    is_known = np.asarray((labels != NO_LABEL).any(1))
    stretches: list[tuple[int, int]] = []
    for start, end in zip(*(edges.tolist() for edges in runs(is_known)), strict=True):
        if is_known[start]:
            first = stretches.pop()[0] if stretches and stretches[-1][1] >= start - context else max(start - context, 0)
            stretches.append((first, min(end + context, len(labels))))
    return stretches


class Pool:
    """All the training videos end to end, with a row every `step` frames, in a file in `folder`.

    Attributes:
        rows: `(rows, features)`.
        labels: The labels of each row's middle frame.
        videos: Each video's range of rows.
        weights: Each video's.
        density: Rows here for each row that the network sees. More than one lets excerpts start anywhere and stretch.
    """

    def __init__(self, examples: Sequence[Example], rows: RowMaker, step: int, folder: Path | None = None) -> None:
        self.weights = [example.weight for example in examples]
        self._step = step
        self._middle = rows.span // 2
        labels = []
        with naming_a_full_disk(folder or tempfile.gettempdir()), tempfile.TemporaryFile(dir=folder) as file:
            for example in examples:
                for piece in rows.of(example.load(), step):
                    file.write(piece.cpu().contiguous().numpy().data)
                middles = np.arange(0, len(example.labels), step) + self._middle
                labels.append(example.labels[np.minimum(middles, len(example.labels) - 1)])
            file.flush()
            self.rows = torch.from_numpy(np.memmap(file, np.float32, "r+").reshape(-1, len(rows.mean)))
        self.labels = torch.from_numpy(np.concatenate(labels))
        self.videos = [range(*ends) for ends in itertools.pairwise([0, *itertools.accumulate(map(len, labels))])]
        self.density = rows.stride / step

    def rows_of(self, video: int, start: int, length: int) -> range:
        """Returns the rows whose middle frames are in a part of a video."""
        first, stop = (max(math.ceil((frame - self._middle) / self._step), 0) for frame in (start, start + length))
        return self.videos[video][first:stop]
