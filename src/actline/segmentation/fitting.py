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
from actline.segmentation.heads import Head
from actline.segmentation.lengths import Lengths
from actline.segmentation.model import Model
from actline.segmentation.pool import Example, Pool
from actline.segmentation.settings import Recipe
from actline.segmentation.task import SegmentationTask
from actline.training.device import Runtime, threads
from actline.training.loop import fit

log = logging.getLogger(__name__)

_NUMBERS_PER_THREAD = 50_000
_UPDATES = 3000
_FEWEST_EPOCHS = 20


def fit_model(
    examples: Sequence[Example],
    heads: Sequence[Head],
    recipe: Recipe,
    runtime: Runtime,
    checkpoints: Path | None = None,
) -> Model:
    """Trains a model. Its `recipe` has the values that were chosen from the data."""
    lengths = [Lengths([example.labels[:, place] for example in examples], head) for place, head in enumerate(heads)]
    recipe = adapted(recipe, lengths)
    torch.manual_seed(recipe.seed)
    model = Model(features=examples[0].load().shape[1], heads=[head.classes for head in lengths], recipe=recipe)
    if recipe.standardise:
        model.rows.measure(example.load() for example in examples)
    for head, own in zip(lengths, model.columns, strict=True):
        model.costs[own, own] = torch.from_numpy(switch_costs(head.videos, head.classes))
    stride = model.rows.stride
    pool = Pool(examples, model.rows, step=max(1, stride // 4) if recipe.excerpt else stride, folder=checkpoints)
    brief = [kind for head in lengths for kind in head.brief()]
    source = Excerpts(pool, recipe, brief) if recipe.excerpt else WholeVideos(pool)
    epochs = recipe.epochs or max(_FEWEST_EPOCHS, round(_UPDATES / math.ceil(len(source.parts) / recipe.batch_size)))
    batches_per_step = recipe.batches_per_step or runtime.processes
    model.recipe = recipe.changed(epochs=epochs, batches_per_step=batches_per_step)
    data = f"{len(examples)} videos, {sum(len(e.labels) for e in examples)} frames and {len(model.costs)} classes"
    log.info("Training on %s: stride %d, %d epochs, %s.", data, stride, epochs, runtime.device)
    task = SegmentationTask(model.network, source, recipe, runtime, epochs)
    # Small batches gain nothing from more threads, and crawl when one of them has to share its core.
    rows = source.length if isinstance(source, Excerpts) else max(map(len, source.parts))
    with threads(math.ceil(rows * recipe.batch_size * recipe.width / _NUMBERS_PER_THREAD)):
        fit(task, runtime, seed=recipe.seed, checkpoints=checkpoints, batches_per_step=batches_per_step)
    return model.to(runtime.device).eval()
