"""What a trained generator makes of some clips: pictures, and a map of its bottleneck."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from actline.core.errors import require
from actline.core.grid import Floats, Pixels
from actline.data.recording import Recording, paths_of
from actline.recognition.generator import GENERATOR, NOVEL, Generator, split_frames
from actline.recognition.modalities.footage import prepare_all
from actline.recognition.modalities.framing import CHANNELS, MODALITIES
from actline.recognition.modalities.window import render
from actline.recognition.recogniser import Recogniser
from actline.recognition.samples import to_tensor
from actline.training.folder import load_weights
from actline.training.run import is_finished

_CLIPS, _FRAMES_A_CLIP = 24, 4


class Domain(NamedTuple):
    """A source modality or a novel one: a picture of each clip, and each sampled frame's place in the t-SNE."""

    modality: str
    novel: bool
    pictures: Pixels
    points: Floats


@torch.inference_mode()
def describe_domains(folder: Path, clips: Sequence[Recording]) -> list[Domain]:
    """Runs a model's generator, if it has one, on a few frames from the middle of some clips of each class."""
    if not is_finished(folder / GENERATOR):
        return []
    recogniser = Recogniser.load(folder, "cpu")
    settings = recogniser.settings
    by_label = [[clip for clip in clips if clip.label == label] for label in sorted({clip.label for clip in clips})]
    in_turn = [clip for turn in itertools.zip_longest(*by_label) for clip in turn if clip]
    if not (footage := list(prepare_all(paths_of(in_turn[:_CLIPS]), settings, recogniser.tracker).values())):
        return []
    generator = Generator.of(settings)
    load_weights(folder / GENERATOR, generator)
    starts = [max(one.length - settings.frames, 0) // 2 for one in footage]
    windows = (one.window(range(start, start + settings.frames)) for one, start in zip(footage, starts, strict=True))
    rendered = [render(window, settings)[:: settings.frames // _FRAMES_A_CLIP][:_FRAMES_A_CLIP] for window in windows]
    sources = split_frames(to_tensor(rendered, torch.device("cpu")), settings.modalities)
    found, embeddings = [], []
    for name, source in zip(settings.modalities, sources, strict=True):
        code = NOVEL + MODALITIES.index(name)
        novel = torch.cat([generator(frames, code) for frames in source.split(16)])
        for frames in (source, novel):
            embeddings += [generator.bottleneck(part, code).mean((2, 3)) for part in frames.split(16)]
            found.append((name, frames is novel, _pictures(frames[1::_FRAMES_A_CLIP], CHANNELS[name])))
    values = torch.cat(embeddings).numpy()
    tsne = require("sklearn.manifold", "clips").TSNE(perplexity=min(30, len(values) / 4), max_iter=500, random_state=0)
    points = np.split(tsne.fit_transform(values), len(found))
    return [Domain(*facts, places) for facts, places in zip(found, points, strict=True)]


def _pictures(frames: Tensor, channels: int) -> Pixels:
    seen = frames if channels == 3 else frames.mean(1, keepdim=True).expand_as(frames)
    return ((seen + 1) * 127.5).round().byte().permute(0, 2, 3, 1).numpy()
