"""Planning epochs, and turning chunks of footage into batches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator as Random
from numpy.typing import NDArray
from torch import Tensor

from actline.core.grid import Pixels
from actline.recognition import augment
from actline.recognition.modalities.footage import Footage
from actline.recognition.modalities.window import render
from actline.recognition.settings import ClipSettings
from actline.training.device import Runtime

Indices = NDArray[np.intp]


class LabelledFootage(NamedTuple):
    """A video, and the number of its class."""

    footage: Footage
    label: int


class ClipBatch(NamedTuple):
    """Clips, their classes, and which of their channels the classifier is to see; see `JointStep`."""

    clips: Tensor
    labels: Tensor
    shown: Tensor


def chunks(length: int, settings: ClipSettings) -> list[range]:
    """Cuts a video into `max(1, length // chunk)` chunks. Only the paper's protocol leaves the remainder out."""
    count = max(1, length // settings.chunk)
    step = min(settings.chunk, length) if settings.test_windows == "central" else length / count
    return [range(round(i * step), round((i + 1) * step)) for i in range(count)]


def to_tensor(clips: Sequence[Pixels], device: torch.device, dtype: torch.dtype = torch.float32) -> Tensor:
    """Stacks rendered windows as `(batch, channels, frames, height, width)` in [-1, 1]."""
    return _scaled(torch.from_numpy(np.stack(clips)).to(device), dtype)


def _scaled(pixels: Tensor, dtype: torch.dtype) -> Tensor:
    return pixels.permute(0, 4, 1, 2, 3).to(dtype).sub_(127.5).div_(127.5)


class Samples:
    """Random windows of the training videos."""

    def __init__(self, examples: Sequence[LabelledFootage], settings: ClipSettings, runtime: Runtime) -> None:
        self.settings = settings
        self.device = runtime.device
        self.dtype = runtime.dtype
        self.chunks = [(example, chunk) for example in examples for chunk in chunks(example.footage.length, settings)]

    def plan(self, rng: Random, batch_size: int) -> list[Indices]:
        """Returns an epoch's batches of chunk numbers: every chunk once, or a fixed number with classes balanced."""
        if self.settings.steps_per_epoch is None:
            return np.array_split(rng.permutation(len(self.chunks)), max(1, round(len(self.chunks) / batch_size)))
        labels = np.array([example.label for example, _ in self.chunks])
        members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        count = self.settings.steps_per_epoch * batch_size
        order = np.concatenate([rng.permutation(len(members)) for _ in range(count // len(members) + 1)])[:count]
        drawn = np.array([members[label][rng.integers(len(members[label]))] for label in order])
        return list(drawn.reshape(-1, batch_size))

    def batch(self, indices: Indices, rng: Random, *, joint: bool = False) -> ClipBatch:
        """Renders a batch on the device."""
        return self.sent(self.rendered(indices, rng, joint=joint), joint=joint)

    def sent(self, batch: ClipBatch, *, joint: bool = False) -> ClipBatch:
        """Moves a rendered batch to the device, where its bytes become numbers in [-1, 1]."""
        clips, labels, shown = (part.to(self.device, non_blocking=self.device.type == "cuda") for part in batch)
        return ClipBatch(_scaled(clips, torch.float32 if joint else self.dtype), labels, shown)

    def rendered(self, indices: Indices, rng: Random, *, joint: bool = False) -> ClipBatch:
        """Renders a batch as bytes, on the CPU. In the `joint` stage the generator needs the hidden modalities too."""
        settings = self.settings
        clips = []
        shown = []
        for index in indices:
            names = list(settings.modalities)
            if settings.augmentation == "transfer":
                names = augment.shown_modalities(names, rng)
            shown.append(np.repeat([name in names for name in settings.modalities], settings.channels))
            clips.append(self._render(int(index), settings.modalities if joint else names, rng, joint))
        labels = torch.tensor([self.chunks[index][0].label for index in indices])
        mask = torch.from_numpy(np.stack(shown))[..., None, None, None]
        return ClipBatch(torch.from_numpy(np.stack(clips)), labels, mask)

    def _render(self, index: int, names: Sequence[str], rng: Random, joint: bool) -> Pixels:
        settings = self.settings
        (footage, _), chunk = self.chunks[index]
        if settings.augmentation == "paper":
            start = chunk.start + int(rng.integers(max(len(chunk) - settings.frames, 0) + 1))
            window = footage.window(range(start, start + settings.frames))
            if joint:
                return render(window, settings)
        else:
            window = footage.window(_varied_frames(chunk, footage.length, settings.frames, rng), names)
            window = replace(window, joints=augment.blur_poses(augment.restyle(window.joints, rng), rng))
        if settings.augmentation == "paper" and settings.crop == "frame":
            warp = augment.paper_warp(rng, 2 * window.boxes[0, :2])
        else:
            warp = augment.transfer_warp(rng)
        clip = render(window, settings, warp, names)
        if "rgb" in names:
            clip[..., -3:] = augment.recolour(clip[..., -3:], rng)
        return clip


def _varied_frames(chunk: range, length: int, count: int, rng: Random) -> Indices:
    """Returns a window's frames at a random speed. Now and then one end is blank, as when somebody walks in."""
    offsets = np.arange(count) * np.exp(rng.normal(0, 0.12))
    last = length - 1 - offsets[-1]
    earliest = max(chunk.start - count / 2, 0)
    latest = min(chunk.stop - count / 2, last)
    start = rng.uniform(min(earliest, latest), latest) if last > 0 else rng.uniform(last, 0)
    frames = np.rint(start + offsets).astype(np.intp)
    if rng.random() < 0.15:
        blank = int(rng.integers(1, count // 3 + 1))
        frames[slice(blank) if rng.random() < 0.5 else slice(-blank, None)] = -1
    return frames
