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
from actline.core.grid import Floats
from actline.core.names import listing
from actline.core.poses import Skeleton
from actline.core.timeline import Timeline
from actline.core.workers import Workers, run_jobs
from actline.data.dataset import Dataset
from actline.data.recording import Recording, paths_of
from actline.data.splits import Split, people_column, refuse_copies
from actline.encoders.extraction import feature_facts, feature_file, sharing_for
from actline.encoders.looks import LOOKS
from actline.encoders.registry import load_views
from actline.encoders.skeleton import OPTIONAL_VIEW
from actline.encoders.views import Views
from actline.formats.arrays import open_array, read_facts, read_features, width_of
from actline.segmentation.fitting import fit_model
from actline.segmentation.heads import NO_LABEL, Head
from actline.segmentation.inputs import Inputs
from actline.segmentation.pool import Example
from actline.segmentation.segmenter import Segmenter
from actline.segmentation.settings import Recipe, TrainingOptions
from actline.segmentation.targets import find_heads, frame_labels, name_the_lost
from actline.segmentation.testing import score_on
from actline.segmentation.trial import ViewPrior
from actline.segmentation.trust import Trust
from actline.training.card import check_encoder_folder
from actline.training.device import Runtime
from actline.training.run import training_run

log = logging.getLogger(__name__)


def train_split(
    dataset: Dataset, split: Split, folder: Path, options: TrainingOptions, *, trades: bool = False
) -> Segmenter:
    """Trains into a folder, and then scores the test videos, if there are any. They are not looked at before."""
    if not split.train:
        raise ActlineError(f"The split leaves no video of {dataset.root} to train on. Label more videos.")
    recipe = options.recipe
    runtime = Runtime.choose(options.where.device, recipe.precision)
    with holding() if dataset.width is None else nullcontext():
        files, inputs = _features(dataset, split, options)
        _refuse_leaks(split, files)
        if any(own and folder.resolve() not in own.resolve().parents for own in inputs.folders):
            check_encoder_folder(folder)
        truths = [recording.truth for recording in dataset.part(split.train)]
        training_files = [files[name] for name in split.train]
        column = (options.data.group or "").lower() or people_column(truths)
        is_social = bool(inputs.skeleton and inputs.skeleton.is_social)
        heads = find_heads(truths, dataset.classes or (), dataset.fps, individuals=is_social)
        identity = _identity(recipe, runtime, training_files, truths, dataset.classes) | {"rate": inputs.rate}
        with training_run(folder, identity, runtime, options.run) as checkpoints:
            if checkpoints:
                examples = _examples(training_files, truths, heads, inputs, column or "")
                widths = read_facts(training_files[0]).get("views", ())
                model = fit_model(examples, heads, recipe, runtime, checkpoints, widths, _priors(inputs, len(widths)))
                _report_views(inputs.identity or "", model.trust)
                if runtime.rank == 0:
                    Segmenter(model, heads, inputs, recipe.given(), key_digest(identity)).save(folder)
        segmenter = Segmenter.load(folder, device=str(runtime.device))
        if split.test and runtime.rank == 0:
            tests = {name: files[name] for name in split.test}
            segmenter.tested = score_on(segmenter, dataset, tests, options.data.meaning.background, trades=trades)
    return segmenter


def extract_all(
    dataset: Dataset, names: Iterable[str], options: TrainingOptions, workers: Workers | None = None
) -> tuple[dict[str, Path], Views]:
    """Returns the recordings' cached feature files, extracting those that are missing on every core."""
    paths = paths_of(dataset.part(names))
    device, fps = options.where.device, options.data.reading.fps
    views = load_views(options.encoding.encoder, options.encoding.rate, device, dataset.skeleton, dataset.fps)
    missing = [path for path in paths.values() if not find_cached("features", feature_facts(path, views, fps), "")]
    work = partial(feature_file, views=views, fps=fps)
    return dict(run_jobs(work, paths, "Extracting features", workers, sharing_for(missing, device))), views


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
    named = load_views(options.encoding.encoder, device=options.where.device) if options.encoding.encoder else None
    if (named and named.identity != first.encoder) or options.encoding.rate not in (None, first.rate):
        raise ActlineError(
            f"{dataset.root} holds features from {first.encoder or 'an unknown encoder'}, and --encoder or --rate "
            "asks for others. Leave them out, or train on the videos. The rate of feature files is --fps."
        )
    return named.folders if named else [None] * len((first.encoder or "").split("+"))


def _examples(
    files: Sequence[Path], truths: Sequence[Timeline], heads: Sequence[Head], inputs: Inputs, column: str
) -> list[Example]:
    """Returns an example for each individual of each recording. One that no labels ever name is only context."""
    name_the_lost(truths, inputs.rate or 1)
    labelled = {subject for truth in truths for subject in truth.subjects}
    examples = []
    for file, truth in zip(files, truths, strict=True):
        features = read_features(file, inputs.width, features_first=inputs.features_first)
        for place, name in enumerate(features.subjects or [""]):
            labels = frame_labels(truth, len(features), heads, inputs.rate or 1, name if name in labelled else "")
            if place == 0 or (labels != NO_LABEL).any():
                load = partial(_values, inputs, file, place, len(labels))
                examples.append(Example(load, labels, truth.groups.get(column, ""), truth.video))
    return examples


def _priors(inputs: Inputs, views: int) -> list[ViewPrior]:
    """The views of one pretrained network err together, so between them they count as much as any other."""
    names = (inputs.identity or "").split("+")[:views]
    looks = [name for name in names if name.partition("@")[0] in LOOKS]
    return [ViewPrior(1 / len(looks) if name in looks else 1, name == OPTIONAL_VIEW) for name in names]


def _report_views(identity: str, trust: Trust) -> None:
    if len(trust.accuracies) > 1:
        views = zip(identity.split("+"), trust.accuracies, trust.weights, strict=True)
        worth = ", ".join(f"{name} {accuracy:.0f}% (weight {weight:.2f})" for name, accuracy, weight in views)
        log.info("Each view's accuracy on held-out training videos: %s.", worth)


def _values(inputs: Inputs, file: Path, subject: int, frames: int) -> Floats:
    features = read_features(file, inputs.width, features_first=inputs.features_first)
    return list(features.by_subject().values())[subject][:frames]


def _refuse_leaks(split: Split, files: Mapping[str, Path]) -> None:
    """Raises if a test video trained the encoder, or has the pictures of a training video in another file."""
    if seen := [name for name in split.test if read_facts(files[name]).get("trained_the_encoder")]:
        raise ActlineError(
            f"The encoder was trained on the test videos {listing(seen, 5)}, so their score would flatter the "
            "model. Train the encoder without them, or test on others."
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
