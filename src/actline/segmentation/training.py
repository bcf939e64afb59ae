"""Training a segmenter on a data set, and testing it on a split."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from actline.core.cache import file_digest, find_cached, holding, key_digest
from actline.core.errors import ActlineError
from actline.core.names import listing
from actline.core.poses import Skeleton
from actline.core.timeline import Timeline
from actline.core.workers import Workers, run_jobs
from actline.data.dataset import Dataset
from actline.data.options import read_renamings
from actline.data.recording import Recording, paths_of
from actline.data.splits import Split, people_column, refuse_copies
from actline.encoders.extraction import feature_facts, feature_file, sharing_for
from actline.encoders.looks import LOOKS
from actline.encoders.registry import load_views
from actline.encoders.skeleton import OPTIONAL_VIEW
from actline.encoders.views import Views
from actline.formats.arrays import open_array, read_facts, width_of
from actline.segmentation.adopting import in_their_words
from actline.segmentation.examples import are_of_followed_people, marks_of, of_people, of_recordings
from actline.segmentation.fitting import fit_further, fit_model
from actline.segmentation.heads import NO_LABEL
from actline.segmentation.inheriting import Inheritance, as_the_labels_have_them, extended, is_spoken_of
from actline.segmentation.inputs import Inputs
from actline.segmentation.memory import Memory
from actline.segmentation.model import Model
from actline.segmentation.segmenter import Segmenter
from actline.segmentation.settings import Architecture, Recipe, TrainingOptions
from actline.segmentation.targets import find_heads, name_the_lost
from actline.segmentation.testing import score_on
from actline.segmentation.trial import ViewPrior
from actline.segmentation.trust import Trust, describe_held_out
from actline.training.card import READY, check_encoder_folder, read_card
from actline.training.device import Runtime
from actline.training.run import training_run

log = logging.getLogger(__name__)

_LOOK_SHARE = 0.5


def train_split(
    dataset: Dataset, split: Split, folder: Path, options: TrainingOptions, *, trades: bool = False
) -> Segmenter:
    """Trains into a folder, and then scores the test videos, if there are any. They are not looked at before."""
    if not split.train:
        raise ActlineError(f"The split leaves no video of {dataset.root} to train on. Label more videos.")
    parent = Segmenter.load(options.from_, device=options.where.device) if options.from_ else None
    recipe = _going_on(parent, options) if parent else options.recipe
    runtime = Runtime.choose(options.where.device, recipe.precision)
    with holding() if dataset.width is None else nullcontext():
        files, inputs = (
            _features_like(parent.inputs, dataset, split, options) if parent else _features(dataset, split, options)
        )
        _refuse_leaks(split, files, parent)
        if any(own and folder.resolve() not in own.resolve().parents for own in inputs.folders):
            check_encoder_folder(folder)
        lesson = _Lesson(dataset, split.train, files, inputs, options, parent)
        identity = _identity(recipe, runtime, [files[name] for name in split.train], lesson.truths, dataset.classes)
        identity |= {"rate": inputs.rate} | ({"parent": [parent.run, options.rename]} if parent else {})
        with training_run(folder, identity, runtime, options.run) as checkpoints:
            if checkpoints:
                model, memory = lesson.learn(recipe, runtime, checkpoints)
                _report(inputs, model.trust)
                if runtime.rank == 0:
                    asked = (parent.asked if parent else {}) | options.recipe.given()
                    Segmenter(model, lesson.heads, inputs, asked, key_digest(identity), lambda: memory).save(folder)
        segmenter = Segmenter.load(folder, device=str(runtime.device))
        if split.test and runtime.rank == 0:
            tests = (
                paths_of(dataset.part(split.test))
                if lesson.follows_people
                else {name: files[name] for name in split.test}
            )
            segmenter.tested = score_on(segmenter, dataset, tests, options.data.meaning.background, trades=trades)
    return segmenter


class _Lesson:
    """The training videos' labels, and the heads that learn them."""

    def __init__(
        self,
        dataset: Dataset,
        names: Sequence[str],
        files: Mapping[str, Path],
        inputs: Inputs,
        options: TrainingOptions,
        parent: Segmenter | None,
    ) -> None:
        self.truths = [recording.truth for recording in dataset.part(names)]
        self.follows_people = are_of_followed_people(dataset, self.truths)
        self._files = [files[name] for name in names]
        self._videos = list(paths_of(dataset.part(names)).values())
        self._inputs = inputs
        self._parent = parent
        self._column = (options.data.group or "").lower() or people_column(self.truths) or ""
        individuals = self.follows_people or any(len(own.individuals) > 1 for own in dataset.recordings.values())
        if parent:
            renamed = read_renamings(options.rename)
            is_ready_made = options.from_ is not None and options.from_.parent == READY
            if is_ready_made and "rename" not in options.given() and not individuals:
                renamed = self._adopted(parent)
            self._old, self.truths = as_the_labels_have_them(parent.heads, self.truths, renamed)
            self.heads = extended(self._old, self.truths, dataset.fps, individuals=individuals)
        else:
            self.heads = find_heads(self.truths, dataset.classes or (), dataset.fps, individuals=individuals)

    def _adopted(self, parent: Segmenter) -> dict[str, str]:
        if renamed := in_their_words(parent.labels, [parent.predict(file) for file in self._files], self.truths):
            names = ", ".join(f"{old} as {new}" for old, new in renamed.items())
            log.info("The labels have their own names, so the model learns %s. --rename can say otherwise.", names)
        return renamed

    def learn(self, recipe: Recipe, runtime: Runtime, checkpoints: Path) -> tuple[Model, Memory]:
        name_the_lost(self.truths, self._inputs.rate or 1)
        make, sources = (of_people, self._videos) if self.follows_people else (of_recordings, self._files)
        examples = make(sources, self.truths, self.heads, self._inputs, self._column)
        if self._parent is None:
            widths = read_facts(self._files[0]).get("views", ())
            model = fit_model(
                examples, self.heads, recipe, runtime, checkpoints, widths, _priors(self._inputs, len(widths))
            )
            return model, Memory.of(examples, model.rows.stride)
        for example in examples:
            example.labels[:, [not is_spoken_of(head, self.heads, self.truths) for head in self.heads]] = NO_LABEL
        inherited = Inheritance.of(self._parent.model, self._old, self.heads, self._parent.memory())
        model = fit_further(examples, inherited, recipe, runtime, checkpoints)
        return model, Memory.of(examples, model.rows.stride, inherited.memory.apart_from(examples))


