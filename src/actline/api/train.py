"""Training and scoring segmenters."""

import logging
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple, Unpack

from actline.core.cache import holding
from actline.core.errors import ActlineError, noting, raise_any
from actline.core.files import PathLike, as_paths, refuse_foreign
from actline.core.keywords import CrossvalKeywords, TrainKeywords
from actline.core.settings import Settings, takes
from actline.core.workers import Sharing, Workers, run_jobs
from actline.data.dataset import Dataset, open_dataset
from actline.data.splits import Split
from actline.metrics import Comparison
from actline.report.page import ReportOptions, is_report
from actline.report.segmentation import write_comparison
from actline.segmentation.settings import TrainingOptions
from actline.training.options import is_cpu

if TYPE_CHECKING:
    from actline.segmentation.segmenter import Segmenter

log = logging.getLogger(__name__)

REPORT = "report.html"
_WORTH_PROCESSES_EPOCHS = 10


class TrainOptions(Settings):
    training: TrainingOptions
    reporting: ReportOptions


class CrossvalOptions(Settings):
    training: TrainingOptions
    reporting: ReportOptions
    pool: Workers


@dataclass(frozen=True)
class CrossValidation:
    """The test videos of each fold, by the fold's name."""

    folds: dict[str, Comparison]

    @property
    def mean(self) -> dict[str, float]:
        """Each headline score, averaged over the folds."""
        headlines = [fold.scores.headline() for fold in self.folds.values()]
        return {name: fmean(headline[name] for headline in headlines) for name in headlines[0]}


class Fold(NamedTuple):
    dataset: Dataset
    split: Split
    title: str
    folder: Path


@takes(TrainOptions)
def train(data: PathLike, out: PathLike, **settings: Unpack[TrainKeywords]) -> "Segmenter":
    """Trains a segmenter on labelled videos or features, and saves it.

    With `split`, it trains on that split, keeps its `scores` on the test videos, and writes `report.html` beside it.

    Args:
        data: A folder of videos or feature files with labels.csv, or a folder in MS-TCN's layout.
        out: The model folder to make.
    """
    from actline.training.run import check_start

    options = TrainOptions.of(settings)
    number = options.training.data.split
    report = options.reporting.report
    if report and number is None:
        raise ActlineError("A report is on test videos. Choose them with --split.")
    options.reporting.check()
    check_start(out, options.training.run)
    dataset = open_dataset(data, options.training.data)
    title = f"{dataset.root.resolve().name}, split {number}"
    segmenter = train_fold(Fold(dataset, dataset.split(number), title, Path(out)), options.training)
    if tested := segmenter.tested:
        if report:
            write_comparison(report, tested, title)
        scores = ", ".join(f"{name} {value:.1f}" for name, value in tested.scores.headline().items())
        log.info("On %d test videos: %s. Report: %s", len(tested.truth), scores, report or Path(out, REPORT))
    return segmenter


@takes(CrossvalOptions)
def crossval(
    data: PathLike | Sequence[PathLike], *, out: PathLike | None = None, **settings: Unpack[CrossvalKeywords]
) -> CrossValidation:
    """Trains and scores on every split: one for each group, else those in splits/, else by person, else five.

    Args:
        data: Data folders.
        out: Keep each fold's model and report in this folder.
    """
    options = CrossvalOptions.of(settings)
    training = options.training
    if training.run.resume and out is None:
        raise ActlineError("--resume goes on from the folds kept in --out. Pass --out too.")
    options.reporting.check()
    problems = [] if as_paths(data) else ["Give at least one data folder."]
    datasets = []
    for root in as_paths(data):
        with noting(problems):
            datasets.append(open_dataset(root, training.data))
    raise_any(problems)
    if options.pool.ray and not training.run.overwrite:  # a fold whose worker died goes on from its checkpoint
        training = training.changed(resume=True)
    are_videos = any(dataset.width is None for dataset in datasets)
    with tempfile.TemporaryDirectory() as scratch, holding() if are_videos else nullcontext():
        folds = _folds(datasets, training.data.split, Path(out or scratch).resolve())
        if not options.pool.share(folds):
            raise ActlineError(f"Shard {options.pool.shard} has no fold, since there are only {len(folds)}.")
        if not options.pool.ray:
            _extract_first(options.pool.share(folds).values(), options)
        is_long = (training.recipe.epochs or _WORTH_PROCESSES_EPOCHS) >= _WORTH_PROCESSES_EPOCHS
        sharing: Sharing | None = "processes" if is_long and is_cpu(training.where.device) else None
        work = partial(_test_fold, options=training, reported=out is not None, alone=len(folds) == 1 or not is_long)
        result = CrossValidation(dict(run_jobs(work, folds, "Cross-validating", options.pool, sharing)))
    if options.reporting.report:
        pairs = [pair for fold in result.folds.values() for pair in zip(fold.truth, fold.predicted, strict=True)]
        write_comparison(options.reporting.report, Comparison.of(pairs, training.data.meaning.background), "All folds")
    return result


def train_fold(fold: Fold, options: TrainingOptions, *, reported: bool = True) -> "Segmenter":
    """Trains into the fold's folder, and leaves a report there if it has test videos, and else none."""
    from actline.segmentation.training import train_split

    report = fold.folder / REPORT
    if fold.split.test:
        refuse_foreign(report, is_report)
    segmenter = train_split(fold.dataset, fold.split, fold.folder, options)
    if segmenter.tested and reported:
        write_comparison(report, segmenter.tested, fold.title)
    elif not fold.split.test and options.run.overwrite and report.exists() and is_report(report):
        report.unlink(missing_ok=True)
    return segmenter


def _folds(datasets: Sequence[Dataset], only: int | None, out: Path) -> dict[str, Fold]:
    folds = {}
    folds_before = 0
    for dataset in datasets:
        for number in dataset.splits if only is None else [only]:
            split = dataset.split(number)
            if not split.train or not split.test:
                raise ActlineError(f"Split {number} of {dataset.root} needs a video to train on and another to test.")
            title = f"{dataset.root}: {split.title or f'split {number}'}"
            place = number if len(datasets) == 1 else folds_before + list(dataset.splits).index(number) + 1
            folds[title] = Fold(dataset, split, title, out / f"fold{place}")
        folds_before += len(dataset.splits)
    return folds


def _extract_first(folds: Iterable[Fold], options: CrossvalOptions) -> None:
    """Fills the cache on every core, where folds side by side would all wait for the same video."""
    parts = (fold.dataset.part([*fold.split.train, *fold.split.test]) for fold in folds if fold.dataset.width is None)
    if videos := {str(recording.path): recording.path for part in parts for recording in part}:
        from actline.segmentation.training import extract_all

        extract_all(videos, options.training, options.pool.changed(shard=None))


def _test_fold(fold: Fold, options: TrainingOptions, reported: bool, alone: bool) -> Comparison:
    from actline.training.device import threads

    # With one thread each, folds give the same weights side by side as one after another.
    with nullcontext() if alone or not is_cpu(options.where.device) else threads(1):
        tested = train_fold(fold, options, reported=reported).tested
    if not tested:
        raise ActlineError("Folds spread over --ray or --shard; torchrun is for `actline train`.")
    return tested
