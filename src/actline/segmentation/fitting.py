"""From examples to a trained model: a network for each view, and a trial run of each that says how to trust it."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from actline.core.errors import ActlineError
from actline.core.workers import Sharing, run_jobs
from actline.segmentation.adapting import adapted, for_view
from actline.segmentation.batches import WholeVideos
from actline.segmentation.decoding import count_switches, switch_costs
from actline.segmentation.excerpts import Excerpts
from actline.segmentation.heads import NO_LABEL, Head
from actline.segmentation.inheriting import Inheritance
from actline.segmentation.lengths import Lengths
from actline.segmentation.model import Branch, Model
from actline.segmentation.pool import Example, Pool
from actline.segmentation.settings import Recipe
from actline.segmentation.task import SegmentationTask
from actline.segmentation.trial import Trial, ViewPrior, accuracy_on, judge, plan_trial, trial_on_ends, untried_weights
from actline.segmentation.trust import Trust
from actline.training.device import Runtime, threads
from actline.training.loop import fit

log = logging.getLogger(__name__)

_NUMBERS_PER_THREAD = 50_000
_UPDATES = 3000
_FEWEST_EPOCHS = 20
_TRIAL_SHARE = 0.3
_CONTEXT_ROWS = 8
# Going on from a parent takes these shares of the rate and of the updates, and more of them the more is new.
_FURTHER_RATE, _FURTHER_SHARE, _FURTHER_TRIAL_SHARE, _ROWS_FOR_ALL_UPDATES = 0.5, 0.12, 0.5, 6000
# With new labels, the last layers then learn alone, at these shares of the rate and of those updates.
_NAMING_RATE, _NAMING_SHARE = 2, 0.4
# The least that the remembered rows count beside the new ones, and the new ones beside those.
_LEAST_OLD, _LEAST_NEW = 0.5, 0.35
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
    lengths = _lengths(examples, heads)
    recipe = adapted(recipe, lengths).changed(batches_per_step=recipe.batches_per_step or runtime.processes)
    views = views or [examples[0].load().shape[1]]
    priors = priors or [ViewPrior()] * len(views)
    model = _untrained(views, lengths, recipe)
    model.trust = Trust(untried_weights(priors))
    trial = plan_trial(examples, recipe.held_out)
    beliefs = _train(model, _Fitter(examples, trial, heads, model.views, recipe, runtime, checkpoints))
    if trial.held:
        judge(model, beliefs, trial, priors)
    model.trust = model.trust._replace(held_out=_on_held_out(model, beliefs, trial))
    model.trust = model.trust.knowing([example.labels for example in examples], heads)
    return model.to(runtime.device).eval()


def fit_further(
    examples: Sequence[Example], inherited: Inheritance, recipe: Recipe, runtime: Runtime, checkpoints: Path | None
) -> Model:
    """Goes on training a copy of a model, on new examples and on what it remembers of its old ones."""
    parent, heads = inherited.parent, inherited.heads
    lengths = _lengths(examples, heads)
    model = _untrained([view.stop - view.start for view in parent.views], lengths, recipe)
    seen = [torch.from_numpy(count_switches(head.videos, head.classes)) for head in lengths]
    inherited.keep_costs(model.costs, torch.block_diag(*seen) > 0)
    trial = trial_on_ends(examples, recipe.held_out, inherited.memory.has_seen)
    beliefs = _train(model, _Fitter(examples, trial, heads, model.views, recipe, runtime, checkpoints, inherited))
    model.trust = parent.trust._replace(lift=inherited.lift)
    held_out = _on_held_out(model, beliefs, trial)
    if held_out:
        before = [parent.of_video(example.load()) for example in trial.held]
        held_out["before"] = accuracy_on(trial, parent, before, inherited.numbers)
    labels = [inherited.memory.apart_from(examples).labels.repeat(model.rows.stride, 0), *(e.labels for e in examples)]
    model.trust = model.trust._replace(accuracies=(), held_out=held_out)
    model.trust = model.trust.knowing(labels, heads) if parent.trust.longest else model.trust
    return model.to(runtime.device).eval()


def _untrained(views: Sequence[int], lengths: Sequence[Lengths], recipe: Recipe) -> Model:
    if all((labels == NO_LABEL).all() for head in lengths for labels in head.videos):
        raise ActlineError("No frame of the training videos has a label. Label some, or raise --rate.")
    model = Model(views=views, heads=[head.classes for head in lengths], recipe=recipe)
    for head, own in zip(lengths, model.columns, strict=True):
        model.costs[own, own] = torch.from_numpy(switch_costs(head.videos, head.classes))
    return model


def _train(model: Model, work: "_Fitter") -> list[list[Tensor]]:
    """Trains every branch, and returns each one's trial's log probabilities on each held-out video."""
    recipe, runtime = work.recipe, work.runtime
    videos = len({example.recording or number for number, example in enumerate(work.examples)})
    data = f"{videos} videos, {sum(len(e.labels) for e in work.examples)} frames and {len(model.costs)} classes"
    log.info("Training on %s: stride %d, %s.", data, model.rows.stride, runtime.device)
    names = ["segmenter", *(f"segmenter's view {number}" for number in range(2, len(model.views) + 1))]
    jobs = [_Job(name, view, False) for view, name in enumerate(names)]
    jobs += [_Job(f"trial of the {name}", view, True) for view, name in enumerate(names) if work.trial.held]
    is_long = (recipe.epochs or _FEWEST_EPOCHS) >= _WORTH_PROCESSES_EPOCHS and len(names) > 1
    sharing: Sharing | None = (
        "processes" if is_long and runtime.device.type == "cpu" and runtime.processes == 1 else None
    )
    results = [result for _, result in run_jobs(work, {job.name: job for job in jobs}, "Learning", sharing=sharing)]
    for branch, (weights, epochs) in zip(model.branches, results, strict=False):
        branch.load_state_dict(weights, strict=False)
        model.recipe = recipe.changed(epochs=epochs)
    return results[len(names) :]


def _on_held_out(model: Model, beliefs: Sequence[Sequence[Tensor]], trial: Trial) -> dict[str, float] | None:
    frames = sum(int((example.labels != NO_LABEL).any(1).sum()) for example in trial.held)
    fused = [model.fuse(own).numpy() for own in zip(*beliefs, strict=True)]
    return {"frames": frames, "accuracy": accuracy_on(trial, model, fused)} if frames else None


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
    inherited: Inheritance | None = None

    def __call__(self, job: _Job) -> Any:
        view = self.views[job.view]
        recipe = for_view(self.recipe, view.stop - view.start)
        examples = [example.only(view) for example in self._examples(job)]
        torch.manual_seed(recipe.seed + 1000 * job.view)
        branch = Branch(features=view.stop - view.start, heads=[len(head.labels) for head in self.heads], recipe=recipe)
        if self.inherited:
            branch.load_state_dict(self.inherited.weights(job.view, branch.state_dict()))
            recipe = recipe.changed(learning_rate=_FURTHER_RATE * recipe.learning_rate)
        with threads(1):
            source = self._source(branch, examples)
        epochs = recipe.epochs or self._epochs(math.ceil(len(source.parts) / recipe.batch_size))
        trial_share = _FURTHER_TRIAL_SHARE if self.inherited else _TRIAL_SHARE
        epochs = math.ceil(trial_share * epochs) if job.is_trial else epochs
        # Small batches gain nothing from more threads, and crawl when one of them has to share its core.
        rows = source.length if isinstance(source, Excerpts) else max(map(len, source.parts))
        with threads(math.ceil(rows * recipe.batch_size * recipe.width / _NUMBERS_PER_THREAD)):
            self._fit(job.name, branch, source, recipe, epochs)
            if self.inherited:
                branch.load_state_dict(self.inherited.drawn_back(job.view, branch.state_dict(), self._news()))
            if self.inherited and self.inherited.has_new_labels:  # which drawing back has weakened
                for name, weights in branch.named_parameters():
                    weights.requires_grad_(".classify." in name)
                quick = recipe.changed(learning_rate=_NAMING_RATE * self.recipe.learning_rate)
                self._fit(f"last layer of the {job.name}", branch, source, quick, math.ceil(_NAMING_SHARE * epochs))
            if job.is_trial:
                return [branch.log_probabilities(example.only(view).load()) for example in self.trial.held]
        return branch.state_dict(), epochs

    def _fit(self, name: str, branch: Branch, source: Excerpts | WholeVideos, recipe: Recipe, epochs: int) -> None:
        task = SegmentationTask(name, branch.network, source, recipe, self.runtime, epochs)
        fit(
            task, self.runtime, seed=recipe.seed, checkpoints=self.checkpoints, batches_per_step=recipe.batches_per_step
        )
        branch.cpu().eval()

    def _examples(self, job: _Job) -> list[Example]:
        stride = self.recipe.stride or 1
        examples = self.trial.learned if job.is_trial else self.examples
        parts = [part for example in examples for part in example.labelled_parts(_CONTEXT_ROWS * stride)]
        if not self.inherited or not len((memory := self.inherited.memory.apart_from(self.examples)).rows):
            return parts
        # Whichever of the old and the new is the less is drawn more often, so that it gets its share.
        ratio = sum(len(part.labels) for part in parts) / stride / len(memory.rows)
        old = replace(memory.as_example(stride), weight=max(1, _LEAST_OLD * ratio))
        return [*(replace(part, weight=max(1, _LEAST_NEW / ratio)) for part in parts), old]

    def _epochs(self, batches: int) -> int:
        updates = _UPDATES / math.sqrt(len(self.views))  # views correct each other, so each needs fewer
        if not self.inherited:
            return max(_FEWEST_EPOCHS, round(updates / batches))
        return max(1, round(min(1, _FURTHER_SHARE + self._news()) * updates / batches))

    def _news(self) -> float:
        """Says how much there is to learn beyond a parent, from 0 to 1."""
        frames = sum(int((example.labels != NO_LABEL).any(1).sum()) for example in self.examples)
        return min(1, frames / (self.recipe.stride or 1) / _ROWS_FOR_ALL_UPDATES)

    def _source(self, branch: Branch, examples: Sequence[Example]) -> Excerpts | WholeVideos:
        if self.recipe.standardise and not self.inherited:
            branch.rows.measure(example.load() for example in examples)
        if not self.recipe.excerpt:
            return WholeVideos(Pool(examples, branch.rows, branch.rows.stride, self.checkpoints))
        pool = Pool(examples, branch.rows, max(1, branch.rows.stride // 4), self.checkpoints)
        return Excerpts(pool, self.recipe, [kind for head in _lengths(examples, self.heads) for kind in head.brief()])


def _lengths(examples: Sequence[Example], heads: Sequence[Head]) -> list[Lengths]:
    return [Lengths([example.labels[:, place] for example in examples], head) for place, head in enumerate(heads)]