def _going_on(parent: Segmenter, options: TrainingOptions) -> Recipe:
    """Returns the parent's settings, with those of the given ones that can change."""
    old, given = parent.settings.model_dump(), options.recipe.given()
    fixed = {*Architecture.model_fields, "model", "stride", "standardise"} - {"dropout"}
    if changed := sorted(name for name in given.keys() & fixed if given[name] != old[name]):
        raise ActlineError(f"--from keeps the model's {listing(changed)}. Leave out one of the two.")
    return Recipe.of(
        old, {"epochs": None, "batches_per_step": None, "precision": "auto", "held_out": Recipe().held_out}, given
    )


def _features_like(
    inputs: Inputs, dataset: Dataset, split: Split, options: TrainingOptions
) -> tuple[dict[str, Path], Inputs]:
    """Returns a split's features of the kind that a parent reads."""
    asked = options.features
    if asked.rate not in (None, inputs.rate) or (
        asked.encoder and not inputs.skeleton and load_views(asked.encoder).identity != inputs.identity
    ):
        raise ActlineError(
            f"--from keeps the model's encoder, {inputs.identity}, and its rate. Leave out one of the two."
        )
    paths = paths_of(dataset.part([*split.train, *split.test]))
    if dataset.width is None:
        return _extract(paths, inputs.views, options, None), inputs
    inputs = replace(inputs, features_first=dataset.features_first)
    for path in paths.values():
        inputs.read(path, dataset.fps)
    return paths, replace(inputs, rate=inputs.rate or dataset.fps)


def extract_all(
    dataset: Dataset, names: Iterable[str], options: TrainingOptions, workers: Workers | None = None
) -> tuple[dict[str, Path], Views]:
    """Returns the recordings' cached feature files, extracting those that are missing on every core."""
    encoding = options.features
    if options.from_:
        views = Inputs.of(options.from_, read_card(options.from_, "segmenter"), options.where.device).views
    else:
        views = load_views(encoding.encoder, encoding.rate, options.where.device, dataset.skeleton, dataset.fps)
    return _extract(paths_of(dataset.part(names)), views, options, workers), views


