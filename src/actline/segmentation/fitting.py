"""From examples to a trained model."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import torch

from actline.segmentation.adapting import adapted
from actline.segmentation.batches import WholeVideos
from actline.segmentation.decoding import switch_costs
from actline.segmentation.excerpts import Excerpts
from actline.segmentation.lengths import Lengths
from actline.segmentation.losses import UNLABELLED
from actline.segmentation.model import Model
from actline.segmentation.pool import Example, Pool
from actline.segmentation.settings import Recipe
from actline.segmentation.task import SegmentationTask
from actline.timeline import BACKGROUND
from actline.training.device import Runtime, threads
from actline.training.loop import fit

log = logging.getLogger(__name__)

_NUMBERS_PER_THREAD = 50_000
_UPDATES = 3000
_FEWEST_EPOCHS = 20


def fit_model(
    examples: Sequence[Example],
    classes: Sequence[str],
    recipe: Recipe,
    runtime: Runtime,
    checkpoints: Path | None = None,
) -> Model:
    """Trains a model. Its `recipe` has the values that were chosen from the data."""
    labels = [example.labels for example in examples]
    background = classes.index(BACKGROUND) if BACKGROUND in classes else UNLABELLED
    recipe = adapted(recipe, labels, len(classes), background)
    torch.manual_seed(recipe.seed)
    model = Model(features=examples[0].load().shape[1], classes=len(classes), recipe=recipe)
    if recipe.standardise:
        model.rows.measure(example.load() for example in examples)
    model.costs.copy_(torch.from_numpy(switch_costs(labels, len(classes))))

    stride = model.rows.stride
    pool = Pool(examples, model.rows, step=max(1, stride // 4) if recipe.excerpt else stride, folder=checkpoints)
    source = Excerpts(pool, recipe, Lengths(labels, background).brief()) if recipe.excerpt else WholeVideos(pool)
    epochs = recipe.epochs or max(_FEWEST_EPOCHS, round(_UPDATES / math.ceil(len(source.parts) / recipe.batch_size)))
    batches_per_step = recipe.batches_per_step or runtime.processes
    model.recipe = Recipe.of(recipe.model_dump(), {"epochs": epochs, "batches_per_step": batches_per_step})
    sizes = len(examples), sum(map(len, labels)), len(classes), stride, epochs, runtime.device
    log.info("Training on %d videos, %d frames and %d classes: stride %d, %d epochs, %s.", *sizes)
    task = SegmentationTask(model.network, source, recipe, runtime, epochs)
    # Small batches gain nothing from more threads, and crawl when one of them has to share its core.
    rows = source.length if isinstance(source, Excerpts) else max(map(len, source.parts))
    with threads(math.ceil(rows * recipe.batch_size * recipe.width / _NUMBERS_PER_THREAD)):
        fit(task, runtime, seed=recipe.seed, checkpoints=checkpoints, batches_per_step=batches_per_step)
    return model.to(runtime.device).eval()
