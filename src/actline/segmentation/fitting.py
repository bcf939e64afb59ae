"""From examples to a trained model: a network for each view, and a trial run of each that says how to trust it."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch

from actline.core.errors import ActlineError
from actline.core.workers import Sharing, run_jobs
from actline.segmentation.adapting import adapted, for_view
from actline.segmentation.batches import WholeVideos
from actline.segmentation.decoding import switch_costs
from actline.segmentation.excerpts import Excerpts
from actline.segmentation.heads import NO_LABEL, Head
from actline.segmentation.lengths import Lengths
from actline.segmentation.model import Branch, Model
from actline.segmentation.pool import Example, Pool
from actline.segmentation.settings import Recipe
from actline.segmentation.task import SegmentationTask
from actline.segmentation.trial import Trial, ViewPrior, judge, plan_trial, untried_weights
from actline.segmentation.trust import Trust
from actline.training.device import Runtime, threads
from actline.training.loop import fit

log = logging.getLogger(__name__)

_NUMBERS_PER_THREAD = 50_000
_UPDATES = 3000
_FEWEST_EPOCHS = 20
_TRIAL_SHARE = 0.3
# Fewer epochs take less time than starting processes does.
_WORTH_PROCESSES_EPOCHS = 20


class _Job(NamedTuple):
    name: str
    view: int
    is_trial: bool


def fit_model(
    examples: Sequence[Example],
    heads: Sequence[Head],
    recipe: Recipe,
    runtime: Runtime,
    checkpoints: Path | None = None,
    views: Sequence[int] = (),
    priors: Sequence[ViewPrior] = (),
) -> Model:
    """Trains a model. Its `recipe` has the values that were chosen from the data. `views` are their widths."""
    if all((example.labels == NO_LABEL).all() for example in examples):
        raise ActlineError("No frame of the training videos has a label. Label some, or raise --rate.")
    lengths = _lengths(examples, heads)
    recipe = adapted(recipe, lengths).changed(batches_per_step=recipe.batches_per_step or runtime.processes)
    views = views or [examples[0].load().shape[1]]
    model = Model(views=views, heads=[head.classes for head in lengths], recipe=recipe)
    for head, own in zip(lengths, model.columns, strict=True):
        model.costs[own, own] = torch.from_numpy(switch_costs(head.videos, head.classes))
    priors = priors or [ViewPrior()] * len(views)
    model.trust = Trust(untried_weights(priors))
    trial = plan_trial(examples, recipe.held_out)
    data = f"{len(examples)} videos, {sum(len(e.labels) for e in examples)} frames and {len(model.costs)} classes"
    log.info("Training on %s: stride %d, %s.", data, model.rows.stride, runtime.device)

    names = ["segmenter", *(f"segmenter's view {number}" for number in range(2, len(views) + 1))]
    jobs = [_Job(name, view, False) for view, name in enumerate(names)]
    jobs += [_Job(f"trial of the {name}", view, True) for view, name in enumerate(names) if trial.held]
    work = _Fitter(examples, trial, heads, model.views, recipe, runtime, checkpoints)
    is_long = (recipe.epochs or _FEWEST_EPOCHS) >= _WORTH_PROCESSES_EPOCHS and len(views) > 1
    sharing: Sharing | None = (
        "processes" if is_long and runtime.device.type == "cpu" and runtime.processes == 1 else None
    )
    results = [result for _, result in run_jobs(work, {job.name: job for job in jobs}, "Learning", sharing=sharing)]
    for branch, (weights, epochs) in zip(model.branches, results, strict=False):
        branch.load_state_dict(weights, strict=False)
        model.recipe = recipe.changed(epochs=epochs)
    if trial.held:
        judge(model, results[len(views) :], trial, priors)
    return model.to(runtime.device).eval()


@dataclass
class _Fitter:
    """Trains one branch. It returns its weights and epochs or, of a trial, its beliefs on the held-out videos."""

    examples: Sequence[Example]
    trial: Trial
    heads: Sequence[Head]
    views: Sequence[slice]
    recipe: Recipe
    runtime: Runtime
    checkpoints: Path | None

    def __call__(self, job: _Job) -> Any:
        view = self.views[job.view]
        recipe = for_view(self.recipe, view.stop - view.start)
        examples = [example.only(view) for example in (self.trial.learned if job.is_trial else self.examples)]
        torch.manual_seed(recipe.seed + 1000 * job.view)
        branch = Branch(features=view.stop - view.start, heads=[len(head.labels) for head in self.heads], recipe=recipe)
        with threads(1):
            source = self._source(branch, examples)
        # Views correct each other, so each needs fewer updates.
        updates = _UPDATES / math.sqrt(len(self.views))
        epochs = recipe.epochs or max(_FEWEST_EPOCHS, round(updates / math.ceil(len(source.parts) / recipe.batch_size)))
        epochs = math.ceil(_TRIAL_SHARE * epochs) if job.is_trial else epochs
        task = SegmentationTask(job.name, branch.network, source, recipe, self.runtime, epochs)
        # Small batches gain nothing from more threads, and crawl when one of them has to share its core.
        rows = source.length if isinstance(source, Excerpts) else max(map(len, source.parts))
        with threads(math.ceil(rows * recipe.batch_size * recipe.width / _NUMBERS_PER_THREAD)):
            fit(
                task,
                self.runtime,
                seed=recipe.seed,
                checkpoints=self.checkpoints,
                batches_per_step=recipe.batches_per_step,
            )
            branch.cpu().eval()
            if job.is_trial:
                return [branch.log_probabilities(example.only(view).load()) for example in self.trial.held]
        return branch.state_dict(), epochs

    def _source(self, branch: Branch, examples: Sequence[Example]) -> Excerpts | WholeVideos:
        if self.recipe.standardise:
            branch.rows.measure(example.load() for example in examples)
        if not self.recipe.excerpt:
            return WholeVideos(Pool(examples, branch.rows, branch.rows.stride, self.checkpoints))
        pool = Pool(examples, branch.rows, max(1, branch.rows.stride // 4), self.checkpoints)
        return Excerpts(pool, self.recipe, [kind for head in _lengths(examples, self.heads) for kind in head.brief()])


def _lengths(examples: Sequence[Example], heads: Sequence[Head]) -> list[Lengths]:
    return [Lengths([example.labels[:, place] for example in examples], head) for place, head in enumerate(heads)]