def _extract(
    paths: Mapping[str, Path], views: Views, options: TrainingOptions, workers: Workers | None
) -> dict[str, Path]:
    fps = options.data.reading.fps
    missing = [path for path in paths.values() if not find_cached("features", feature_facts(path, views, fps), "")]
    work = partial(feature_file, views=views, fps=fps)
    return dict(run_jobs(work, paths, "Extracting features", workers, sharing_for(missing, options.where.device)))


def _features(dataset: Dataset, split: Split, options: TrainingOptions) -> tuple[dict[str, Path], Inputs]:
    """Extracts a split's features, or finds them in the cache. Feature files are taken as they are."""
    names = [*split.train, *split.test]
    first = dataset.recordings[names[0]]
    if dataset.width is None:
        files, views = extract_all(dataset, names, options)
        inputs = Inputs(width_of(files[names[0]]), views.rate, views.identity, views.folders)
    else:
        files = paths_of(dataset.part(names))
        folders = _folders_of_features(dataset, first, options)
        inputs = Inputs(dataset.width, first.rate, first.encoder, folders, dataset.features_first)
    facts = [read_facts(files[name]) for name in split.train]
    if "skeleton" in facts[0]:
        return files, replace(inputs, skeleton=Skeleton(**facts[0]["skeleton"]), fps=facts[0]["fps"])
    aspect = median(own.get("aspect", inputs.aspect) for own in facts)
    return files, replace(inputs, aspect=aspect, crowded=median(own.get("crowded", 0) for own in facts))


def _folders_of_features(dataset: Dataset, first: Recording, options: TrainingOptions) -> list[Path | None]:
    named = load_views(options.features.encoder, device=options.where.device) if options.features.encoder else None
    if (named and named.identity != first.encoder) or options.features.rate not in (None, first.rate):
        raise ActlineError(
            f"{dataset.root} holds features from {first.encoder or 'an unknown encoder'}, and --encoder or --rate "
            "asks for others. Leave them out, or train on the videos. The rate of feature files is --fps."
        )
    return named.folders if named else [None] * len((first.encoder or "").split("+"))


def _priors(inputs: Inputs, views: int) -> list[ViewPrior]:
    """The views of one pretrained network err together, so each counts less than another view."""
    names = (inputs.identity or "").split("+")[:views]
    looks = [name for name in names if name.partition("@")[0] in LOOKS]
    return [ViewPrior(_LOOK_SHARE if name in looks and len(looks) > 1 else 1, name == OPTIONAL_VIEW) for name in names]


def _report(inputs: Inputs, trust: Trust) -> None:
    if len(trust.accuracies) > 1:
        views = zip((inputs.identity or "").split("+"), trust.accuracies, trust.weights, strict=True)
        worth = ", ".join(f"{name} {accuracy:.0f}% (weight {weight:.2f})" for name, accuracy, weight in views)
        log.info("Each view's accuracy on held-out training videos: %s.", worth)
    if trust.held_out and "before" in trust.held_out:
        log.info("%s", describe_held_out(trust.held_out, inputs.rate))


def _refuse_leaks(split: Split, files: Mapping[str, Path], parent: Segmenter | None) -> None:
    """Raises if a test video trained the encoder or the parent, or has a training video's pictures."""
    if seen := [name for name in split.test if read_facts(files[name]).get("trained_the_encoder")]:
        raise ActlineError(
            f"The encoder was trained on the test videos {listing(seen, 5)}, so their score would flatter the "
            "model. Train the encoder without them, or test on others."
        )
    memory = parent.memory() if parent and split.test else None
    if memory and (known := [name for name in split.test if marks_of(files[name]) & set(memory.seen[:, 0].tolist())]):
        raise ActlineError(
            f"The model of --from has learned from the test videos {listing(known, 5)}, so their score would flatter "
            "it. Test on others."
        )
    # Different videos in which an encoder finds nothing have the same features too.
    telling = {name: files[name] for name in split.test if open_array(files[name]).any()}
    refuse_copies({name: files[name] for name in split.train}, telling)


def _identity(
    recipe: Recipe, runtime: Runtime, files: Sequence[Path], truths: Sequence[Timeline], classes: object
) -> dict[str, Any]:
    """Returns all that a run's weights depend on."""
    return {
        **recipe.model_dump(),
        "batches_per_step": recipe.batches_per_step or runtime.processes,
        "features": key_digest([file_digest(file) for file in files]),
        "labels": key_digest([classes, [[astuple(replace(s, origin="")) for s in truth] for truth in truths]]),
    }
