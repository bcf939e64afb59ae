"""From examples to a trained model, and the settings that are read off the training data."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from actline.segmentation.batches import WholeVideos
from actline.segmentation.decoding import switch_costs
from actline.segmentation.excerpts import Excerpts
from actline.segmentation.losses import UNLABELLED
from actline.segmentation.model import Model
from actline.segmentation.pool import Example, Pool
from actline.segmentation.settings import Recipe
from actline.segmentation.task import SegmentationTask
from actline.timeline import runs
from actline.training.device import Runtime
from actline.training.loop import fit

_UPDATES = 3000
_FEWEST_EPOCHS = 20


def choose_stride(examples: Sequence[Example]) -> int:
    """Returns a stride at which the median segment has about ten rows, and every label's median segment three."""
    labels, lengths = [], []
    for example in examples:
        starts, ends = runs(example.labels)
        labels.append(example.labels[starts])
        lengths.append(ends - starts)
    label, length = np.concatenate(labels), np.concatenate(lengths)
    shortest = min(np.median(length[label == known]) for known in set(label.tolist()) - {UNLABELLED})
    return max(1, round(float(min(np.median(length[label != UNLABELLED]) / 10, shortest / 3))))


def fit_model(
    examples: Sequence[Example], classes: int, recipe: Recipe, runtime: Runtime, checkpoints: Path | None = None
) -> Model:
    """Trains a model. Its `recipe` has the stride and the number of epochs that were used."""
    stride = recipe.stride or choose_stride(examples)
    recipe = Recipe.of(recipe.model_dump(), {"stride": stride})
    torch.manual_seed(recipe.seed)
    model = Model(features=examples[0].load().shape[1], classes=classes, recipe=recipe)
    if recipe.standardise:
        model.rows.measure(example.load() for example in examples)
    model.costs.copy_(torch.from_numpy(switch_costs((example.labels for example in examples), classes)))

    pool = Pool(examples, model.rows, step=max(1, stride // 4) if recipe.excerpt else stride)
    source = Excerpts(pool, recipe) if recipe.excerpt else WholeVideos(pool)
    epochs = recipe.epochs or max(_FEWEST_EPOCHS, round(_UPDATES / math.ceil(len(source.parts) / recipe.batch_size)))
    batches_per_step = recipe.batches_per_step or runtime.processes
    model.recipe = Recipe.of(recipe.model_dump(), {"epochs": epochs, "batches_per_step": batches_per_step})
    task = SegmentationTask(model.network, source, recipe, runtime, epochs)
    fit(task, runtime, seed=recipe.seed, checkpoints=checkpoints, batches_per_step=batches_per_step)
    return model.to(runtime.device).eval()
