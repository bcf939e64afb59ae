"""Training a segmenter on a data set, and testing it on a split."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from actline.core.cache import file_digest, holding, key_digest
from actline.core.errors import ActlineError
from actline.core.grid import Floats
from actline.core.names import listing
from actline.core.timeline import Timeline
from actline.core.workers import run_jobs
from actline.data.dataset import Dataset
from actline.data.recording import paths_of
from actline.data.splits import Split, refuse_copies
from actline.encoders.extraction import feature_files
from actline.encoders.registry import DEFAULT, load_encoder
from actline.formats.arrays import open_array, read_facts, read_features
from actline.metrics import Comparison
from actline.segmentation.fitting import fit_model
from actline.segmentation.inputs import Inputs
from actline.segmentation.pool import Example
from actline.segmentation.segmenter import Segmenter
from actline.segmentation.settings import Recipe, TrainingOptions
from actline.segmentation.targets import find_heads, frame_labels
from actline.training.card import ENCODER_FOLDER
from actline.training.device import Runtime
from actline.training.folder import check_encoder_folder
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
        if inputs.folder and inputs.folder.resolve() != (folder / ENCODER_FOLDER).resolve():
            check_encoder_folder(folder)
        truths = [recording.truth for recording in dataset.part(split.train)]
        training_files = [files[name] for name in split.train]
        heads = find_heads(truths, dataset.classes or ())
        identity = _identity(recipe, runtime, training_files, truths, dataset.classes) | {"rate": inputs.rate}
        with training_run(folder, identity, runtime, options.run) as checkpoints:
            if checkpoints:
                frames = [len(_values(inputs, file)) for file in training_files]
                labels = frame_labels(truths, frames, heads, inputs.rate or 1)
                examples = [
                    Example(partial(_values, inputs, file, len(own)), own)
                    for file, own in zip(training_files, labels, strict=True)
                ]
                model = fit_model(examples, heads, recipe, runtime, checkpoints)
                if runtime.rank == 0:
                    Segmenter(model, heads, inputs, recipe.given(), key_digest(identity)).save(folder)
        segmenter = Segmenter.load(folder, device=str(runtime.device))
        if split.test and runtime.rank == 0:
            segmenter.tested = _test(segmenter, dataset, {name: files[name] for name in split.test}, options)
    return segmenter


def _features(dataset: Dataset, names: Sequence[str], options: TrainingOptions) -> tuple[dict[str, Path], Inputs]:
    """Extracts the named videos' features, or finds them in the cache. Feature files are taken as they are."""
    paths = paths_of(dataset.part(names))
    name, rate = options.encoding.encoder, options.encoding.rate
    if dataset.width is None:
        encoder = load_encoder(name or DEFAULT, options.where.device)
        rate = rate or encoder.rate
        views = run_jobs(partial(feature_files, encoders=[encoder], rate=rate), paths, "Extracting features")
        files = {video: file for video, (file,) in views}
        return files, Inputs(open_array(files[names[0]]).shape[1], rate, encoder.identity, encoder.folder)
    first = dataset.recordings[names[0]]
    named = load_encoder(name, options.where.device) if name else None
    if (named and named.identity != first.encoder) or rate not in (None, first.rate):
        raise ActlineError(
            f"{dataset.root} holds features from {first.encoder or 'an unknown encoder'}, and --encoder or --rate "
            "asks for others. Leave them out, or train on the videos. The rate of feature files is --fps."
        )
    return paths, Inputs(
        dataset.width, first.rate, first.encoder, named.folder if named else None, dataset.features_first
    )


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
