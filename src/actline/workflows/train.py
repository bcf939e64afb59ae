"""Training a segmenter on a data folder, and testing it on a split."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from actline.cache import file_digest, holding, key_digest
from actline.datasets.dataset import Dataset, open_dataset
from actline.datasets.options import DataOptions
from actline.datasets.splits import Split, choose_split, refuse_copies
from actline.errors import ActlineError
from actline.files import PathLike, refuse_foreign
from actline.names import listing
from actline.report.page import is_report
from actline.segmentation.fitting import fit_model
from actline.segmentation.segmenter import Segmenter
from actline.segmentation.settings import Recipe
from actline.settings import read_config
from actline.training.card import ENCODER_FOLDER
from actline.training.device import Runtime
from actline.training.folder import CARD, check_encoder_folder, check_free, is_finished, training_run
from actline.workflows.evaluate import Comparison
from actline.workflows.examples import FeatureSet
from actline.workflows.options import TrainOptions

log = logging.getLogger(__name__)

REPORT = "report.html"


def train(
    data: PathLike,
    out: PathLike,
    *,
    labels: PathLike | None = None,
    split: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    config: PathLike | None = None,
    **settings: Any,
) -> Segmenter:
    """Trains a segmenter and saves it.

    Args:
        data: A folder of videos or feature files with `labels.csv`, or a folder in MS-TCN's layout.
        out: The model folder to make.
        labels: An annotation file or folder to use instead of the data's own.
        split: Train on this split's training videos, then score its test videos and write `report.html` in the model
            folder. By default, train on everything.
        resume: Go on with an interrupted run.
        overwrite: Replace a model that is there.
        config: A TOML file of settings. Keywords overrule it.
        **settings: Any flag of `actline train`, such as `model="dtgrm"` or `epochs=50`.
    """
    options = TrainOptions.of(read_config(config), settings)
    Recipe.resolve(options.given_to(Recipe))
    if not resume and Runtime.choose(options.device).rank == 0:
        check_free(out, overwrite=overwrite)
    dataset = open_dataset(data, labels, DataOptions.of(options.given_to(DataOptions)))
    chosen = Split(list(dataset.recordings), []) if split is None else choose_split(dataset.splits, split, dataset.root)
    segmenter, comparison = train_split(dataset, chosen, Path(out), options, resume=resume, overwrite=overwrite)
    if comparison:
        comparison.write_report(Path(out, REPORT), f"{dataset.root.resolve().name}, split {split}")
        scores = ", ".join(f"{name} {value:.1f}" for name, value in comparison.scores.headline().items())
        log.info("On %d test videos: %s. Report: %s", len(chosen.test), scores, Path(out, REPORT))
    return segmenter


def train_split(
    dataset: Dataset, split: Split, folder: Path, options: TrainOptions, *, resume: bool, overwrite: bool
) -> tuple[Segmenter, Comparison | None]:
    """Trains into a folder, and then scores the test videos, if there are any. They are not looked at before."""
    with holding() if dataset.width is None else nullcontext():
        return _train_split(dataset, split, folder, options, resume=resume, overwrite=overwrite)


def _train_split(
    dataset: Dataset, split: Split, folder: Path, options: TrainOptions, *, resume: bool, overwrite: bool
) -> tuple[Segmenter, Comparison | None]:
    if not split.train:
        raise ActlineError(f"The split leaves no video of {dataset.root} to train on. Label more videos.")
    asked = options.given_to(Recipe)
    recipe = Recipe.resolve(asked)
    runtime = Runtime.choose(options.device, recipe.precision)
    if split.test:
        refuse_foreign(folder / REPORT, is_report)
    refuse_copies(split, {name: recording.path for name, recording in dataset.recordings.items()})
    features = FeatureSet.of(dataset, [*split.train, *split.test], options)
    features.refuse_leaks(split)
    if features.encoder_folder and features.encoder_folder.resolve() != (folder / ENCODER_FOLDER).resolve():
        check_encoder_folder(folder)
    identity = _identity(features, split.train, recipe, runtime)
    if resume and not overwrite and is_finished(folder):
        segmenter = Segmenter.load(folder, device=options.device)
        if segmenter.run != key_digest(identity):
            raise ActlineError(f"{folder} was trained on other data or settings. Pass --overwrite to replace it.")
        log.info("%s is already trained.", folder)
    else:
        examples, classes = features.examples(split.train)
        with training_run(folder, identity, runtime, resume=resume, overwrite=overwrite) as checkpoints:
            segmenter = Segmenter(
                model=fit_model(examples, classes, recipe, runtime, checkpoints),
                labels=classes,
                rate=features.rate,
                encoder_identity=features.encoder_identity,
                encoder_folder=features.encoder_folder,
                features_first=dataset.features_first,
                asked=asked,
                run=key_digest(identity),
            )
            if runtime.rank == 0:
                if (folder / CARD).exists() and (folder / REPORT).exists() and is_report(folder / REPORT):
                    (folder / REPORT).unlink()  # the old model's report goes with it
                segmenter.save(folder)
    return segmenter, _score(segmenter, features, split.test, options) if split.test and runtime.rank == 0 else None


def _identity(features: FeatureSet, names: Sequence[str], recipe: Recipe, runtime: Runtime) -> dict[str, Any]:
    """Returns all that a run's weights depend on."""
    truths = (features.dataset.recordings[name].truth for name in names)
    return {
        **recipe.model_dump(),
        "batches_per_step": recipe.batches_per_step or runtime.processes,
        "features": key_digest([file_digest(features.files[name]) for name in names]),
        "labels": key_digest([features.dataset.classes, [[(s.end, s.label, s.source) for s in t] for t in truths]]),
        "rate": features.rate,
    }


def _score(segmenter: Segmenter, features: FeatureSet, names: Sequence[str], options: DataOptions) -> Comparison:
    truths = [features.dataset.recordings[name].truth for name in names]
    if unseen := sorted({s.label for truth in truths for s in truth if s.is_known} - set(segmenter.labels)):
        log.warning("No training video has %s, so it cannot be predicted.", listing([f"'{x}'" for x in unseen]))
    predicted = [replace(segmenter.predict(features.features(name)), video=name) for name in names]
    return Comparison.of(list(zip(truths, predicted, strict=True)), options.background)
