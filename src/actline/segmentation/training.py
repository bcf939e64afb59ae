"""Training a segmenter on a data set, and testing it on a split."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from actline.core.cache import file_digest, find_cached, holding, key_digest
from actline.core.errors import ActlineError
from actline.core.grid import Floats
from actline.core.names import listing
from actline.core.timeline import Timeline
from actline.core.workers import Workers, run_jobs
from actline.data.dataset import Dataset
from actline.data.recording import paths_of
from actline.data.splits import Split, people_column, refuse_copies
from actline.encoders.extraction import feature_facts, feature_file, sharing_for
from actline.encoders.registry import load_views
from actline.encoders.views import Views
from actline.formats.arrays import open_array, read_facts, read_features
from actline.metrics import Comparison
from actline.segmentation.fitting import fit_model
from actline.segmentation.inputs import Inputs
from actline.segmentation.pool import Example
from actline.segmentation.segmenter import Segmenter
from actline.segmentation.settings import Recipe, TrainingOptions
from actline.segmentation.targets import find_heads, frame_labels
from actline.segmentation.trust import Trust
from actline.training.card import check_encoder_folder
from actline.training.device import Runtime
from actline.training.run import training_run

log = logging.getLogger(__name__)


def train_split(dataset: Dataset, split: Split, folder: Path, options: TrainingOptions) -> Segmenter:
    """Trains into a folder, and then scores the test videos, if there are any. They are not looked at before."""
    if not split.train:
        raise ActlineError(f"The split leaves no video of {dataset.root} to train on. Label more videos.")
    recipe = options.recipe
    runtime = Runtime.choose(options.where.device, recipe.precision)
    with holding() if dataset.width is None else nullcontext():
        files, inputs = _features(dataset, [*split.train, *split.test], options)
        _refuse_leaks(split, files)
        if any(own and folder.resolve() not in own.resolve().parents for own in inputs.folders):
            check_encoder_folder(folder)
        truths = [recording.truth for recording in dataset.part(split.train)]
        training_files = [files[name] for name in split.train]
        column = (options.data.group or "").lower() or people_column(truths)
        heads = find_heads(truths, dataset.classes or ())
        identity = _identity(recipe, runtime, training_files, truths, dataset.classes) | {"rate": inputs.rate}
        with training_run(folder, identity, runtime, options.run) as checkpoints:
            if checkpoints:
                frames = [len(_values(inputs, file)) for file in training_files]
                labels = frame_labels(truths, frames, heads, inputs.rate or 1)
                examples = [
                    Example(partial(_values, inputs, file, len(own)), own, truth.groups.get(column or "", ""))
                    for file, own, truth in zip(training_files, labels, truths, strict=True)
                ]
                model = fit_model(
                    examples, heads, recipe, runtime, checkpoints, read_facts(training_files[0]).get("views", ())
                )
                _report_views(inputs.identity or "", model.trust)
                if runtime.rank == 0:
                    Segmenter(model, heads, inputs, recipe.given(), key_digest(identity)).save(folder)
        segmenter = Segmenter.load(folder, device=str(runtime.device))
        if split.test and runtime.rank == 0:
            segmenter.tested = _test(segmenter, dataset, {name: files[name] for name in split.test}, options)
    return segmenter


def extract_all(
    videos: Mapping[str, Path], options: TrainingOptions, workers: Workers | None = None
) -> tuple[dict[str, Path], Views]:
    """Returns the videos' cached feature files, extracting those that are missing on every core."""
    views = load_views(options.encoding.encoder, options.encoding.rate, options.where.device)
    missing = [video for video in videos.values() if not find_cached("features", feature_facts(video, views), "")]
    sharing = sharing_for(missing, options.where.device)
    return dict(run_jobs(partial(feature_file, views=views), videos, "Extracting features", workers, sharing)), views


def _features(dataset: Dataset, names: Sequence[str], options: TrainingOptions) -> tuple[dict[str, Path], Inputs]:
    """Extracts the named videos' features, or finds them in the cache. Feature files are taken as they are."""
    paths = paths_of(dataset.part(names))
    if dataset.width is None:
        files, views = extract_all(paths, options)
        folders = [encoder.folder for encoder in views.encoders]
        return files, Inputs(open_array(files[names[0]]).shape[1], views.rate, views.identity, folders)
    first = dataset.recordings[names[0]]
    named = load_views(options.encoding.encoder, device=options.where.device) if options.encoding.encoder else None
    if (named and named.identity != first.encoder) or options.encoding.rate not in (None, first.rate):
        raise ActlineError(
            f"{dataset.root} holds features from {first.encoder or 'an unknown encoder'}, and --encoder or --rate "
            "asks for others. Leave them out, or train on the videos. The rate of feature files is --fps."
        )
    folders = [e.folder for e in named.encoders] if named else [None] * len((first.encoder or "").split("+"))
    return paths, Inputs(dataset.width, first.rate, first.encoder, folders, dataset.features_first)


def _report_views(identity: str, trust: Trust) -> None:
    if len(trust.accuracies) > 1:
        views = zip(identity.split("+"), trust.accuracies, trust.weights, strict=True)
        worth = ", ".join(f"{name} {accuracy:.0f}% (weight {weight:.2f})" for name, accuracy, weight in views)
        log.info("Each view's accuracy on held-out training videos: %s.", worth)


def _values(inputs: Inputs, file: Path, frames: int | None = None) -> Floats:
    return read_features(file, inputs.width, features_first=inputs.features_first).values[:frames]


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
        "labels": key_digest([classes, [[(s.end, s.label, s.source) for s in truth] for truth in truths]]),
    }


def _test(segmenter: Segmenter, dataset: Dataset, files: Mapping[str, Path], options: TrainingOptions) -> Comparison:
    truths = [recording.truth for recording in dataset.part(files)]
    if unseen := sorted({s.label for truth in truths for s in truth if s.is_known} - set(segmenter.labels)):
        log.warning("No training video has %s, so it cannot be predicted.", listing([f"'{x}'" for x in unseen]))
    predicted = [replace(segmenter.predict(file), video=name) for name, file in files.items()]
    return Comparison.of(list(zip(truths, predicted, strict=True)), options.data.meaning.background)
